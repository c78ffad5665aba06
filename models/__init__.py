"""The mathematics of rare-event risk lists, in scikit-learn's conventions.

Only the names in ``__all__`` are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from risklist.models.classifier import PrevalenceCorrectedClassifier
    from risklist.models.correction import prevalence_weights, shift
    from risklist.models.evaluation.calibration import calibration_table
    from risklist.models.evaluation.lift import compare_lift, lift_table, people_for_recall
    from risklist.models.evaluation.metrics import risk_metrics, threshold_metrics

__all__ = [
    "PrevalenceCorrectedClassifier",
    "calibration_table",
    "compare_lift",
    "lift_table",
    "people_for_recall",
    "prevalence_weights",
    "risk_metrics",
    "shift",
    "threshold_metrics",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that scoring does not pay for importing scikit-learn.
    if name in __all__:
        evaluation = ("evaluation.lift", "evaluation.calibration", "evaluation.metrics")
        for home in ("correction", *evaluation, "classifier"):
            if found := getattr(import_module(f"{__name__}.{home}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
