"""A timeline's calendar: which days are observed, which have labels, and what "now" is."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate, compress, pairwise
from typing import Self

from risklist.settings.timeline import Every

ONE_DAY = timedelta(days=1)
# A year and a bit, so that a break that comes once a year has been seen.
REMEMBERED_DAYS = 400
# A long weekend is no stalled load.
SHORTEST_STALL_DAYS = 4
# A table with events on fewer days may be a one-off, such as a single mailing.
STEADY_DAYS = 12
LONGEST_MONTH = 31
USUAL_SHARE = 0.95
# Events at either end of a table are strays if they come at under this share of its usual pace,
# for longer than a month.
STRAY_PACE, STRAY_DAYS = 0.05, 31
STRAY_GAP_DAYS = 90
RESUMED_DAYS = 3


@dataclass(frozen=True)
class Arrival:
    """The events of one day that became known on one day."""

    happened_on: date
    known_on: date
    events: int


class Activity:
    """When an event table's rows happened and became known."""

    # No dataclass: Prefect would walk through every arrival on the way to each task.
    def __init__(self, arrivals: Iterable[Arrival]) -> None:
        self.arrivals = tuple(arrivals)

    def before(self, day: date) -> Self:
        return type(self)(arrival for arrival in self.arrivals if arrival.known_on < day)

    def without_strays(self, today: date) -> Self:
        """From where the table's events really begin to where they really end."""
        counts = Counter[date]()
        for arrival in self.arrivals:
            counts[arrival.happened_on] += arrival.events
        first, last = covered_days({day: n for day, n in counts.items() if day <= today} or counts)
        # A table that is still being loaded may just be in a lull. One date does not show that.
        recent = sum(0 <= (today - day).days <= STRAY_DAYS for day in counts)
        if recent >= (1 if (today - last).days <= STRAY_GAP_DAYS else RESUMED_DAYS):
            last = today
        return type(self)(a for a in self.arrivals if first <= a.happened_on <= last)

    @property
    def events(self) -> int:
        return sum(arrival.events for arrival in self.arrivals)

    @property
    def first_day(self) -> date:
        return min(arrival.happened_on for arrival in self.arrivals)

    @property
    def last_known_on(self) -> date:
        return max(arrival.known_on for arrival in self.arrivals)

    @property
    def recent_days(self) -> list[date]:
        """The days with a new event, in the table's last year."""
        last, days = self.last_known_on, {arrival.known_on for arrival in self.arrivals}
        return sorted(day for day in days if (last - day).days <= REMEMBERED_DAYS)

    @property
    def is_steady(self) -> bool:
        return len(self.recent_days) >= STEADY_DAYS

    @property
    def silences(self) -> list[int]:
        """Each run of days without a new event in the table's last year, from the shortest."""
        return sorted((later - earlier).days - 1 for earlier, later in pairwise(self.recent_days))

    @property
    def longest_silence(self) -> int:
        return max(self.silences, default=0)

    @property
    def usual_silence(self) -> int:
        """Nearly all silences are no longer, so this many days say nothing of a stalled load."""
        silences = self.silences or [0]
        return max(silences[math.ceil(USUAL_SHARE * len(silences)) - 1], SHORTEST_STALL_DAYS)

    @property
    def usual_delay(self) -> int:
        """The days within which nearly all events became known."""
        delays = sorted(((a.known_on - a.happened_on).days, a.events) for a in self.arrivals)
        enough = USUAL_SHARE * self.events
        arrived = accumulate(events for _, events in delays)
        return next(days for (days, _), n in zip(delays, arrived, strict=True) if n >= enough)

    def silence(self, day: date) -> int:
        """The days without a new event, up to the eve of `day`."""
        return (day - self.last_known_on).days - 1

    def stall(self, day: date) -> float:
        """The silence before `day`, as a multiple of the longest in the last year."""
        return self.silence(day) / max(self.longest_silence, SHORTEST_STALL_DAYS)


def observation_days(first: date, last: date, every: Every) -> list[date]:
    """The firsts of months, the Mondays or all days from `first` to `last`, both included."""
    days = (first + timedelta(days=step) for step in range((last - first).days + 1))
    return [
        day
        for day in days
        if every == "day" or (day.day if every == "month" else day.isoweekday()) == 1
    ]


def covered_days(counts: Mapping[date, int]) -> tuple[date, date]:
    """The first and the last day of a table, from the number of events on each day."""
    days = sorted(counts)
    passed = list(accumulate(counts[day] for day in days))
    early, late = (days[bisect_left(passed, share * passed[-1])] for share in (0.25, 0.75))
    fewest_a_day = STRAY_PACE * passed[-1] / 2 / ((late - early).days + STRAY_DAYS)

    def edge(inwards: list[date]) -> date:
        """The day up to which the events fall furthest short of the fewest."""
        beyond = accumulate((counts[day] for day in inwards), initial=0)
        spans = [abs((day - inwards[0]).days) for day in inwards]
        short = [fewest_a_day * span - n for span, n in zip(spans, beyond, strict=False)]
        place = short.index(max(short))
        return inwards[place if spans[place] > STRAY_DAYS else 0]

    return edge([d for d in days if d <= early]), edge([d for d in days[::-1] if d >= late])


def stray_days(table: Activity, first: date, last: date) -> set[date]:
    """Those that a long gap parts from the table's real ends. Nearer ones are just a thin start."""
    days, strays = sorted({arrival.happened_on for arrival in table.arrivals}), set[date]()
    for outwards in ([d for d in days[::-1] if d <= first], [d for d in days if d >= last]):
        gaps = (abs((far - near).days) > STRAY_GAP_DAYS for near, far in pairwise(outwards))
        strays.update(compress(outwards[1:], accumulate(gaps, max)))
    return strays


def default_day(tables: Iterable[Activity], today: date) -> date:
    """The day after the latest event in any table became known, and never after today."""
    known = [table.before(today + ONE_DAY) for table in tables]
    ends = [table.without_strays(today).last_known_on for table in known if table.arrivals]
    return min(max(ends, default=today) + ONE_DAY, today)


def first_labelled_day(predicted: Activity, horizon_days: int, *, today: date) -> date:
    """Before its table begins, an event that is not recorded may still have happened."""
    covered = predicted.without_strays(today)
    return covered.first_day - timedelta(days=min(covered.usual_silence, horizon_days - 1))


def labels_known_before(predicted: Activity, as_of: date, *, today: date) -> date:
    """The day before which the predicted events are taken to be complete.

    A day that is not over may still bring events, whatever day is acted on.
    """
    if predicted.before(today).arrivals:
        as_of = min(as_of, today)
    known = predicted.before(as_of).without_strays(today)
    has_stopped = known.silence(as_of) > known.usual_silence
    loaded_before = known.last_known_on + ONE_DAY if has_stopped else as_of
    return loaded_before - timedelta(days=known.usual_delay)


def missed_events(predicted: Activity, days: Sequence[date], horizon_days: int) -> tuple[int, int]:
    """Of the events between the first and last of the days: those in no day's horizon, and all."""
    between = [a for a in predicted.arrivals if days[0] <= a.happened_on < days[-1]]
    ages = (
        (a.happened_on - days[bisect_right(days, a.happened_on) - 1], a.events) for a in between
    )
    return sum(n for age, n in ages if age.days >= horizon_days), sum(a.events for a in between)


def every_that_covers(horizon_days: int) -> Every:
    """The fewest observed days whose horizons leave no day out."""
    return "month" if horizon_days >= LONGEST_MONTH else "week" if horizon_days >= 7 else "day"


def nearest_busy_day(changes: Sequence[tuple[date, int]], day: date, every: Every) -> date | None:
    """The latest earlier day with people at risk, or else the first later one.

    `changes` are the days on which the number at risk changes, with the new number.
    """
    busy = [(start, end - ONE_DAY) for (start, people), (end, _) in pairwise(changes) if people]
    earlier = [(start, min(end, day)) for start, end in busy if start < day]
    for start, end in reversed(earlier):
        if observed := observation_days(max(start, end - timedelta(days=31)), end, every):
            return observed[-1]
    return earlier[-1][1] if earlier else busy[0][0] if busy else None
