"""Measures the fitted candidates on held-out rows, and selects one."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from risklist.models.correction import shift
from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.evaluation.audits import audit_held_out
from risklist.models.evaluation.calibration import observed_over_expected
from risklist.models.evaluation.forecast import periods_of
from risklist.models.evaluation.measures import evaluate
from risklist.models.evaluation.metrics import threshold_metrics
from risklist.tasks.runs.run import Run, read_json
from risklist.tasks.runs.step import step
from risklist.tasks.train.fitting import Fit, best_of
from risklist.tasks.train.sampling import Sample
from risklist.wording import HEADLINE_TOP, figure, span, verbs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    best: Fit
    tables: tuple[Path, ...]


@step
def select_model(run: Run, sample: Sample, fits: list[Fit]) -> Selection:
    """Stage every candidate with its held-out figures, and select the best."""
    log.info("Measuring the candidates on held-out rows")
    study = run.study
    best = best_of(fits)
    held = sample.load().take(sample.held_out())
    risks = {fit.model_id: fit.risks() for fit in fits}
    ruled = [fit for fit in fits if (fit.folder / "order.npy").exists()]
    measured = evaluate(
        held.cases,
        held.weights,
        risks,
        pairs=[(best.model_id, fit.model_id) for fit in fits if fit != best],
        strata=study.scoring.strata,
        seed=study.seed,
        orders={fit.model_id: np.load(fit.folder / "order.npy") for fit in ruled},
        people=held.entities,
    )
    stored = {fit.model_id: read_json(fit.folder / "fit.json") for fit in fits}
    threshold = study.model.threshold or sample.population_rate
    at_threshold = pd.DataFrame(
        {"model": fit.model_id, "metric": metric, "value": measure}
        for fit in fits
        for metric, measure in (
            threshold_metrics(
                held.cases, risks[fit.model_id], threshold=threshold, sample_weight=held.weights
            )
            | {"threshold": threshold, "levelled_log_loss": fit.levelled_log_loss}
        ).items()
    )
    metrics = pd.concat([measured.metrics, at_threshold])
    calibration = measured.calibration.assign(basis="holdout")
    calibration["uncorrected_risk"] = [
        _uncorrected(stored[row["model"]]["model"], risks[row["model"]], held, row)
        for row in calibration.to_dict("records")
    ]
    tables = {
        "models": pd.DataFrame(
            fitted["model"] | {"is_selected": model_id == best.model_id}
            for model_id, fitted in stored.items()
        ),
        "importances": pd.DataFrame(
            row | {"model": model_id}
            for model_id, fitted in stored.items()
            for row in fitted["importances"]
        ),
        "holdout_risks": pd.concat(
            pd.DataFrame(
                {"model": model_id, "is_case": held.cases, "weight": held.weights, "risk": risk}
            ).assign(person_number=np.unique(held.entities, return_inverse=True)[1])
            for model_id, risk in risks.items()
        ),
        "metrics": metrics.assign(is_selected=metrics["model"] == best.model_id),
        "lift_strata": measured.lift_strata.assign(basis="holdout"),
        "calibration": calibration,
        "comparisons": measured.comparisons.rename(columns={"other": "other_model_id"}),
        "curves": measured.curves,
    }
    if sample.holdout_from:
        periods = periods_of(sample.days(), study.data.horizon_days)[sample.held_out()]
        tables["holdout_risks"]["period"] = np.tile(periods, len(fits))
    if study.data.audit:
        groups = sample.groups(study.data.audit)[sample.held_out()]
        lines = groups.to_json(orient="records", lines=True).rstrip("\n").split("\n")
        tables["holdout_risks"]["audit_groups"] = lines * len(fits)
        tables["audits"] = audit_held_out(held, risks[best.model_id], groups, HEADLINE_TOP)
    renamed = {name: frame.rename(columns={"model": "model_id"}) for name, frame in tables.items()}
    staged = run.stage_tables(renamed | {"models": tables["models"]})
    ratio, low, high = observed_over_expected(
        held.cases, risks[best.model_id], held.weights, low=0, high=1
    )
    # A plan's forecast allows for a level that is somewhat off, so no one need act on that.
    least, most = (0.5, 2) if study.campaigns else (0.9, 1.1)
    if not low <= 1 <= high and not least < ratio < most:
        run.warn(
            f"Held-out rows had {figure(ratio, 2)} times the events that {best.name} predicted "
            f"({span(low, high)}), so its {verbs(study.data.goal).risk}s may be off by as much. "
            "That does not change who is ranked first, and a plan's forecast allows for it."
        )
    return Selection(best, staged)


def _uncorrected(
    model: dict[str, object], risks: Floats, held: Dataset, bin_: dict[object, float]
) -> float:
    """A bin's mean risk at the sample's rate, as a model with no correction would give it."""
    inside = (risks >= bin_["min_risk"]) & (risks <= bin_["max_risk"])
    before = risks[inside]
    if model["correction"] != "none":
        rates = float(str(model["population_rate"])), float(str(model["sample_rate"]))
        before = shift(before, sample_rate=rates[0], population_rate=rates[1])
    return float(np.average(before, weights=held.weights[inside]))
