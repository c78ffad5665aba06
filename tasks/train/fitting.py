"""Fits each candidate, and keeps its risks for the held-out rows."""

import json
import logging
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from risklist.errors import RisklistError
from risklist.models.data.arrays import Floats, Integers
from risklist.models.data.dataset import Dataset
from risklist.models.data.periods import level_periods
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.cross_fitting import FOLDS
from risklist.models.estimators.fit_logistic import rule_order
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.evaluation.forecast import period_swing, periods_of
from risklist.models.evaluation.importances import (
    coefficients,
    likely_leaks,
    permutation_importances,
)
from risklist.models.evaluation.metrics import levelled, row_losses, skill
from risklist.models.reasons.shapley import Background
from risklist.progress import tracked
from risklist.settings.model import Candidate
from risklist.tasks.runs.run import Run, read_json, write_json
from risklist.tasks.runs.step import step
from risklist.tasks.store.models import trusted_estimators
from risklist.tasks.train.fitter import Fitter

log = logging.getLogger(__name__)

# In standard errors of the paired difference in log-loss.
CLEARLY = 2.0


@dataclass(frozen=True)
class Fit:
    model_id: str
    name: str
    has_skill: bool
    is_corrected: bool
    levelled_log_loss: float
    folder: Path

    def risks(self) -> Floats:
        return np.asarray(np.load(self.folder / "risks.npy"))

    def stored_model(self) -> str:
        return str(read_json(self.folder / "fit.json")["model"]["model"])


@dataclass(frozen=True)
class _HeldOut:
    """How a candidate did on the rows that it is measured on."""

    candidate: Candidate
    rows: Dataset
    risks: Floats
    levels: Integers  # Each row's period.
    is_corrected: bool
    levelled_log_loss: float


Measured = TypeVar("Measured", Fit, _HeldOut)


@step
def warn_of_leaks(run: Run, fitter: Fitter) -> None:
    for finding, auc in likely_leaks(fitter.load(fitter.sample.features), run.study.seed):
        run.warn(
            f"{finding} almost separates cases from controls on its own (ROC AUC {auc:.3f}). If it "
            "is known only after the event, it is a leak: add the column to data.ignore."
        )


def best_of(fits: Sequence[Measured]) -> Measured:
    """An error in level does not count, but uncorrected risks would mislead every budget."""
    return min(fits, key=lambda fit: (not fit.is_corrected, fit.levelled_log_loss))


def fit_candidates(run: Run, fitter: Fitter) -> list[Fit]:
    candidates = tracked(run.study.model.candidates, "Fitting the candidates")
    return [fit_candidate(run, fitter, candidate) for candidate in candidates]


@step
def fit_best(run: Run, fitter: Fitter) -> tuple[str, str]:
    """The name and the stored form of the model that would be selected. No other is refitted."""
    candidate = best_of([_hold_out(fitter, one) for one in run.study.model.candidates]).candidate
    return candidate.name, fitter.final(candidate).model.to_json()


def _hold_out(fitter: Fitter, candidate: Candidate) -> _HeldOut:
    sample, fitted, rows = fitter.sample, fitter.measured(candidate), fitter.rows(candidate)
    held, risks = rows, fitted.risks
    if sample.holdout_from:
        held = rows.take(sample.held_out())
        risks = fitted.model.risks(held.matrix)
    levels = level_periods(sample.days()[sample.held_out()], held.cases)
    losses = row_losses(held.cases, levelled(held.cases, held.weights, risks, levels))
    is_corrected = (candidate.correction or fitter.study.model.correction) != "none"
    loss = float(np.average(losses, weights=held.weights))
    return _HeldOut(candidate, held, risks, levels, is_corrected, loss)


@step
def fit_candidate(run: Run, fitter: Fitter, candidate: Candidate) -> Fit:
    log.info("Fitting %s", candidate.name)
    study, seed, folder = run.study, run.study.seed, run.scratch / secrets.token_hex(4)
    folder.mkdir()
    sample, rows, judged = fitter.sample, fitter.rows(candidate), _hold_out(fitter, candidate)
    held, risks, fitted, swing = judged.rows, judged.risks, fitter.final(candidate), None
    if sample.holdout_from:
        explained, unseen = fitter.measured(candidate).model, held
        unseen_risks = fitted.risks.copy()
        unseen_risks[sample.held_out()] = risks
        periods = periods_of(sample.days(), study.data.horizon_days)
        swing = period_swing(periods, rows.cases, unseen_risks, rows.weights)
    else:
        explained, unseen = fitted.first_member, rows.take(rows.folds(FOLDS, seed) == 0)

    text = fitted.model.to_json()
    stored = RiskModel.from_json(text, trusted_estimators(study))
    stored_risks = stored.risks(rows.matrix)
    if not np.allclose(stored_risks[:2000], fitted.model.risks(rows.matrix[:2000])):
        raise RisklistError(f"{candidate.name} scores differently once stored, so it was not kept.")
    fit = Fit(
        secrets.token_hex(4),
        candidate.name,
        skill(held.cases, held.weights, risks, judged.levels, held.entities) > CLEARLY,
        judged.is_corrected,
        judged.levelled_log_loss,
        folder,
    )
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
        "period_swing": swing,
        "features": json.dumps([asdict(feature) for feature in rows.features]),
        "model": text,
        "profile": json.dumps([asdict(profile) for profile in sample.profiles(rows)]),
        "background": Background.draw(rows, stored_risks).to_json(),
    }
    importances = (
        coefficients(stored, stored.scorer, rows)
        if isinstance(stored.scorer, Linear)
        else permutation_importances(explained, unseen, seed)
    )
    write_json(fit.folder / "fit.json", {"model": model, "importances": list(importances)})
    np.save(fit.folder / "risks.npy", risks)
    if candidate.rank_by:
        np.save(fit.folder / "order.npy", rule_order(held.matrix[:, 0], candidate.ascending))
    return fit
