"""Fits the built-in boosted trees with scikit-learn, and exports them as plain data."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.kernel_input import MAX_LEAVES
from risklist.models.estimators.sklearn_internals import export_trees, verify

RECIPE = {
    "max_leaf_nodes": 8,
    "l2_regularization": 10.0,
    "learning_rate": 0.1,
    # Members that differ more gain more from being averaged.
    "max_features": 0.5,
    "max_iter": 500,
    "early_stopping": True,
    "n_iter_no_change": 20,
}
# Larger trees are tried in turn while each leaf would have this many cases, and while they help.
TREE_SIZES = (8, 16, 32, 64)
CASES_A_LEAF = 100
STOPPING_FOLDS = 10
VERIFIED_ROWS = 2_000


def booster(params: dict[str, Any], seed: int) -> HistGradientBoostingClassifier:
    model = HistGradientBoostingClassifier(**RECIPE, random_state=seed).set_params(**params)
    if not isinstance(model.max_leaf_nodes, int) or model.max_leaf_nodes > MAX_LEAVES:
        raise ValueError(f"max_leaf_nodes must be a whole number of at most {MAX_LEAVES}")
    return model


def tune_trees(rows: Dataset, params: dict[str, Any], weighted: bool, seed: int) -> dict[str, Any]:
    """Let trees grow with the data, unless `params` sets their size."""
    sizes = [size for size in TREE_SIZES if size * CASES_A_LEAF <= rows.cases.sum()]
    if len(sizes) < 2 or "max_leaf_nodes" in params or not booster(params, seed).early_stopping:
        return params
    weights = rows.weights / rows.weights.mean() if weighted else None
    best, best_score = params, -np.inf
    for size in sizes:
        tried = params | {"max_leaf_nodes": size}
        score = fit_booster(rows, tried, weights, seed).validation_score_.max()
        if score <= best_score:
            break
        best, best_score = tried, score
    return best


def fit_booster(
    rows: Dataset, params: dict[str, Any], weights: Floats | None, seed: int
) -> HistGradientBoostingClassifier:
    model = booster(params, seed)
    model.set_params(categorical_features=[feature.is_category for feature in rows.features])
    # scikit-learn's own stopping split would put one entity's rows on both sides.
    held = (
        rows.folds(STOPPING_FOLDS, seed) == 0 if model.early_stopping else np.zeros(len(rows), bool)
    )
    stopping = {"X_val": rows.matrix[held], "y_val": rows.cases[held]} if held.any() else {}
    if weights is not None:
        stopping |= {"sample_weight_val": weights[held]} if held.any() else {}
        weights = weights[~held]
    training = rows.matrix[~held]
    # scikit-learn cannot bin a column with no value. A constant one is just as unused.
    training[:, np.isnan(training).all(axis=0)] = 0
    return model.fit(training, rows.cases[~held], sample_weight=weights, **stopping)


def fit_trees(rows: Dataset, params: dict[str, Any], weights: Floats | None, seed: int) -> Forest:
    model = fit_booster(rows, params, weights, seed)
    forest = export_trees(model)
    checked = rows.at_most(VERIFIED_ROWS, seed).matrix
    verify(forest.logits(checked), model.decision_function(checked))
    return forest
