"""Who is at risk on each day and what their label is. No feature is computed here."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from risklist import sql
from risklist.tasks.db import connect, define_view, fetch_all, parquet, write_parquet
from risklist.tasks.past.timeline.calendar import (
    first_labelled_day,
    labels_known_before,
    observation_days,
)
from risklist.tasks.past.timeline.shards import shard_ranges
from risklist.tasks.past.timeline.timeline_tables import Tables


@dataclass(frozen=True)
class Headcount:
    """The stays, as of a day."""

    stays: int
    without_id: int
    never_entered: int
    entered: int
    at_risk: int
    first_day: date | None


@dataclass(frozen=True)
class DayCount:
    day: date
    people: int
    cases: int | None  # None while the labels are unknown.


@dataclass(frozen=True)
class Wanted:
    """A file of entities and days that need features."""

    file: Path
    row_count: int


def count_heads(tables: Tables, as_of: date) -> Headcount:
    with connect(tables.workspace) as con:
        tables.define_views(con)
        return Headcount(**fetch_all(con, sql.load("past/timeline/headcount"), as_of=as_of)[0])


def complete_before(tables: Tables, as_of: date) -> date:
    """The day before which the predicted events have had time to become known."""
    return labels_known_before(tables.predicted.activity, as_of, today=date.today())


def last_labelled_day(tables: Tables, as_of: date) -> date:
    return complete_before(tables, as_of) - timedelta(days=tables.study.data.horizon_days)


def history_days(tables: Tables, as_of: date) -> list[date]:
    """The days before `as_of` on which history is observed."""
    known, first_entry = (
        tables.predicted.activity.before(as_of),
        count_heads(tables, as_of).first_day,
    )
    if not known.arrivals or not first_entry:
        return []
    start = tables.timeline.history_from or first_labelled_day(
        known, tables.study.data.horizon_days
    )
    return observation_days(
        max(start, first_entry), as_of - timedelta(days=1), tables.timeline.every
    )


def count_days(tables: Tables, days: Sequence[date], as_of: date) -> list[DayCount]:
    """The people and cases of each day that has anyone at risk."""
    if not days:
        return []
    people: Counter[date] = Counter()
    cases: Counter[date] = Counter()
    query = sql.load("past/timeline/label_counts", labelled=sql.load("past/timeline/labelled"))
    with connect(tables.workspace) as con:
        tables.define_views(con)
        for values in _labelling(tables, days, as_of):
            for row in fetch_all(con, query, **values):
                people[row["as_of"]] += row["people"]
                cases[row["as_of"]] += row["cases"]
    last = last_labelled_day(tables, as_of)
    return [
        DayCount(day, people[day], cases[day] if day <= last else None) for day in sorted(people)
    ]


def draw_days(
    tables: Tables, counts: Sequence[DayCount], as_of: date, *, cases: int, controls: int
) -> Wanted:
    """A simple random sample of each label's entities and days, of exactly these sizes."""
    labelled = [count for count in counts if count.cases is not None]
    all_cases = sum(count.cases or 0 for count in labelled)
    all_controls = sum(count.people for count in labelled) - all_cases
    limits = {
        "case_limit": _limit(cases, all_cases),
        "control_limit": _limit(controls, all_controls),
    }
    query = sql.load("past/timeline/draw", labelled=sql.load("past/timeline/labelled"))
    file, parts = tables.new_file("sample"), []
    with connect(tables.workspace) as con:
        tables.define_views(con)
        for values in _labelling(tables, [count.day for count in labelled], as_of):
            parts.append(tables.new_file("drawn"))
            write_parquet(con, query, parts[-1], seed=tables.study.seed, **limits, **values)
        define_view(con, "drawn", parquet(*parts))
        query = sql.load("past/timeline/lowest_draws")
        write_parquet(con, query, file, cases=cases, controls=controls)
    for part in parts:
        part.unlink()
    return Wanted(file, cases + controls)


def at_risk_on(tables: Tables, day: date) -> Wanted:
    file = tables.new_file("at-risk")
    with connect(tables.workspace) as con:
        tables.define_views(con)
        write_parquet(con, sql.load("past/timeline/at_risk"), file, as_of=day)
    return Wanted(file, count_heads(tables, day).at_risk)


def write_had_event(tables: Tables, *, first_day: date, horizon_days: int, as_of: date) -> Path:
    """The ids that have a predicted event within a horizon, by what is known on `as_of`."""
    file = tables.new_file("had-event")
    with connect(tables.workspace) as con:
        tables.define_views(con)
        query = sql.load("past/timeline/had_event")
        write_parquet(con, query, file, first_day=first_day, horizon_days=horizon_days, as_of=as_of)
    return file


def is_case_from(tables: Tables, day: date, as_of: date, entity_id: str) -> str:
    """SQL for the label that an id has for the horizon from `day`."""
    horizon_days = tables.study.data.horizon_days
    file = write_had_event(tables, first_day=day, horizon_days=horizon_days, as_of=as_of)
    among = "not in" if tables.timeline.absent else "in"
    return f"({entity_id} {among} (from {parquet(file)}))"


def _labelling(tables: Tables, days: Sequence[date], as_of: date) -> list[dict[str, object]]:
    """The values of labelled.sql, for each range of shards."""
    rows = count_heads(tables, as_of).entered * len(days) + tables.predicted.activity.events
    values = {
        "days": list(days),
        "horizon_days": tables.study.data.horizon_days,
        "absent": tables.timeline.absent,
        "known_before": as_of,
    }
    return [values | shards for shards in shard_ranges(narrow_rows=rows)]


def _limit(wanted: int, available: int) -> int:
    """A draw that enough rows lie under, but for a chance of eight standard deviations."""
    return min(2**64 - 1, int(2**64 * (wanted + 8 * math.sqrt(wanted) + 64) / max(available, 1)))
