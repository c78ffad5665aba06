"""Fits each candidate, and keeps its risks for the held-out rows."""

import json
import logging
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from risklist.errors import RisklistError
from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.data.periods import level_periods
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.cross_fitting import BLENDED, FOLDS, CrossFit, cross_fit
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
from risklist.settings.model import BUILT_IN, Candidate, Model
from risklist.tasks.past.event import Event
from risklist.tasks.runs.run import Run, read_json, write_json
from risklist.tasks.runs.step import step
from risklist.tasks.store.models import trusted_estimators
from risklist.tasks.train.sampling import Sample

log = logging.getLogger(__name__)

# In standard errors of the paired difference in log-loss.
CLEARLY = 2.0
# A penalty or a size of tree that was chosen on this share of the cases holds for them all.
SHARE_TO_TUNE_ON = 0.5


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


@step
def warn_of_leaks(run: Run, sample: Sample) -> None:
    for finding, auc in likely_leaks(sample.load(sample.features), run.study.seed):
        run.warn(
            f"{finding} almost separates cases from controls on its own (ROC AUC {auc:.3f}). If it "
            "is known only after the event, it is a leak: add the column to data.ignore."
        )


def best_of(fits: list[Fit]) -> Fit:
    """An error in level does not count, but uncorrected risks would mislead every budget."""
    return min(fits, key=lambda fit: (not fit.is_corrected, fit.levelled_log_loss))


def fit_candidates(run: Run, sample: Sample, *, explain: bool) -> list[Fit]:
    """Without `explain`, nothing is worked out for importances, drift or reasons."""
    fits: list[Fit] = []
    parts: dict[str, Path] = {}
    for candidate in run.study.model.candidates:
        fits.append(fit_candidate(run, sample, candidate, dict(parts), explain=explain))
        if _is_blended(run.study.model, candidate):
            parts[str(candidate.estimator)] = fits[-1].folder
    return fits


def _is_blended(model: Model, candidate: Candidate) -> bool:
    """Whether the study's blend would fit just this, and can take it as fitted."""
    blends = [other for other in model.candidates if other.estimator == "blend"]
    corrections = {other.correction or model.correction for other in (*blends, candidate)}
    is_default = candidate.estimator in BLENDED and not (candidate.params or candidate.resampler)
    return bool(blends) and is_default and len(corrections) == 1


@step
def fit_candidate(
    run: Run, sample: Sample, candidate: Candidate, parts: dict[str, Path], *, explain: bool
) -> Fit:
    """`parts` has the folders of the earlier fits that a blend can take, by estimator."""
    log.info("Fitting %s", candidate.name)
    study, seed, folder = run.study, run.study.seed, run.scratch / secrets.token_hex(4)
    folder.mkdir()
    features = (sample.rules[candidate.rank_by],) if candidate.rank_by else sample.features
    if candidate.resampler or candidate.estimator not in BUILT_IN:
        features = tuple(feature.plain() for feature in features)

    def fitted_on(rows: Dataset, file: str, params: dict[str, Any]) -> CrossFit:
        wanted = parts if candidate.estimator == "blend" else {}
        taken = {name: CrossFit.load(part / file) for name, part in wanted.items()}
        fitted = _cross_fit(run, candidate.model_copy(update={"params": params}), rows, taken)
        if _is_blended(study.model, candidate):
            fitted.save(folder / file)
        return fitted

    rows, swing = sample.load(features), None
    if sample.holdout_from:
        earlier, latest = sample.periods(Event.of(study))
        first = fitted_on(rows.take(earlier), "earlier.npz", candidate.params)
        explained, held = first.model, rows.take(latest)
        unseen = held
        risks = explained.risks(held.matrix)
        # The model that scores also learns from the latest period.
        is_tuned = rows.cases[earlier].sum() >= SHARE_TO_TUNE_ON * rows.cases.sum()
        fitted = fitted_on(rows, "all.npz", first.params if is_tuned else candidate.params)
        unseen_risks = fitted.risks.copy()
        unseen_risks[latest] = risks
        periods = periods_of(sample.days(), study.data.horizon_days)
        swing = period_swing(periods, rows.cases, unseen_risks, rows.weights)
    else:
        fitted = fitted_on(rows, "all.npz", candidate.params)
        held, risks = rows, fitted.risks
        explained, unseen = fitted.first_member, rows.take(rows.folds(FOLDS, seed) == 0)

    text = fitted.model.to_json()
    stored = RiskModel.from_json(text, trusted_estimators(study))
    if not np.allclose(
        stored.risks(unseen.matrix[:2000]), fitted.model.risks(unseen.matrix[:2000])
    ):
        raise RisklistError(f"{candidate.name} scores differently once stored, so it was not kept.")
    levels = level_periods(sample.days()[sample.held_out()], held.cases)
    losses = row_losses(held.cases, levelled(held.cases, held.weights, risks, levels))
    correction = candidate.correction or study.model.correction
    fit = Fit(
        secrets.token_hex(4),
        candidate.name,
        skill(held.cases, held.weights, risks, levels, held.entities) > CLEARLY,
        correction != "none",
        float(np.average(losses, weights=held.weights)),
        folder,
    )
    model = {
        "model_id": fit.model_id,
        "name": fit.name,
        "sample_rate": rows.sample_rate,
        "population_rate": sample.population_rate,
        "has_skill": fit.has_skill,
        "estimator": candidate.estimator or "rule",
        "correction": correction,
        "resampler": candidate.resampler,
        "params": json.dumps(fitted.params, default=str),
        "holdout_from": sample.holdout_from,
        "period_swing": swing,
        "features": json.dumps([asdict(feature) for feature in features]),
        "model": text,
    }
    importances: list[dict[str, Any]] = []
    if explain:
        model["profile"] = json.dumps([asdict(profile) for profile in sample.profiles(rows)])
        model["background"] = Background.draw(rows, stored.risks(rows.matrix)).to_json()
        importances += (
            coefficients(stored, stored.scorer, rows)
            if isinstance(stored.scorer, Linear)
            else permutation_importances(explained, unseen, seed)
        )
    write_json(fit.folder / "fit.json", {"model": model, "importances": importances})
    np.save(fit.folder / "risks.npy", risks)
    if candidate.rank_by:
        np.save(fit.folder / "order.npy", rule_order(held.matrix[:, 0], candidate.ascending))
    return fit


def _cross_fit(
    run: Run, candidate: Candidate, rows: Dataset, parts: dict[str, CrossFit]
) -> CrossFit:
    try:
        return cross_fit(
            candidate, rows, correction=run.study.model.correction, seed=run.study.seed, parts=parts
        )
    except (RisklistError, MemoryError):
        raise
    except Exception as error:  # A user's estimator may raise anything.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise RisklistError(
            f"The candidate {candidate.name} could not be fitted: {cause}"
        ) from error
