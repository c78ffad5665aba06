"""Tells a column that was written with hindsight from one that merely predicts well.

A members' table holds today's state. Its status, totals and dates have taken in what happened
after the days that a model learns from. Strength does not give them away, since an honest column
may be strong too. Each test here looks for something that no column fixed beforehand can do.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import pdtr

from risklist.models.data.arrays import Flags, Floats

FEWEST, FEWEST_ENDED = 30, 12
# A group is too sure of its ending if it has under this share of the survivors that it should.
FEW_SURVIVORS = 0.35
BY_CHANCE = 1e-3
NEARLY_ALL = 0.95
MOST_LEVELS = 30
CUTS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
# A total that grows in step with time has a slope of 1, and an honest column one near 0.
LEAST_SLOPE = 0.6
SAME_PACE = 2.5
# Dates that are strewn over the time watched lie at 0.5 of it.
LATE_IN_THE_WATCH = 0.75
# A group's share of the earlier entrants, over its share of the late ones.
UNLIKE = 1.5
SAME_TOTAL, MOST = 0.05, 0.6


@dataclass(frozen=True)
class Ending:
    """Something that befalls some entities, such as their first event. Times are whole days since
    each entity entered."""

    watched_from: Floats
    watched_until: Floats  # When the watch was to end, whatever happened.
    ended_at: Floats  # NaN for the survivors.
    least_share: float = 0  # A group that holds less of the ended, as one site may, says nothing.

    @cached_property
    def has_ended(self) -> Flags:
        return np.asarray(~np.isnan(self.ended_at))

    @cached_property
    def is_late(self) -> Flags:
        """The third who entered last."""
        return np.asarray(self.watched_until < np.quantile(self.watched_until, 1 / 3))

    @cached_property
    def clocks(self) -> list[tuple[Floats, Floats]]:
        """The time that each entity lasted and could have lasted: in days, and in everyone's
        cumulative hazard, in case endings come early or late in a stay."""
        start = self.watched_from
        stop = np.where(self.has_ended, self.ended_at + 1, self.watched_until)
        days, endings = np.unique(self.ended_at[self.has_ended], return_counts=True)
        watched = np.sort(start).searchsorted(days, "right") - np.sort(stop).searchsorted(
            days, "right"
        )
        hazard = np.r_[0, np.cumsum(endings / np.maximum(watched, 1))]
        first, last, most = (
            hazard[days.searchsorted(t)] for t in (start, stop, self.watched_until)
        )
        return [(stop - start, self.watched_until - start), (last - first, most - first)]


def marks_the_ended(values: Floats, is_category: bool, ending: Ending) -> bool:
    """Whether some value is held by the ended alone, as a status or a reason for leaving is.

    However fast an honest group's members end, some who entered late or were lucky survive.
    """
    if ending.has_ended.sum() < FEWEST_ENDED:
        return False
    groups = _groups(values, is_category, ending.has_ended)
    return any(_is_too_sure(group, ending) or _fills_up(group, ending) for group in groups)


def _groups(values: Floats, is_category: bool, has_ended: Flags) -> Iterator[Flags]:
    missing = np.isnan(values)
    yield from (missing, ~missing)
    levels, counts = np.unique(values[~missing], return_counts=True)
    most = MOST_LEVELS if is_category or len(levels) <= MOST_LEVELS else 2
    common = levels[np.argsort(-counts, kind="stable")][:most]
    for level in common:
        yield from (values == level, (values != level) & ~missing)
    # A status may have several values for having ended, and several for going on.
    yield np.isin(values, [v for v in common if has_ended[values == v].mean() > has_ended.mean()])
    if not is_category and len(levels) > 2:
        for cut in CUTS:
            low, high = np.nanquantile(values, [cut, 1 - cut])
            yield from (values <= low, values >= high)


def _is_too_sure(group: Flags, ending: Ending) -> bool:
    size, ended = int(group.sum()), int(ending.has_ended[group].sum())
    survivors = size - ended
    everyone_ended, everyone_else = ending.has_ended.sum(), (~ending.has_ended).sum()
    if ended >= NEARLY_ALL * everyone_ended and survivors <= (1 - NEARLY_ALL) * everyone_else:
        return bool(everyone_else >= FEWEST)
    if ended < max(FEWEST, ending.least_share * everyone_ended) or survivors > size / 4:
        return False
    expected = min(
        np.exp(-ended / lasted[group].sum() * possible[group]).sum()
        for lasted, possible in ending.clocks
    )
    return bool(survivors < FEW_SURVIVORS * expected and pdtr(survivors, expected) < BY_CHANCE)


def _fills_up(group: Flags, ending: Ending) -> bool:
    """Whether a group holds all who ended, and takes people in as time passes.

    "Closed" does, also where most closed for reasons that no table shows. Few late entrants are in
    it yet, and those few ended fast. In an honest group, such as those with a loan, they do not.
    """
    ended, lasted = ending.has_ended & group, ending.clocks[1][0]
    if ended.sum() < NEARLY_ALL * ending.has_ended.sum():
        return False
    # Those outside it may just be too few or too new to have ended, as on a plan that is new.
    expected = ended.sum() * lasted[~group].sum() / (lasted[group].sum() + 1e-9)
    if (~group).sum() < FEWEST or pdtr(ending.has_ended[~group].sum(), expected) > BY_CHANCE:
        return False
    late = ending.is_late
    if not (late & group).any() or UNLIKE * group[late].mean() > group[~late].mean():
        return False
    # In such a group the pace is in inverse proportion to the time since entering: a slope of 1.
    lateness, weights = -np.log(ending.watched_until[group]), lasted[group]
    lateness -= np.average(lateness, weights=weights)
    spread = ended.sum() * np.average(lateness**2, weights=weights) + 1e-9
    slope = lateness[ended[group]].sum() / spread
    return bool(slope > max(LEAST_SLOPE, 3 / np.sqrt(spread)))


def grows_until_the_end(values: Floats, ending: Ending) -> bool:
    """Whether a number is in proportion to how long the ended lasted, as a tenure or a total is."""
    is_known = values >= 0
    ended, survived = is_known & ending.has_ended, is_known & ~ending.has_ended
    if ended.sum() < FEWEST_ENDED or not values[ended].any():
        return False
    lasted = np.fmin(ending.ended_at, ending.watched_until)
    # A little is added, so that a total of 0 has a logarithm.
    size, time, possible = (
        np.log(np.abs(column) + 0.01 * column[ended].mean() + 1e-9)
        for column in (values, lasted, ending.watched_until)
    )
    # Among those who entered together: an honest column may well follow the day of entering.
    slope, error = _slope(size[ended], time[ended], given=possible[ended])
    if slope < LEAST_SLOPE or slope - 3 * error < LEAST_SLOPE / 2:
        return False
    # A strong honest column has that slope too. But it is no larger for having entered earlier,
    # and in survivors it is far larger than their time accounts for.
    slope, error = _slope(size[is_known], possible[is_known])
    if error < LEAST_SLOPE / 6:
        return bool(slope > 3 * error)
    pace = size - time
    return bool(
        survived.any() and np.median(pace[survived]) - np.median(pace[ended]) < np.log(SAME_PACE)
    )


def _slope(y: Floats, x: Floats, *, given: Floats | None = None) -> tuple[float, float]:
    """With its standard error, once a cubic in `given` is taken out of both."""
    others = np.ones((len(x), 1))
    if given is not None:
        others = np.vander((given - given.mean()) / (given.std() + 1e-9), 4)
    y, x = (column - others @ np.linalg.lstsq(others, column)[0] for column in (y, x))
    if (spread := x @ x) < 1e-9:
        return 0, np.inf
    slope = y @ x / spread
    return float(slope), float(np.linalg.norm((y - slope * x) * x) / spread)


def moves_on_until_the_end(days: Floats, ending: Ending) -> bool:
    """Whether a date is recent for the survivors, as one that is overwritten is."""
    watched = ending.watched_until - ending.watched_from
    rows = ~ending.has_ended & (watched >= np.median(watched)) & (days < ending.watched_until + 31)
    place = (days - ending.watched_from)[rows] / watched[rows]
    return bool(rows.sum() >= FEWEST and np.median(place) > LATE_IN_THE_WATCH)


def is_total(values: Floats, totals: Floats) -> bool:
    """Whether a number is, for most entities, a total of all their events, the latest too."""
    return _mostly(np.abs(values - totals) <= SAME_TOTAL * np.abs(totals), totals, values)


def is_last_day(days: Floats, last_days: Floats) -> bool:
    return _mostly(np.abs(days - last_days) <= 1, last_days, days)


def counts_from_last_day(values: Floats, last_days: Floats) -> bool:
    """Whether a number is the days from each entity's last event to some one day."""
    sums = values + last_days
    return bool((~np.isnan(sums)).any()) and is_last_day(np.nanmedian(sums) - values, last_days)


def _mostly(agrees: Flags, truth: Floats, values: Floats) -> bool:
    """A constant agrees with all that is near the usual figure, so those rows prove nothing."""
    rows = ~np.isnan(truth) & ~np.isnan(values)
    if rows.sum() < FEWEST or agrees[rows].mean() <= MOST:
        return False
    low, high = np.quantile(truth[rows], [0.25, 0.75])
    rows &= (truth < low) | (truth > high)
    return bool(rows.sum() >= FEWEST and agrees[rows].mean() > MOST)
