"""The populations of "Handling prevalence shift in imbalanced classification problems"."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import train_test_split

from reproductions.product import run_defaults, show
from risklist.models import PrevalenceCorrectedClassifier, prevalence_weights, risk_metrics

PEOPLE = 3_000_000
PAST, FUTURE = 0, 1
TARGETS = {"linear": 0.022422, "non-linear": 0.024260}
TEST_HALF = "shift, weighted test half"
# ROC AUC and log-loss.
PUBLISHED = {
    "linear": {
        ("true risk", ""): (0.728526, 0.022419),
        ("logistic", "none"): (0.728478, 0.267719),
        ("logistic", "weights"): (0.728445, 0.022421),
        ("logistic", "intercept"): (0.728478, 0.022420),
        ("logistic", "shift"): (0.728478, 0.022420),
        ("logistic", TEST_HALF): (0.730392, 0.021907),
    },
    "non-linear": {
        ("true risk", ""): (0.760236, 0.024175),
        ("logistic", "none"): (0.511659, 0.292577),
        ("logistic", "intercept"): (0.511659, 0.026163),
        ("trees", "none"): (0.750272, 0.263004),
        ("trees", "weights"): (0.750700, 0.035170),
        ("trees", "shift"): (0.750272, 0.024364),
    },
}
ESTIMATORS = {
    "logistic": LogisticRegression(C=np.inf, tol=1e-8),
    "trees": HistGradientBoostingClassifier(random_state=0),
}
# Trees change a little from one scikit-learn release to the next.
LOG_LOSS_TOLERANCE = 0.01


def population(shape, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(PEOPLE, 5)).astype(np.float32)
    if shape == "linear":
        z = X @ np.random.default_rng(0).normal(size=5).astype(np.float32)
    else:
        z = np.where((X[:, 0] > 0) | ((X[:, 0] < -1) & (X[:, 1] > 1)), -X[:, 4], X[:, 4])
    risk = expit(z - 6)
    return X.astype(float), rng.binomial(1, risk), risk.astype(float)


def published_tables():
    rows = [row for shape in PUBLISHED for row in _table(shape)]
    show(rows, ["data", "model", "correction", "AUC", "published", "log-loss", "published"])
    return all(row[5] <= row[6] * (1 + LOG_LOSS_TOLERANCE) for row in rows)


def _table(shape):
    X, y, _ = population(shape, PAST)
    cases = np.flatnonzero(y)
    controls = np.random.default_rng(0).choice(np.flatnonzero(y == 0), 3 * len(cases), False)
    train, test = train_test_split(np.r_[cases, controls], test_size=0.5, random_state=0)
    future_X, future_y, true_risk = population(shape, FUTURE)
    for (name, correction), (auc, loss) in PUBLISHED[shape].items():
        labels, risks, weights = future_y, true_risk, None
        if name in ESTIMATORS:
            method = "shift" if correction == TEST_HALF else correction
            model = PrevalenceCorrectedClassifier(
                ESTIMATORS[name], population_rate=y.mean(), method=method
            ).fit(X[train], y[train])
            if correction == TEST_HALF:
                labels, weights = y[test], prevalence_weights(y[test], population_rate=y.mean())
            risks = model.predict_proba(future_X if weights is None else X[test])[:, 1]
        ours = risk_metrics(labels, risks, sample_weight=weights)
        yield shape, name, correction, ours["roc_auc"], auc, ours["log_loss"], loss


def defaults():
    rows = []
    for shape, target in TARGETS.items():
        past, future = (_frame(shape, seed) for seed in (PAST, FUTURE))
        risks, model = run_defaults(past, future, "y")
        auc, loss = roc_auc_score(future["y"], risks), log_loss(future["y"], risks)
        rows.append((shape, model, auc, loss, target, PUBLISHED[shape]["true risk", ""][1]))
    show(rows, ["data", "selected", "AUC", "log-loss", "at most", "true risk"], digits=7)
    return all(row[3] <= row[4] for row in rows)


def _frame(shape, seed):
    X, y, _ = population(shape, seed)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)
