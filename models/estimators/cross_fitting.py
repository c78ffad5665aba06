"""Cross-fits one candidate, and corrects it to the population."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from threadpoolctl import threadpool_limits

from risklist.errors import SettingsError
from risklist.models.classifier import weighs_classes
from risklist.models.correction import logit_offset
from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.fit_logistic import (
    fit_logistic,
    fit_rule,
    logistic_regression,
    tune_logistic,
)
from risklist.models.estimators.fit_trees import booster, fit_trees, tune_trees
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.resampling import build_resampler, resample
from risklist.models.estimators.risk_model import RiskModel, Scorer, expit
from risklist.models.estimators.sklearn_internals import check_params
from risklist.models.evaluation.metrics import fit_line, offset_to_reach
from risklist.settings.study import BUILT_IN, Candidate, Correction

FOLDS = 5
CALIBRATION_FOLDS = 4
# Below this many cells, threads cost more than they save.
THREADED_CELLS = 1_000_000


@dataclass(frozen=True)
class CrossFit:
    model: RiskModel
    risks: Floats  # Each row's, from the fold's model that did not see it.
    first_member: RiskModel  # Did not see fold 0.
    params: dict[str, Any]


@dataclass(frozen=True)
class Learner:
    candidate: Candidate
    correction: Correction
    params: dict[str, Any]
    seed: int

    def tuned(self, rows: Dataset) -> Self:
        tune = {"logistic": tune_logistic, "boosted_trees": tune_trees}
        if self.candidate.estimator not in tune:
            return self
        params = tune[self.candidate.estimator](rows, self.params, self._weighted, self.seed)
        return replace(self, params=params)

    def fit(self, rows: Dataset) -> Scorer:
        if self.rebalances:
            scorer = self._fit_rebalanced(rows)
        else:
            scorer = self._fit(rows, rows.weights / rows.weights.mean() if self._weighted else None)
        if self.correction == "none" or self._weighted:
            return scorer
        offset = logit_offset(sample_rate=rows.sample_rate, population_rate=rows.population_rate)
        return scorer.rescaled(slope=1, offset=offset)

    @cached_property
    def rebalances(self) -> bool:
        """Whether a resampler or class weights take its risks away from the sample's rate."""
        if self.candidate.estimator is None:
            return False
        estimator = _build(self.candidate.estimator, self.params, self.seed)
        return bool(self.candidate.resampler) or weighs_classes(estimator)

    @property
    def _weighted(self) -> bool:
        return self.correction == "weights" and not self.rebalances

    def _fit(self, rows: Dataset, weights: Floats | None) -> Scorer:
        match self.candidate.estimator:
            case None:
                return fit_rule(rows, self.candidate.ascending, weights)
            case "logistic":
                return fit_logistic(rows, self.params, weights, self.seed)
            case "boosted_trees":
                return fit_trees(rows, self.params, weights, self.seed)
            case path:
                from risklist.models.estimators.custom import Custom

                return Custom.fit(path, rows, self.params, weights, self.seed)

    def _fit_rebalanced(self, rows: Dataset) -> Scorer:
        """Rebalancing changes more than the rate, so real rows are kept back to calibrate on."""
        if self.correction == "none":
            return self._fit(self._resampled(rows), None)
        held = rows.folds(CALIBRATION_FOLDS, self.seed) == 0
        scorer = self._fit(self._resampled(rows.take(~held)), None)
        slope, offset = fit_line(rows.cases[held], scorer.logits(rows.matrix[held]))
        return scorer.rescaled(slope=float(np.nan_to_num(slope)), offset=offset)

    def _resampled(self, rows: Dataset) -> Dataset:
        resampler = self.candidate.resampler
        return resample(rows, resampler, self.seed) if resampler else rows


def _build(estimator: str, params: dict[str, Any], seed: int) -> Any:
    if estimator in BUILT_IN:
        return (booster if estimator == "boosted_trees" else logistic_regression)(params, seed)
    from risklist.models.estimators.custom import build_estimator

    return build_estimator(estimator, params, seed)


def check_candidate(candidate: Candidate, seed: int) -> None:
    """Refuse a wrong import path, parameter or resampler before any data is read."""
    if candidate.resampler:
        build_resampler(candidate.resampler, seed)
    if candidate.estimator is None:
        return
    try:
        estimator = _build(candidate.estimator, candidate.params, seed)
        if candidate.estimator in BUILT_IN:
            check_params(estimator)
    except (TypeError, ValueError) as error:
        raise SettingsError(
            f"The params of candidate {candidate.name} are wrong: {error}"
        ) from None


def cross_fit(
    candidate: Candidate, rows: Dataset, *, correction: Correction, seed: int
) -> CrossFit:
    folds = rows.folds(FOLDS, seed)
    risks, members = np.empty(len(rows)), []
    with threadpool_limits(1 if rows.matrix.size < THREADED_CELLS else None):
        learner = Learner(candidate, candidate.correction or correction, candidate.params, seed)
        learner = learner.tuned(rows.take(folds != 0))
        for held in (folds == fold for fold in range(FOLDS)):
            members.append(learner.fit(rows.take(~held)))
            risks[held] = expit(members[-1].logits(rows.matrix[held]))
        scorer = _combine(members, rows, learner)
    first = RiskModel(rows.features, members[0])
    return CrossFit(RiskModel(rows.features, scorer), risks, first, learner.params)


def _combine(members: list[Scorer], rows: Dataset, learner: Learner) -> Scorer:
    """Average built-in members' logits. Any other estimator is fitted once more, on all rows."""
    if isinstance(members[0], Linear):
        mean: Scorer = Linear.mean(cast(list[Linear], members))
    elif isinstance(members[0], Forest):
        mean = Forest.mean(cast(list[Forest], members))
    else:
        return learner.fit(rows)
    if isinstance(mean, Linear) and not learner.rebalances:
        return mean
    # The mean of logits understates a small risk, the more as the members disagree. Trees and
    # rebalanced fits disagree by enough to matter, so the mean is raised to the members' level.
    target = np.mean([rows.weights @ expit(member.logits(rows.matrix)) for member in members])
    offset = offset_to_reach(float(target), mean.logits(rows.matrix), rows.weights)
    return mean.rescaled(slope=1, offset=offset)
