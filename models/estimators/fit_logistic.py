"""Fits the built-in logistic model, and the one-column rule that it is compared with."""

import warnings
from typing import Any

import numpy as np
from scipy.linalg import LinAlgWarning
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.data.dataset import Dataset
from risklist.models.data.design_matrix import DesignMatrix
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.sklearn_internals import verify
from risklist.models.estimators.thinning import Draws
from risklist.models.evaluation.metrics import fit_line, row_losses

PENALTIES = (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0)
PILOT = {"C": 0.1, "tol": 1e-3}
TUNING_FOLDS = 3
# Only as many of those folds are held out as have this many cases between them.
TUNING_CASES = 1_000
# C is a prior on the coefficients, so its best value barely moves as rows are added.
TUNING_ROWS = 60_000
# A design this small is solved densely even if most of it is zeros.
SMALL_COLUMNS = 250
SMALL_CELLS = 20_000_000


def logistic_regression(params: dict[str, Any], seed: int) -> LogisticRegression:
    model = LogisticRegression(solver="newton-cg", tol=1e-6, max_iter=100, random_state=seed)
    return model.set_params(**params)


def fit_fold_logistic(
    rows: Dataset, folds: Integers, params: dict[str, Any], weighted: bool, seed: int
) -> tuple[list[Linear], dict[str, Any]]:
    """A model without each fold in turn, and `params` with the penalty that was chosen."""
    design = DesignMatrix.learn(rows.features, rows.matrix)
    draws = _draws(rows, design, params, weighted, seed)
    members, line = [], None
    for fold in range(folds.max() + 1):
        part = draws.rows.take(draws.drawn(turn=fold) & (folds != fold))
        params = _tuned(part, design, params, seed)
        line = _fit_rows(part, design, params, seed + fold, start=line)
        members.append(line)
    return members, params


def tune_logistic(
    rows: Dataset, params: dict[str, Any], weighted: bool, seed: int
) -> dict[str, Any]:
    design = DesignMatrix.learn(rows.features, rows.matrix)
    return _tuned(Draws.whole(rows, weighted).rows, design, params, seed)


def fit_logistic(rows: Dataset, params: dict[str, Any], weighted: bool, seed: int) -> Linear:
    design = DesignMatrix.learn(rows.features, rows.matrix)
    draws = _draws(rows, design, params, weighted, seed)
    return _fit_rows(draws.rows.take(draws.drawn(turn=seed)), design, params, seed)


def _draws(
    rows: Dataset, design: DesignMatrix, params: dict[str, Any], weighted: bool, seed: int
) -> Draws:
    whole = Draws.whole(rows, weighted)
    if "class_weight" in params:
        return whole
    return whole.thinned(lambda few: _fit_rows(few.rows, design, PILOT, seed), seed)


def _tuned(
    rows: Dataset, design: DesignMatrix, params: dict[str, Any], seed: int
) -> dict[str, Any]:
    """Choose the penalty by cross-validation, unless `params` sets it."""
    if "C" in params:
        return params
    rows = rows.at_most(TUNING_ROWS, seed)
    matrix, _, solver = _for_solver(design, rows.matrix)
    folds, needed = rows.folds(TUNING_FOLDS, seed), TUNING_CASES * TUNING_FOLDS / rows.cases.sum()
    helds = [folds == fold for fold in range(TUNING_FOLDS) if fold < needed]
    sides = [(matrix[~held], matrix[held]) for held in helds]
    quick = solver | {"warm_start": True, "tol": 1e-5}
    models = [logistic_regression(quick | params, seed) for _ in helds]
    best, least, cases, weights = PENALTIES[0], np.inf, rows.cases, rows.weights
    # Weak penalties are the slowest to fit, so the search ends once the loss has turned.
    for penalty in PENALTIES:
        loss = 0.0
        for model, held, (training, testing) in zip(models, helds, sides, strict=True):
            _fit(model.set_params(C=penalty), training, cases[~held], weights[~held])
            loss += weights[held] @ row_losses(cases[held], model.predict_proba(testing)[:, 1])
        if loss >= least:
            break
        best, least = penalty, loss
    return params | {"C": best}


def _fit_rows(
    rows: Dataset,
    design: DesignMatrix,
    params: dict[str, Any],
    seed: int,
    start: Linear | None = None,
) -> Linear:
    """A model to `start` from saves steps, and does not change where they end."""
    design = design.within(rows.matrix)
    matrix, used, solver = _for_solver(design, rows.matrix)
    model = logistic_regression(solver | params, seed)
    if start and "solver" not in params:
        coefficients, intercept = _on_design(start, design)
        model.warm_start, model.coef_, model.intercept_ = True, coefficients[None, used], intercept
    _fit(model, matrix, rows.cases, rows.weights)
    fitted = np.zeros(len(used))
    fitted[used] = model.coef_[0]
    linear = _on_features(fitted, float(model.intercept_[0]), design)
    verify(linear.logits(rows.matrix), model.decision_function(matrix))
    return linear


def _on_features(coefficients: Floats, intercept: float, design: DesignMatrix) -> Linear:
    terms = []
    for j, term in enumerate(np.split(coefficients, design.starts[1:-1])):
        if design.is_category[j]:
            terms.append(term.tolist())
        else:
            slope = float(term[0] / design.scales[j])
            intercept -= slope * design.centres[j]
            terms.append([slope, float(term[1]) + slope * design.centres[j]])
    return Linear(intercept, terms, design.is_category, design.ranges)


def _on_design(linear: Linear, design: DesignMatrix) -> tuple[Floats, Floats]:
    """The inverse of `_on_features`."""
    terms, intercept = list(linear.terms), linear.intercept
    for j in np.flatnonzero(~np.array(design.is_category)):
        slope, missing = terms[j]
        intercept += slope * design.centres[j]
        terms[j] = [slope * design.scales[j], missing - slope * design.centres[j]]
    return np.concatenate(terms), np.array([intercept])


def _for_solver(design: DesignMatrix, coded: Floats) -> tuple[Any, Flags, dict[str, Any]]:
    """The design's columns that some row uses, which those are, and the solver to suit them.

    Conjugate gradients crawl when features are nearly collinear. Cholesky does not, but it is
    quick only on a dense matrix.
    """
    matrix = design.transform(coded)
    used = np.bincount(matrix.indices, minlength=design.starts[-1]) > 0
    width = int(used.sum())
    is_small = width <= SMALL_COLUMNS and width * len(coded) <= SMALL_CELLS
    if is_small or width <= 2 * coded.shape[1]:
        return matrix[:, used].toarray(), used, {"solver": "newton-cholesky"}
    return matrix, np.ones(len(used), bool), {}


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
        # With no penalty the Hessian is singular, and it goes on with another method.
        warnings.filterwarnings("ignore", category=LinAlgWarning)
        warnings.filterwarnings("ignore", message=".*[Ll]ine [Ss]earch")
        model.fit(matrix, cases, sample_weight=weights)
