"""How far the level of events has moved from one period of history to another."""

import math

import numpy as np
from scipy.special import stdtrit

from risklist.models.data.arrays import Flags, Floats, Integers

FEWEST_PERIODS = 6
MOST_SNAPSHOTS = 60


def periods_of(days: np.ndarray, horizon_days: int) -> Integers:
    """Each row's snapshot or, if rows are dated one by one, its stretch of a horizon or a month."""
    distinct, snapshot = np.unique(days, return_inverse=True)
    if len(distinct) <= MOST_SNAPSHOTS:
        return snapshot
    elapsed = (days - distinct[0]).astype(int)
    span = elapsed.max() + 1
    count = max(span // max(horizon_days, 30), FEWEST_PERIODS)
    return np.asarray(elapsed * count // span)


def period_swing(periods: Integers, cases: Flags, risks: Floats, weights: Floats) -> float:
    """How far the log of events over predicted events may move in a new period, at 95%.

    It is Student's prediction interval on the past periods' ratios, less their counting noise.
    """
    # In sampled cases, whose count is what makes a ratio noisy.
    predicted = np.bincount(periods, risks * weights) / weights[cases].mean()
    observed = np.bincount(periods, cases)[predicted >= 1]
    predicted = predicted[predicted >= 1]
    if (count := len(predicted)) < 2:
        return 0
    expected = predicted * observed.sum() / predicted.sum()
    ratios = np.log((observed + 0.5) / (expected + 0.5))
    variance = ratios.var(ddof=1) - np.mean(1 / (expected + 0.5))
    # With two or three periods, Student's factor would say more of their number than of the rate.
    factor = stdtrit(max(count - 1, 3), 0.975)
    return float(factor * math.sqrt(max(variance, 0) * (1 + 1 / count)))
