"""Summary figures for risks, weighted to the population."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

from risklist.models.data.arrays import Flags, Floats, Integers, scored_rows
from risklist.models.evaluation.dependence import widening

# A risk of exactly 0 or 1 that proves wrong costs a large loss, not an infinite one.
EPSILON = float(np.finfo(float).eps)


def risk_metrics(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
) -> dict[str, float]:
    """Measure how well scores rank and, if they lie between 0 and 1, how well they predict.

    Parameters
    ----------
    y_true, y_score : array-like
        Labels, and scores that are higher for a likelier case.
    sample_weight : array-like, optional
        How many people each row stands for.
    pos_label : optional
        The label of a case, unless the labels are 0/1 or booleans.

    Returns
    -------
    dict
        ``roc_auc`` and ``average_precision``; for probabilities also ``log_loss``,
        ``brier_score``, ``observed_expected`` and ``calibration_slope``.

    Examples
    --------
    >>> risk_metrics([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2])["roc_auc"]
    0.75
    """
    cases, scores, weights = scored_rows(y_true, y_score, sample_weight, pos_label)
    ranks = np.unique(scores, return_inverse=True)[1]
    metrics = {
        "roc_auc": roc_auc_score(cases, ranks, sample_weight=weights),
        "average_precision": average_precision_score(cases, ranks, sample_weight=weights),
    }
    if scores.min() >= 0 and scores.max() <= 1:
        metrics |= {
            "log_loss": np.average(row_losses(cases, scores), weights=weights),
            "brier_score": np.average((scores - cases) ** 2, weights=weights),
            "observed_expected": weights @ cases / (weights @ scores or np.nan),
            "calibration_slope": fit_line(cases, safe_logit(scores), weights)[0],
        }
    return {name: float(value) for name, value in metrics.items()}


def threshold_metrics(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    threshold: float = 0.5,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
) -> dict[str, float]:
    """Measure the rule that calls a case every row scored at or above a threshold.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `risk_metrics`.
    threshold : float

    Returns
    -------
    dict
        The confusion matrix as ``true_positives``, ``false_positives``, ``false_negatives`` and
        ``true_negatives``; then ``accuracy``, ``balanced_accuracy``, ``precision`` (0 if no row
        is called a case), ``recall``, ``specificity`` and ``f1``.

    Examples
    --------
    >>> threshold_metrics([1, 0, 1, 0], [0.8, 0.6, 0.4, 0.2], threshold=0.7)["recall"]
    0.5
    """
    cases, scores, weights = scored_rows(y_true, y_score, sample_weight, pos_label)
    tn, fp, fn, tp = np.bincount(2 * cases + (scores >= threshold), weights, 4).tolist()
    recall, specificity = tp / (tp + fn), tn / (tn + fp)
    return {
        "true_positives": tp,
        "false_positives": fp,
        "false_negatives": fn,
        "true_negatives": tn,
        "accuracy": (tp + tn) / (tp + fp + fn + tn),
        "balanced_accuracy": (recall + specificity) / 2,
        "precision": tp / (tp + fp) if tp else 0.0,
        "recall": recall,
        "specificity": specificity,
        "f1": 2 * tp / (2 * tp + fp + fn),
    }


def safe_logit(risks: Floats) -> Floats:
    return np.asarray(logit(np.clip(risks, EPSILON, 1 - EPSILON)))


def row_losses(cases: Flags, risks: Floats) -> Floats:
    return -np.log(np.maximum(np.where(cases, risks, 1 - risks), EPSILON))


def loss_advantage(
    cases: Flags, weights: Floats, *, risks: Floats, other: Floats, people: Integers | None = None
) -> float:
    """By how many standard errors the log-loss of `risks` is below that of `other`."""
    gain = weights * (row_losses(cases, other) - row_losses(cases, risks))
    variance = sum(gain[rows].var() * rows.sum() for rows in (cases, ~cases))
    error = np.sqrt(variance) * widening(gain, cases, people)
    return float(gain.sum() / error) if variance > 1e-20 else 0.0


def levelled(cases: Flags, weights: Floats, risks: Floats, periods: Integers) -> Floats:
    """The risks, shifted so that each period's sum to its events. Each needs both labels.

    Risks that are all too high or too low can still rank well, and a list is drawn in one period.
    """
    logits, order = safe_logit(risks), np.argsort(periods, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(periods[order])) + 1):
        events = float(weights[rows] @ cases[rows])
        logits[rows] += offset_to_reach(events, logits[rows], weights[rows])
    return np.asarray(expit(logits))


def levelled_lead(
    cases: Flags,
    weights: Floats,
    periods: Integers,
    *,
    risks: Floats,
    other: Floats,
    people: Integers | None = None,
) -> float:
    """The lead in log-loss of `risks` over `other`, in standard errors, once both are levelled."""
    risks, other = (levelled(cases, weights, each, periods) for each in (risks, other))
    if np.allclose(risks, other, rtol=1e-4, atol=0):
        return 0
    return loss_advantage(cases, weights, risks=risks, other=other, people=people)


def skill(
    cases: Flags, weights: Floats, risks: Floats, periods: Integers, people: Integers | None = None
) -> float:
    """The lead over giving everyone in a period the same risk."""
    same = np.full(len(cases), 0.5)
    return levelled_lead(cases, weights, periods, risks=risks, other=same, people=people)


def offset_to_reach(events: float, logits: Floats, weights: Floats) -> float:
    """What to add to every logit so that the risks sum to `events`."""
    return float(brentq(lambda offset: weights @ expit(logits + offset) - events, -80, 80))


def fit_line(cases: Flags, values: Floats, weights: Floats | None = None) -> tuple[float, float]:
    """The slope and intercept of an unpenalised logistic regression on one column."""
    centre, scale = values.mean(), values.std()
    if scale < 1e-12:
        return np.nan, float(logit(np.average(cases, weights=weights)))
    # The faint penalty keeps the slope finite when the column separates the classes.
    line = LogisticRegression(C=1e8, tol=1e-9, max_iter=200)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        line.fit(((values - centre) / scale)[:, None], cases, sample_weight=weights)
    slope = float(line.coef_[0, 0] / scale)
    return slope, float(line.intercept_[0] - slope * centre)
