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

SCREENED_ENTITIES = 100_000
EPOCH = date(1970, 1, 1)
# Leaving this near the event is part of it.
NEAR_DAYS = 31


@dataclass(frozen=True)
class WholeRecord:
    """What one event table holds on each entity. NaN where it holds nothing."""

    first_day: Floats  # Of those that came while the entity was watched.
    last_day: Floats  # Where there are several events: the last of one is its first too.
    latest: Floats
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
    highest = min(2**64 * SCREENED_ENTITIES // max(source.row_count, 1), 2**64 - 1)
    query = sql.load("past/timeline/screened", stays=tables.stays.rows)
    rows = keep_rows(con, "screened", query, highest=highest)

    def read(cell: str) -> Floats:
        return fetch_matrix(con, f"select {cell} from {rows} order by risklist_id")[:, 0]

    start, end = first_labelled_day(tables.predicted.activity, 1, today=today), tables.default_day
    records = {
        name: _whole_record(con, tables, name, rows, event_columns[name], start, end)
        for name in tables.events
    }
    enters, leaves = read(_days("risklist_enters")), read(_days("risklist_leaves"))
    watch = np.maximum(enters, (start - EPOCH).days), (end - EPOCH).days
    endings = dict(_endings(tables, records, enters, leaves, *watch))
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
    endings: Mapping[str, tuple[Flags, Ending]],
    records: Mapping[str, WholeRecord],
) -> Iterator[str]:
    for name, record in records.items():
        if column.kind == "date" and hindsight.is_last_day(values, record.last_day):
            yield f"it is the day of the last of the {name}"
        if column.kind == "number":
            for what, totals in record.totals.items():
                if hindsight.is_total(values, totals):
                    yield f"it is the {what} to date"
            if hindsight.counts_from_last_day(values, record.latest):
                yield f"it counts the days since the last of the {name}"
    for what, (rows, ending) in endings.items():
        # A date is hidden until it has passed, so it leaks only by being overwritten.
        if column.kind == "date":
            if hindsight.moves_on_until_the_end((values - enters)[rows], ending):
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
) -> Iterator[tuple[str, tuple[Flags, Ending]]]:
    """By what to call each, with the entities that were watched for it."""

    def ending(day: Floats, until: Floats) -> tuple[Flags, Ending]:
        rows = (start < until) & ~(day < start)
        ended = np.where(day < until, day, np.nan)
        return rows, Ending(*((days - enters)[rows] for days in (start, until, ended)))

    name = tables.predicted.name
    if tables.timeline.absent:
        day = records[name].latest
        last = end - tables.study.data.horizon_days
        # Whoever has no event at all may have lapsed before the table begins.
        day, what = np.nan_to_num(day, nan=-np.inf), f"stops having {name}"
    else:
        day, last, what = records[name].first_day, end, f"has {name}"
    yield what, ending(day, np.where(leaves <= day + NEAR_DAYS, last, np.fmin(leaves, last)))
    if tables.timeline.after:
        soon = enters + tables.study.data.horizon_days
        yield f"{what} within the horizon", ending(day, np.minimum(soon, last))
    # Ends that are planned, as a course's is, are no secret.
    if np.isnan(leaves).any() and not (leaves > end + NEAR_DAYS).any():
        yield "leaves", ending(leaves, np.full(len(leaves), float(end)))


def _whole_record(
    con: Connection,
    tables: Tables,
    name: str,
    rows: str,
    columns: Sequence[EventColumn],
    start: date,
    end: date,
) -> WholeRecord:
    sums = {f"number of {name}": "count(*)::double"}
    sums |= {
        f"total {c.name} of {name}": f"sum({c.reading})" for c in columns if c.kind == "number"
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
    # A figure of one event alone may be known from the start, as a first order's amount is.
    last, *totals = (np.where(totals[0] > 1, days, np.nan) for days in (latest, *totals))
    return WholeRecord(first, last, latest, dict(zip(sums, totals, strict=True)))


def _as_number(column: Column) -> str:
    if column.kind == "date":
        return _days(f"({column.reading})::date")
    if column.kind == "category":
        return f"if({column.reading} is null, null, hash({column.reading}) >> 12)::double"
    return f"if(isfinite({column.reading}::double), {column.reading}::double, null)"


def _days(day: str) -> str:
    return f"({day} - date '1970-01-01')::double"
