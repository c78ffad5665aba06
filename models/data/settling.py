"""Whether history's last periods are short of events, as labels that have not settled are."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy.special import gammaincinv

from risklist.models.data.arrays import Floats

MOST_PERIODS = 60
SURE = 0.99
# The last n periods are set against those that lie up to so many times n back.
REACH = 3
# A period with this share of the earlier rate counts as settled.
SETTLED = 0.85


@dataclass(frozen=True, kw_only=True)
class Shortfall:
    factor: float  # Past 1, the events are fewer than a moving rate or chance explains.
    last_full_day: date
    rate: float  # After that day.
    earlier_rate: float


def find_shortfall(days: np.ndarray, rows: Floats, cases: Floats) -> Shortfall | None:
    """From the labelled rows and the cases of each day, in order. None if there is one period."""
    period = _periods(days)
    rows, cases = (np.bincount(period, counts).astype(float) for counts in (rows, cases))
    if len(rows) < 2 or not cases.any():
        return None
    factor, short = max(
        (_factor(rows, cases, last, back), last)
        for last in range(1, len(rows) // 2 + 1)
        for back in range(last, min(REACH * last, len(rows) // 2) + 1)
    )
    full = len(rows) - short

    def rate(start: int, end: int | None) -> float:
        return float(cases[start:end].sum() / rows[start:end].sum())

    while 2 * (full - 1) >= len(rows) and rate(full - 1, full) < SETTLED * rate(0, full - 1):
        full -= 1
    return Shortfall(
        factor=factor,
        last_full_day=days[period < full][-1].item(),
        rate=rate(full, None),
        earlier_rate=rate(0, full),
    )


def _periods(days: np.ndarray) -> np.ndarray:
    """Each day's snapshot or, among many days, its stretch of whole weeks back from the last."""
    if len(days) <= MOST_PERIODS:
        return np.arange(len(days))
    ages = (days[-1] - days).astype(int)
    width = 7 * -(-ages[0] // (7 * MOST_PERIODS))
    return np.unique(-(ages // width), return_inverse=True)[1]


def _factor(rows: Floats, cases: Floats, last: int, back: int) -> float:
    """How far the `last` periods fall short of what those before the last `back` allow.

    Unsettled labels fall toward zero, below any season. So the measure is the lowest earlier rate,
    carried on along its trend if that falls. One period may have half of it, and two a third.
    """
    before, found = rows[:-back], cases[:-back]
    # The lowest of many noisy rates is too low, so each gets the benefit of the doubt.
    floor = min(found.sum() / before.sum(), ((found + 2 * np.sqrt(found + 1)) / before).min())
    slope = 0.0
    if len(before) > 2:
        logs = np.log((found + 0.5) / before)
        slope = min(np.polyfit(np.arange(len(before)), logs, 1, w=np.sqrt(before))[0], 0)
    ahead = np.arange(back - last, back) + 1
    allowed = floor * (rows[-last:] @ np.exp(slope * ahead)) / (last + 1)
    return float(allowed / gammaincinv(cases[-last:].sum() + 1, SURE))
