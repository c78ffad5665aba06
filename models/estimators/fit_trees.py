"""Fits the built-in boosted trees with scikit-learn, and exports them as plain data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.data.dataset import Dataset
from risklist.models.data.encoding import encode, learn_encodings
from risklist.models.data.features import MAX_PLAIN_CATEGORIES
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.kernel_input import MAX_LEAVES
from risklist.models.estimators.sklearn_internals import Booster, export_trees, verify
from risklist.models.estimators.thinning import Draws
from risklist.models.estimators.threads import Mapper

RECIPE = {
    "max_leaf_nodes": 8,
    "min_samples_leaf": 5,
    # Without a penalty, a weighted leaf that holds only cases blows up.
    "l2_regularization": 1.0,
    "learning_rate": 0.1,
    # Members that differ more gain more from being averaged.
    "max_features": 0.5,
    "max_iter": 500,
    "early_stopping": True,
    "n_iter_no_change": 15,
}
# Each size is tried if the last took this many rounds, and kept if it lowers the loss by a share.
LARGER_TREES = {24: 60, 64: 150}
# Larger trees are for interactions, which a split misses if it is denied the feature. Longer steps
# keep their forest as quick to fit and to score as one of small trees.
LARGER_RECIPE = {"max_features": 1.0, "learning_rate": 0.15, "n_iter_no_change": 10}
PILOT_RECIPE = {"max_iter": 20, "learning_rate": 0.4, "max_bins": 63, "early_stopping": False}
CASES_A_LEAF = 15
WORTH_LARGER_TREES = 0.001
# A category is split as it is if it has very few levels, or this many cases for each.
FEW_LEVELS = 4
CASES_A_LEVEL = 100
STOPPING_FOLDS = 10
VERIFIED_ROWS = 2_000


@dataclass(frozen=True)
class _Grown:
    forest: Forest
    # On the held rows, before the first round and after each. Empty without early stopping.
    losses: Floats


def booster(params: dict[str, Any], seed: int) -> Booster:
    model: Booster = Booster(**RECIPE, random_state=seed).set_params(**params)
    if not isinstance(model.max_leaf_nodes, int) or model.max_leaf_nodes > MAX_LEAVES:
        raise ValueError(f"max_leaf_nodes must be a whole number of at most {MAX_LEAVES}")
    return model


def fit_fold_trees(
    rows: Dataset, folds: Integers, params: dict[str, Any], weighted: bool, seed: int, each: Mapper
) -> tuple[list[Forest], dict[str, Any]]:
    """Trees without each fold in turn, and `params` with the size of tree that was chosen.

    All end at the round where the folds' losses are lowest together. To end each at its own best
    round would flatter its held-out risks.
    """
    draws = _draws(rows, params, weighted, seed)
    first, params = _choose_size(draws, folds == 0, params, seed)
    others = range(1, folds.max() + 1)
    grown = [first, *each(lambda k: _grow(draws, folds == k, params, seed + k), others)]
    if not all(fit.losses.size for fit in grown):
        return [fit.forest for fit in grown], params
    longest = max(fit.losses.size for fit in grown)
    losses = [np.pad(fit.losses, (0, longest - fit.losses.size), "edge") for fit in grown]
    rounds = int(np.sum(losses, axis=0)[1:].argmin()) + 1
    return [replace(fit.forest, trees=fit.forest.trees[:rounds]) for fit in grown], params


def fit_trees(rows: Dataset, params: dict[str, Any], weighted: bool, seed: int) -> Forest:
    """One fit, which keeps some of the rows aside to stop on."""
    # scikit-learn's own stopping split would put one entity's rows on both sides.
    held = (rows.folds(STOPPING_FOLDS, seed) == 0) & bool(booster(params, seed).early_stopping)
    return _grow(_draws(rows, params, weighted, seed), held, params, seed).forest


def _draws(rows: Dataset, params: dict[str, Any], weighted: bool, seed: int) -> Draws:
    def pilot(few: Draws) -> Forest:
        return _grow(few, np.zeros(len(few.rows), bool), PILOT_RECIPE, seed).forest

    whole = Draws.whole(rows, weighted)
    return whole if "class_weight" in params else whole.thinned(pilot, seed)


def _choose_size(
    draws: Draws, held: Flags, params: dict[str, Any], seed: int
) -> tuple[_Grown, dict[str, Any]]:
    best = _grow(draws, held, params, seed)
    if "max_leaf_nodes" in params or not best.losses.size:
        return best, params
    settled = params | {"max_leaf_nodes": RECIPE["max_leaf_nodes"]}
    for size, rounds in LARGER_TREES.items():
        if best.losses.argmin() < rounds or draws.rows.cases.sum() < size * CASES_A_LEAF:
            break
        tried = LARGER_RECIPE | params | {"max_leaf_nodes": size}
        larger = _grow(draws, held, tried, seed)
        if best.losses.min() - larger.losses.min() < WORTH_LARGER_TREES * abs(best.losses.min()):
            break
        best, settled = larger, tried
    return best, settled


def _grow(draws: Draws, held: Flags, params: dict[str, Any], seed: int) -> _Grown:
    rows, drawn = draws.rows, draws.drawn(turn=seed)
    training, stopping = rows.take(drawn & ~held), rows.take(drawn & held)
    most = min(max(FEW_LEVELS, training.cases.sum() // CASES_A_LEVEL), MAX_PLAIN_CATEGORIES)
    many_levels = [j for j, feature in enumerate(rows.features) if feature.other > most]
    # From the rows that were not drawn too: the drawn ones have more nearly equal rates.
    encodings, rates = learn_encodings(rows, ~held, many_levels, seed)
    matrix = training.matrix
    matrix[:, many_levels] = rates[drawn[~held]]
    # scikit-learn cannot bin a column with no value. A constant one is just as unused.
    matrix[:, np.isnan(matrix).all(axis=0)] = 0
    model = booster(params, seed)
    model.set_params(
        categorical_features=[f.is_category and f.other <= most for f in rows.features]
    )
    stop: dict[str, Any] = {}
    if model.early_stopping:
        stop["X_val"], stop["y_val"] = encode(stopping.matrix, encodings), stopping.cases
        stop["sample_weight_val"] = stopping.weights
    model.fit(matrix, training.cases, sample_weight=training.weights, **stop)
    forest, checked = export_trees(model).through(encodings), rows.at_most(VERIFIED_ROWS, seed)
    verify(
        forest.logits(checked.matrix), model.decision_function(encode(checked.matrix, encodings))
    )
    return _Grown(forest, -model.validation_score_)
