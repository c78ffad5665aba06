"""How far the events on a future list may lie from the sum of its risks."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.evaluation.calibration import observed_over_expected

FEWEST_PERIODS = 6
MOST_SNAPSHOTS = 60


@dataclass(frozen=True)
class Holdout:
    cases: Flags
    risks: Floats
    weights: Floats
    swing: float = 0  # See period_swing.

    def interval(self, *, low: float, high: float) -> tuple[float, float]:
        """The 95% interval on events over predicted events, at risks from `low` to `high`.

        Held-out rows may be right that the risks are off, or may be a fluke or an odd period. So
        it spans their own interval, and as much around 1 with the swing between periods added.
        """
        rows = self.cases, self.risks, self.weights
        ratio, least, most = observed_over_expected(*rows, low=low, high=high)
        if not ratio > 0:
            return 0, (1 + (most if ratio == 0 else 0)) * math.exp(self.swing)
        below, above = (math.hypot(math.log(end / ratio), self.swing) for end in (least, most))
        return min(least, math.exp(-below)), max(most, math.exp(above))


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
