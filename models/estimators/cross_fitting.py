"""Cross-fits one candidate, and corrects it to the population."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from risklist.errors import SettingsError
from risklist.models.classifier import weighs_classes
from risklist.models.correction import logit_offset
from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.data.dataset import Dataset
from risklist.models.estimators.blending import fit_shares
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.fit_logistic import (
    fit_fold_logistic,
    fit_logistic,
    fit_rule,
    logistic_regression,
    tune_logistic,
)
from risklist.models.estimators.fit_trees import booster, fit_fold_trees, fit_trees
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.resampling import build_resampler, resample
from risklist.models.estimators.risk_model import Blend, RiskModel, Scorer, expit
from risklist.models.estimators.sklearn_internals import check_params
from risklist.models.estimators.threads import Mapper, sharing_cores
from risklist.models.evaluation.metrics import fit_line, offset_to_reach, safe_logit
from risklist.settings.study import BUILT_IN, Candidate, Correction

FOLDS = 5
BLENDED = ("logistic", "boosted_trees")
CALIBRATION_FOLDS = 4
COMPARED_ROWS = 50_000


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

    def fit_folds(
        self, rows: Dataset, folds: Integers, each: Mapper = map
    ) -> tuple[list[Scorer], Self]:
        """A fit without each fold in turn, and the learner with the params that it settled on."""
        estimator, params = self.candidate.estimator, self.params
        kept = [folds != fold for fold in range(folds.max() + 1)]
        if self.rebalances or estimator not in BLENDED:
            if estimator == "logistic":
                params = tune_logistic(rows.take(kept[0]), params, self._weighted, self.seed)
            tuned = replace(self, params=params)
            return [tuned.fit(rows.take(part)) for part in kept], tuned
        fitted: Sequence[Scorer]
        if estimator == "logistic":
            fitted, params = fit_fold_logistic(rows, folds, params, self._weighted, self.seed)
        else:
            fitted, params = fit_fold_trees(rows, folds, params, self._weighted, self.seed, each)
        labels = map(rows.only([]).take, kept)
        return list(map(self._shifted, fitted, labels)), replace(self, params=params)

    def fit(self, rows: Dataset) -> Scorer:
        if self.rebalances:
            return self._shifted(self._fit_rebalanced(rows), rows)
        weights = rows.weights / rows.weights.mean() if self._weighted else None
        return self._shifted(self._fit(rows, weights), rows)

    def _shifted(self, scorer: Scorer, rows: Dataset) -> Scorer:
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
                return fit_logistic(rows, self.params, weights is not None, self.seed)
            case "boosted_trees":
                return fit_trees(rows, self.params, weights is not None, self.seed)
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
    if candidate.estimator is None or candidate.estimator == "blend":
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
    candidate: Candidate,
    rows: Dataset,
    *,
    correction: Correction,
    seed: int,
    parts: Mapping[str, CrossFit] | None = None,
    count: int = FOLDS,
) -> CrossFit:
    """`parts` are those of a blend that were fitted already, on the same rows, by estimator."""
    folds, correction = rows.folds(count, seed), candidate.correction or correction
    if candidate.estimator == "blend":
        linear, trees = (
            (parts or {}).get(name)
            or cross_fit(Candidate(name=name), rows, correction=correction, seed=seed, count=count)
            for name in BLENDED
        )
        return _blend(linear, trees, rows, folds, correction)
    risks = np.empty(len(rows))
    with sharing_cores(rows) as each:
        learner = Learner(candidate, correction, candidate.params, seed)
        members, learner = learner.fit_folds(rows, folds, each)
        for fold, member in enumerate(members):
            risks[folds == fold] = expit(member.logits(rows.take(folds == fold).matrix))
        scorer = _combine(members, rows, learner)
    first = RiskModel(rows.features, members[0])
    return CrossFit(RiskModel(rows.features, scorer), risks, first, learner.params)


def _blend(
    linear: CrossFit, trees: CrossFit, rows: Dataset, folds: Integers, correction: Correction
) -> CrossFit:
    """Shares are fitted at the sample's rate. Each fold's risks take the other folds' shares."""
    rates = {"sample_rate": rows.sample_rate, "population_rate": rows.population_rate}
    shift = 0 if correction == "none" else logit_offset(**rates)
    logits = safe_logit(np.column_stack([linear.risks, trees.risks]))

    def fitted_on(chosen: Flags) -> tuple[Floats, float]:
        shares, intercept = fit_shares(logits[chosen] - shift, rows.cases[chosen])
        return shares, intercept + shift * (1 - float(shares.sum()))

    def blended(one: RiskModel, other: RiskModel, shares: Floats, offset: float) -> RiskModel:
        line = cast(Linear, one.scorer).rescaled(slope=float(shares[0]), offset=offset)
        forest = cast(Forest, other.scorer).rescaled(slope=float(shares[1]), offset=0)
        return RiskModel(rows.features, Blend(line, forest))

    risks = np.empty(len(rows))
    by_fold = [fitted_on(folds != fold) for fold in range(folds.max() + 1)]
    for fold, (shares, offset) in enumerate(by_fold):
        risks[folds == fold] = expit(logits[folds == fold] @ shares + offset)
    shares, offset = fitted_on(np.ones(len(rows), bool))
    return CrossFit(
        blended(linear.model, trees.model, shares, offset),
        risks,
        blended(linear.first_member, trees.first_member, *by_fold[0]),
        dict(zip(BLENDED, shares.round(3).tolist(), strict=True)),
    )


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
    return _restored(mean, members, rows.at_most(COMPARED_ROWS, learner.seed))


def _restored(mean: Scorer, members: list[Scorer], rows: Dataset) -> Scorer:
    """Give the mean of logits the members' level, and the confidence that averaging earns.

    A member is held back so as to allow for its own noise. The mean has less noise but is held
    back as much, so it understates the highest risks. It is stretched by the ratio of the members'
    variance to its own, which is how a regression's slope is corrected for noise in its input.
    """
    logits = np.array([member.logits(rows.matrix) for member in members])
    middle = logits.mean(axis=0)
    risks = expit(middle + offset_to_reach(float(rows.cases.sum()), middle, np.ones(len(rows))))
    information = risks * (1 - risks)
    spread = float(np.cov(middle, aweights=information, ddof=0))
    noise = float(np.average(logits.var(axis=0), weights=information))
    slope = 1 + noise / max(spread, 4 * noise, 1e-12)
    level = float(np.mean(expit(logits) @ rows.weights))
    return mean.rescaled(slope=slope, offset=offset_to_reach(level, slope * middle, rows.weights))
