"""The Prefect flows. Each takes the path of a study file.

Examples
--------
>>> from risklist.flows import run
>>> run("study.toml")  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from risklist.flows.backtesting import backtest
    from risklist.flows.checking import check
    from risklist.flows.contacting import contacts
    from risklist.flows.measuring import outcomes
    from risklist.flows.pipeline import refresh, run
    from risklist.flows.planning import plan
    from risklist.flows.scoring import score
    from risklist.flows.training import train

__all__ = ["backtest", "check", "contacts", "outcomes", "plan", "refresh", "run", "score", "train"]

_HOMES = {
    "backtest": "backtesting",
    "check": "checking",
    "contacts": "contacting",
    "outcomes": "measuring",
    "plan": "planning",
    "refresh": "pipeline",
    "run": "pipeline",
    "score": "scoring",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that scoring does not pay for importing scikit-learn.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
