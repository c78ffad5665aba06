"""Where out-of-time validation cuts history."""

from datetime import date

import numpy as np

from risklist.models.data.arrays import Flags, Floats, Integers

HELD_OUT_SHARE = 0.2
FEWEST_TO_LEVEL = 10


def holdout_start(days: np.ndarray, weights: Floats) -> date:
    """The day from which the rows come nearest to a fifth of the population's."""
    distinct, day = np.unique(days, return_inverse=True)
    from_then_on = np.bincount(day, weights)[::-1].cumsum()[::-1] / weights.sum()
    start: date = distinct[np.abs(from_then_on - HELD_OUT_SHARE).argmin()].item()
    return start


def level_periods(days: np.ndarray, cases: Flags) -> Integers:
    """Number the rows by runs of days with enough of each label for a rate of their own.

    Rows with no dates are one period.
    """
    day = np.unique(days.astype("int64"), return_inverse=True)[1]
    periods, period, held = [], 0, np.zeros(2)
    for labels in np.column_stack([np.bincount(day, cases), np.bincount(day, ~cases)]):
        periods.append(period)
        if (held := held + labels).min() >= FEWEST_TO_LEVEL:
            period, held = period + 1, np.zeros(2)
    # The days that are left over join the last full period.
    return np.asarray(np.minimum(periods, max(period - 1, 0))[day])


def days_between(days: np.ndarray) -> int:
    """The usual time from one date to the next, which is what a label with no horizon covers."""
    gaps = np.diff(np.unique(days[~np.isnat(days)])).astype(int)
    return round(np.median(gaps)) if len(gaps) else 1
