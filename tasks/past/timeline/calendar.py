"""A timeline's calendar: which days are observed, which have labels, and what "now" is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate, pairwise
from typing import Self

from risklist.settings.timeline import Every

ONE_DAY = timedelta(days=1)
# A year and a bit, so that a break that comes once a year has been seen.
REMEMBERED_DAYS = 400
# A long weekend is no stalled load.
SHORTEST_STALL_DAYS = 4
# A table with events on fewer days may be a one-off, such as a single mailing.
STEADY_DAYS = 12
ARRIVED_SHARE = 0.95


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
    def usual_silence(self) -> int:
        """The most days in a row without a new event, in the table's last year."""
        gaps = ((later - earlier).days - 1 for earlier, later in pairwise(self.recent_days))
        return max(gaps, default=0)

    @property
    def usual_delay(self) -> int:
        """The days within which nearly all events became known."""
        delays = sorted(((a.known_on - a.happened_on).days, a.events) for a in self.arrivals)
        enough = ARRIVED_SHARE * self.events
        arrived = accumulate(events for _, events in delays)
        return next(days for (days, _), n in zip(delays, arrived, strict=True) if n >= enough)

    def silence(self, day: date) -> int:
        """The days without a new event, up to the eve of `day`."""
        return (day - self.last_known_on).days - 1

    def stall(self, day: date) -> float:
        """The silence before `day`, as a multiple of the longest that is usual."""
        return self.silence(day) / max(self.usual_silence, SHORTEST_STALL_DAYS)


def observation_days(first: date, last: date, every: Every) -> list[date]:
    """The firsts of months, the Mondays or all days from `first` to `last`, both included."""
    days = (first + timedelta(days=step) for step in range((last - first).days + 1))
    return [
        day
        for day in days
        if every == "day" or (day.day if every == "month" else day.isoweekday()) == 1
    ]


def default_day(predicted: Activity, today: date) -> date:
    """The day after the last event became known. One dated in the future does not count."""
    past = predicted.before(today + ONE_DAY)
    return (past if past.arrivals else predicted).last_known_on + ONE_DAY


def first_labelled_day(predicted: Activity, horizon_days: int) -> date:
    """Before its table begins, an event that is not recorded may still have happened."""
    unremarkable = max(predicted.usual_silence, SHORTEST_STALL_DAYS)
    return predicted.first_day - timedelta(days=min(unremarkable, horizon_days - 1))


def labels_known_before(predicted: Activity, as_of: date, *, today: date) -> date:
    """The day before which the predicted events are taken to be complete.

    A day that is not over may still bring events, whatever day is acted on.
    """
    if predicted.before(today).arrivals:
        as_of = min(as_of, today)
    known = predicted.before(as_of)
    loaded_before = known.last_known_on + ONE_DAY if known.stall(as_of) > 1 else as_of
    return loaded_before - timedelta(days=known.usual_delay)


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
