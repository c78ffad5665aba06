"""Finds the entities' columns that know the future, by setting them against all the events.

It looks past any --as-of day, since the entities' table was written after that day too.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from risklist import sql
from risklist.models.data import hindsight
from risklist.models.data.arrays import Flags, Floats
from risklist.models.data.hindsight import Ending
from risklist.tasks.db import Connection, aliased, fetch_matrix, keep_rows
from risklist.tasks.past.timeline.calendar import first_labelled_day
from risklist.tasks.past.timeline.column_survey import EventColumn
from risklist.tasks.past.timeline.timeline_tables import Tables
from risklist.tasks.sources.types.columns import Column

# More are screened, up to ten times as many, where these would hold too few events.
SCREENED_ENTITIES, SCREENED_EVENTS = 100_000, 300
EPOCH = date(1970, 1, 1)
# Leaving this near the event is part of it.
NEAR_DAYS = 31
# A column may sum up the last so many days, or flag an event within so many.
USUAL_DAYS = (7, 30, 90, 365)
# A day of leaving that is so far off, such as 9999-12-31, means none.
NEVER_DAYS = 20 * 365
PLANNED_SHARE, ACTIVE_SHARE, QUIET_SHARE = 0.15, 0.25, 0.2


@dataclass(frozen=True)
class WholeRecord:
    """What one event table holds on each entity. NaN where it holds nothing."""

    first_day: Floats  # Of those that came while the entity was watched.
    last_day: Floats  # Where there are several events: the last of one is its first too.
    latest: Floats
    is_complete: Flags  # Whether the entity entered after the table begins.
    totals: dict[str, Floats]  # By what to call each.


def find_leaks(
    con: Connection,
    tables: Tables,
    columns: Sequence[Column],
    event_columns: Mapping[str, Sequence[EventColumn]],
) -> dict[str, str]:
    """Each column that knows the future, with what gave it away."""
    source, today = tables.stays.source, date.today()
    if not source or not columns:
        return {}
    enough = SCREENED_EVENTS * source.row_count // tables.predicted.activity.events
    screened = min(max(enough, SCREENED_ENTITIES), 10 * SCREENED_ENTITIES)
    highest = min(2**64 * screened // max(source.row_count, 1), 2**64 - 1)
    query = sql.load("past/timeline/screened", stays=tables.stays.rows)
    rows = keep_rows(con, "screened", query, highest=highest)

    def read(cell: str) -> Floats:
        return fetch_matrix(con, f"select {cell} from {rows} order by risklist_id")[:, 0]

    start, end = first_labelled_day(tables.predicted.activity, 1, today=today), tables.default_day
    enters, leaves = read(_days("risklist_enters")), read(_days("risklist_leaves"))
    records = {
        name: _whole_record(con, tables, name, rows, event_columns[name], enters, start, end)
        for name, table in tables.events.items()
        if table.activity.arrivals
    }
    watch = np.maximum(enters, (start - EPOCH).days), (end - EPOCH).days
    leaves[leaves > watch[1] + NEVER_DAYS] = np.nan
    endings = [e for e in _endings(tables, records, enters, leaves, *watch) if e[1].any()]
    leaks = {}
    for column in columns:
        values = read(_as_number(column))
        if why := next(_signs(column, values, enters, endings, records), None):
            leaks[column.name] = why
    return leaks


def _signs(
    column: Column,
    values: Floats,
    enters: Floats,
    endings: Sequence[tuple[str, Flags, Ending]],
    records: Mapping[str, WholeRecord],
) -> Iterator[str]:
    for name, record in records.items():
        if column.kind == "date" and hindsight.is_last_day(values, record.last_day):
            yield f"it is the day of the last of the {name}"
        if column.kind == "number":
            for what, totals in record.totals.items():
                # Those who entered before the table begins have more than it shows.
                newer = np.where(record.is_complete, totals, np.nan)
                if hindsight.is_total(values, totals) or hindsight.is_total(values, newer):
                    yield f"it is the {what}"
            if hindsight.counts_from_last_day(values, record.latest):
                yield f"it counts the days since the last of the {name}"
    for what, rows, ending in endings:
        # A date is hidden until it has passed, so it leaks only by being overwritten.
        if column.kind == "date":
            is_whole = not what.endswith(" days")
            if is_whole and hindsight.moves_on_until_the_end((values - enters)[rows], ending):
                yield "it is overwritten as time goes on"
            continue
        if column.kind == "number" and hindsight.grows_until_the_end(values[rows], ending):
            yield f"it grows until someone {what}"
        if hindsight.marks_the_ended(values[rows], column.kind != "number", ending):
            yield f"it shows who later {what}"


def _endings(
    tables: Tables,
    records: Mapping[str, WholeRecord],
    enters: Floats,
    leaves: Floats,
    start: Floats,
    end: int,
) -> Iterator[tuple[str, Flags, Ending]]:
    """What to call each, and the entities that were watched for it."""

    def ending(day: Floats, until: Floats | int, least_share: float = 0) -> tuple[Flags, Ending]:
        rows = (start < until) & ~(day < start)
        ended = np.where(day < until, day, np.nan)
        first, last, at = ((days - enters)[rows] for days in (start, until, ended))
        return rows, Ending(first, last, at, least_share)

    def last_event(name: str) -> Floats:
        # Whoever has no event at all may have lapsed before the table begins.
        return np.nan_to_num(records[name].latest, nan=-np.inf)

    timeline, name, horizon = tables.timeline, tables.predicted.name, tables.study.data.horizon_days
    if timeline.absent:
        day, last, what = last_event(name), end - horizon, f"stops having {name}"
    else:
        day, last, what = records[name].first_day, end, f"has {name}"
    yield what, *ending(day, np.where(leaves <= day + NEAR_DAYS, last, np.fmin(leaves, last)))
    if timeline.after:
        for days in sorted({horizon, *USUAL_DAYS}):
            yield f"{what} within {days} days", *ending(day, np.minimum(enters + days, last))
    elif known := np.isfinite(leaves).sum():
        # Ends that are planned, as a course's is, are no secret.
        if known < len(leaves) and (leaves > end + NEAR_DAYS).sum() < PLANNED_SHARE * known:
            yield "leaves", *ending(leaves, end)
    else:
        # No column says who has left. A table in which people have events most months shows it.
        for other in (n for n in records if not (n == name and timeline.absent)):
            day, last = last_event(other), end - NEAR_DAYS
            is_busy = (day >= last).sum() > ACTIVE_SHARE * np.isfinite(day).sum()
            if is_busy and not tables.events[other].key:
                yield f"stops having {other}", *ending(day, last, QUIET_SHARE)


def _whole_record(
    con: Connection,
    tables: Tables,
    name: str,
    rows: str,
    columns: Sequence[EventColumn],
    enters: Floats,
    start: date,
    end: date,
) -> WholeRecord:
    summed = {"number": "1"} | {f"total {c.name}": c.reading for c in columns if c.kind == "number"}
    spans = {"to date": "true"}
    spans |= {f"in the last {n} days": f"risklist_day >= $end_day::date - {n}" for n in USUAL_DAYS}
    sums = {
        f"{what} of {name} {span}": f"sum(if({is_within}, {cell}, 0))::double"
        for span, is_within in spans.items()
        for what, cell in summed.items()
    }
    query = sql.load(
        "past/timeline/whole_record",
        events=tables.events[name].rows,
        screened=tables.stays.keyed_by(tables.events[name].key, rows),
        sums=aliased({f"total{place}": cell for place, cell in enumerate(sums.values())}),
    )
    # Only the predicted events' first day is used, and finding it is the dearest part.
    first_day = start if name == tables.predicted.name else end
    found = keep_rows(con, "whole_record", query, first_day=first_day, end_day=end)
    first, latest, *totals = fetch_matrix(con, f"from {found}").T
    # A figure may be known from the start if it is of one event, as a first order's amount is, or
    # of events that came before entering, as an order's lines do.
    is_later = (totals[0] > 1) & (latest >= enters)
    last, *totals = (np.where(is_later, days, np.nan) for days in (latest, *totals))
    begins = first_labelled_day(tables.events[name].activity, 1, today=date.today())
    is_complete = enters >= (begins - EPOCH).days
    return WholeRecord(first, last, latest, is_complete, dict(zip(sums, totals, strict=True)))


def _as_number(column: Column) -> str:
    if column.kind == "date":
        return _days(f"({column.reading})::date")
    if column.kind == "category":
        return f"if({column.reading} is null, null, hash({column.reading}) >> 12)::double"
    return f"if(isfinite({column.reading}::double), {column.reading}::double, null)"


def _days(day: str) -> str:
    return f"({day} - date '1970-01-01')::double"
