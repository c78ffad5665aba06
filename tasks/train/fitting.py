"""Fits the candidates, measures them on held-out rows and selects one."""

import json
import logging
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from risklist.errors import RisklistError
from risklist.models.correction import shift
from risklist.models.data.arrays import Flags, Floats
from risklist.models.data.dataset import Dataset
from risklist.models.data.profile import Profile
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.cross_fitting import FOLDS, CrossFit, cross_fit
from risklist.models.estimators.fit_logistic import rule_order
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.evaluation.calibration import observed_over_expected
from risklist.models.evaluation.importances import (
    coefficients,
    likely_leaks,
    permutation_importances,
)
from risklist.models.evaluation.measures import evaluate
from risklist.models.evaluation.metrics import row_losses, skill, threshold_metrics
from risklist.settings.study import Candidate
from risklist.tasks.runs.run import Run, read_json, write_json
from risklist.tasks.runs.step import step
from risklist.tasks.sources.study_sources import importable
from risklist.tasks.train.sampling import Sample
from risklist.wording import figure, span

log = logging.getLogger(__name__)

# In standard errors of the paired difference in log-loss.
CLEARLY = 2.0


@dataclass(frozen=True)
class Fit:
    model_id: str
    name: str
    has_skill: bool
    log_loss: float
    folder: Path

    def risks(self) -> Floats:
        return np.asarray(np.load(self.folder / "risks.npy"))


def held_out(run: Run, sample: Sample) -> Flags:
    if sample.holdout_from:
        return sample.periods(run.study.data.horizon_days)[1]
    return np.ones(sample.cases + sample.controls, dtype=bool)


@step
def warn_of_leaks(run: Run, sample: Sample) -> None:
    for finding, auc in likely_leaks(sample.load(run, sample.features), run.study.seed):
        run.warn(
            f"{finding} almost separates cases from controls on its own (ROC AUC {auc:.3f}). If it "
            "is known only after the event, it is a leak: add the column to data.ignore."
        )


@step
def fit_candidate(run: Run, sample: Sample, candidate: Candidate) -> Fit:
    log.info("Fitting %s", candidate.name)
    study, seed = run.study, run.study.seed
    features = (sample.rules[candidate.rank_by],) if candidate.rank_by else sample.features
    rows = sample.load(run, features)
    if sample.holdout_from:
        earlier, latest = sample.periods(study.data.horizon_days)
        explained = _cross_fit(run, candidate, rows.take(earlier)).model
        held = unseen = rows.take(latest)
        risks = explained.risks(held.matrix)
        # The model that scores also learns from the latest period.
        fitted = _cross_fit(run, candidate, rows)
    else:
        fitted = _cross_fit(run, candidate, rows)
        held, risks = rows, fitted.risks
        explained, unseen = fitted.first_member, rows.take(rows.folds(FOLDS, seed) == 0)

    text = fitted.model.to_json()
    stored = RiskModel.from_json(text, importable(study))
    if not np.allclose(
        stored.risks(unseen.matrix[:2000]), fitted.model.risks(unseen.matrix[:2000])
    ):
        raise RisklistError(f"{candidate.name} scores differently once stored, so it was not kept.")
    if isinstance(stored.scorer, Linear):
        importances = list(coefficients(stored, stored.scorer, rows))
    else:
        importances = list(permutation_importances(explained, unseen, seed))
    fit = Fit(
        secrets.token_hex(4),
        candidate.name,
        skill(held.cases, held.weights, risks) > CLEARLY,
        float(np.average(row_losses(held.cases, risks), weights=held.weights)),
        run.scratch / secrets.token_hex(4),
    )
    profiles = [Profile.of(f, rows.matrix[:, j], rows.weights) for j, f in enumerate(features)]
    model = {
        "model_id": fit.model_id,
        "name": fit.name,
        "sample_rate": rows.sample_rate,
        "population_rate": sample.population_rate,
        "has_skill": fit.has_skill,
        "estimator": candidate.estimator or "rule",
        "correction": candidate.correction or study.model.correction,
        "resampler": candidate.resampler,
        "params": json.dumps(fitted.params, default=str),
        "holdout_from": sample.holdout_from,
        "features": json.dumps([asdict(feature) for feature in features]),
        "profile": json.dumps([asdict(profile) for profile in profiles]),
        "model": text,
    }
    fit.folder.mkdir()
    write_json(fit.folder / "fit.json", {"model": model, "importances": importances})
    np.save(fit.folder / "risks.npy", risks)
    if candidate.rank_by:
        np.save(fit.folder / "order.npy", rule_order(held.matrix[:, 0], candidate.ascending))
    return fit


def _cross_fit(run: Run, candidate: Candidate, rows: Dataset) -> CrossFit:
    try:
        return cross_fit(
            candidate, rows, correction=run.study.model.correction, seed=run.study.seed
        )
    except (RisklistError, MemoryError):
        raise
    except Exception as error:  # A user's estimator may raise anything.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise RisklistError(
            f"The candidate {candidate.name} could not be fitted: {cause}"
        ) from error


@step
def select_model(run: Run, sample: Sample, fits: list[Fit]) -> Fit:
    """Stage every candidate with its held-out figures, and return that of the lowest log-loss."""
    log.info("Measuring the candidates on held-out rows")
    study = run.study
    best = min(fits, key=lambda fit: fit.log_loss)
    held = sample.load(run).take(held_out(run, sample))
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
    )
    stored = {fit.model_id: read_json(fit.folder / "fit.json") for fit in fits}
    threshold = study.model.threshold or sample.population_rate
    at_threshold = pd.DataFrame(
        {"model": model_id, "metric": metric, "value": own}
        for model_id in risks
        for metric, own in (
            threshold_metrics(
                held.cases, risks[model_id], threshold=threshold, sample_weight=held.weights
            )
            | {"threshold": threshold}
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
            own["model"] | {"is_selected": model_id == best.model_id}
            for model_id, own in stored.items()
        ),
        "importances": pd.DataFrame(
            row | {"model": model_id}
            for model_id, own in stored.items()
            for row in own["importances"]
        ),
        "holdout_risks": pd.concat(
            pd.DataFrame(
                {"model": model_id, "is_case": held.cases, "weight": held.weights, "risk": own}
            )
            for model_id, own in risks.items()
        ),
        "metrics": metrics.assign(is_selected=metrics["model"] == best.model_id),
        "lift_strata": measured.lift_strata.assign(basis="holdout"),
        "calibration": calibration,
        "comparisons": measured.comparisons.rename(columns={"other": "other_model_id"}),
        "curves": measured.curves,
    }
    for table, frame in tables.items():
        run.stage_rows(
            table, frame if table == "models" else frame.rename(columns={"model": "model_id"})
        )
    run.note(model_id=best.model_id)
    ratio, low, high = observed_over_expected(
        held.cases, risks[best.model_id], held.weights, low=0, high=1
    )
    if not low <= 1 <= high and not 0.9 < ratio < 1.1:
        run.warn(
            f"Held-out rows had {figure(ratio, 2)} times the events that {best.name} predicted "
            f"({span(low, high)}), so its risks may be off by as much."
        )
    return best


def _uncorrected(
    model: dict[str, object], risks: Floats, held: Dataset, bin_: dict[object, float]
) -> float:
    """A bin's mean risk at the sample's rate, as a model with no correction would give it."""
    own = (risks >= bin_["min_risk"]) & (risks <= bin_["max_risk"])
    before = risks[own]
    if model["correction"] != "none":
        rates = float(str(model["population_rate"])), float(str(model["sample_rate"]))
        before = shift(before, sample_rate=rates[0], population_rate=rates[1])
    return float(np.average(before, weights=held.weights[own]))
