"""Fits the built-in logistic model, and the one-column rule that it is compared with."""

import warnings
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.data.design import Design
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.sklearn_internals import verify
from risklist.models.evaluation.metrics import fit_line, row_losses

PENALTIES = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0)
TUNING_FOLDS = 3
# C is a prior on the coefficients, so its best value barely moves as rows are added.
TUNING_ROWS = 60_000


def logistic_regression(params: dict[str, Any], seed: int) -> LogisticRegression:
    model = LogisticRegression(solver="newton-cg", tol=1e-6, max_iter=100, random_state=seed)
    return model.set_params(**params)


def tune_logistic(
    rows: Dataset, params: dict[str, Any], weighted: bool, seed: int
) -> dict[str, Any]:
    """Choose the penalty by cross-validation, unless `params` sets it."""
    if "C" in params:
        return params
    rows = rows.at_most(TUNING_ROWS, seed)
    design = Design.learn(rows.features, rows.matrix).transform(rows.matrix)
    weights = rows.weights / rows.weights.mean() if weighted else np.ones(len(rows))
    folds = rows.folds(TUNING_FOLDS, seed)
    losses = np.zeros(len(PENALTIES))
    for held in (folds == fold for fold in range(TUNING_FOLDS)):
        model = logistic_regression({"warm_start": True, "tol": 1e-5} | params, seed)
        training, testing = design[~held], design[held]
        for i, penalty in enumerate(PENALTIES):
            _fit(model.set_params(C=penalty), training, rows.cases[~held], weights[~held])
            risks = model.predict_proba(testing)[:, 1]
            losses[i] += weights[held] @ row_losses(rows.cases[held], risks)
    return params | {"C": PENALTIES[losses.argmin()]}


def fit_logistic(
    rows: Dataset, params: dict[str, Any], weights: Floats | None, seed: int
) -> Linear:
    design = Design.learn(rows.features, rows.matrix)
    matrix = design.transform(rows.matrix)
    model = logistic_regression(params, seed)
    _fit(model, matrix, rows.cases, weights)
    intercept, terms = float(model.intercept_[0]), []
    for j, term in enumerate(np.split(model.coef_[0], design.starts[1:-1])):
        if design.is_category[j]:
            terms.append(term.tolist())
        else:
            slope = float(term[0] / design.scales[j])
            intercept -= slope * design.centres[j]
            terms.append([slope, float(term[1]) + slope * design.centres[j]])
    linear = Linear(intercept, terms, design.is_category, design.ranges)
    verify(linear.logits(rows.matrix), model.decision_function(matrix))
    return linear


def rule_order(column: Floats, ascending: bool) -> Floats:
    """A rule's own ranking: higher is riskier, and missing comes last."""
    return np.where(np.isnan(column), -np.inf, -column if ascending else column)


def fit_rule(rows: Dataset, ascending: bool, weights: Floats | None) -> Linear:
    """Give a rule risks that keep its order, even where the data would reverse it."""
    order = rule_order(rows.matrix[:, 0], ascending)
    known = order[np.isfinite(order)]
    spread = float(known.std()) if known.size and known.std() else 1.0
    last = (float(known.min()) if known.size else 0.0) - 1e-6 * spread
    order = np.maximum(order, last)
    slope, intercept = fit_line(rows.cases, order, weights)
    if not slope > 1e-6 / spread:
        slope = 1e-6 / spread
        intercept = float(logit(np.average(rows.cases, weights=weights)) - slope * order.mean())
    return Linear(intercept, [[-slope if ascending else slope, slope * last]], [False])


def _fit(model: LogisticRegression, matrix: Any, cases: Any, weights: Floats | None) -> None:
    # The solver complains when rounding ends its line search, by which time it has converged.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=ConvergenceWarning)
        warnings.filterwarnings("ignore", message=".*[Ll]ine [Ss]earch")
        model.fit(matrix, cases, sample_weight=weights)
