"""Where out-of-time validation cuts history."""

from datetime import date

import numpy as np

from risklist.models.data.arrays import Floats

HELD_OUT_SHARE = 0.2


def holdout_start(days: np.ndarray, weights: Floats) -> date:
    """The day from which the rows come nearest to a fifth of the population's."""
    distinct, day = np.unique(days, return_inverse=True)
    from_then_on = np.bincount(day, weights)[::-1].cumsum()[::-1] / weights.sum()
    start: date = distinct[np.abs(from_then_on - HELD_OUT_SHARE).argmin()].item()
    return start


def days_between(days: np.ndarray) -> int:
    """The usual time from one date to the next, which is what a label with no horizon covers."""
    gaps = np.diff(np.unique(days[~np.isnat(days)])).astype(int)
    return round(np.median(gaps)) if len(gaps) else 1
