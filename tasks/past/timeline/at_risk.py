"""Who is at risk on each day and what their label is. No feature is computed here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Self

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, connect, fetch_all, fetch_value, parquet
from risklist.tasks.past.drawing import draw_of, draw_rows
from risklist.tasks.past.labels import Labels
from risklist.tasks.past.timeline.calendar import (
    first_labelled_day,
    labels_known_before,
    observation_days,
)
from risklist.tasks.past.timeline.shards import events_of, shard_ranges
from risklist.tasks.past.timeline.timeline_tables import Tables


@dataclass(frozen=True)
class Headcount:
    """The stays, as of a day."""

    stays: int
    without_id: int
    never_entered: int
    entered: int
    backwards: int  # Those that end before they begin.
    days_at_risk: int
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

    @classmethod
    def of(cls, con: Connection, file: Path) -> Self:
        return cls(file, fetch_value(con, f"select count(*) from {parquet(file)}"))


def count_heads(tables: Tables, as_of: date) -> Headcount:
    query = sql.load("past/timeline/headcount", stays=tables.stays.rows)
    with connect(tables.workspace) as con:
        return Headcount(**fetch_all(con, query, as_of=as_of)[0])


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
        known, tables.study.data.horizon_days, today=date.today()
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
    with connect(tables.workspace) as con:
        for slots in _label_slots(tables, days, as_of):
            for row in fetch_all(con, sql.load("past/timeline/label_counts", **slots)):
                people[row["as_of"]] += row["people"]
                cases[row["as_of"]] += row["cases"]
    last = last_labelled_day(tables, as_of)
    return [
        DayCount(day, people[day], cases[day] if day <= last else None) for day in sorted(people)
    ]


def total_labels(study: Settings, counts: Sequence[DayCount]) -> Labels:
    cases = sum(count.cases or 0 for count in counts)
    unknown = sum(count.people for count in counts if count.cases is None)
    controls = sum(count.people for count in counts) - cases - unknown
    found = {label: rows for label, rows in (("false", controls), ("true", cases)) if rows}
    return Labels(found, "true", True, cases, controls, unknown, sql.name(study.label))


def draw_days(tables: Tables, counts: Sequence[DayCount], as_of: date) -> Wanted:
    """The case/control sample of entities and days."""
    study, file = tables.study, tables.new_file("sample")
    labels, days = total_labels(study, counts), [c.day for c in counts if c.cases is not None]
    draw = draw_of(study.seed, "risklist_digest", "observed_at")
    parts = [
        sql.load("past/timeline/labelled", draw=draw, **slots)
        for slots in _label_slots(tables, days, as_of)
    ]
    with connect(tables.workspace) as con:
        draw_rows(con, study.sample, labels, parts, file, columns=1)
    return Wanted(file, sum(study.sample.sizes(cases=labels.cases, controls=labels.controls)))


def at_risk_on(tables: Tables, day: date, *, labelled: bool) -> Wanted:
    """If `labelled`, without those who lack the key that the predicted events belong to."""
    query = sql.load("past/timeline/at_risk", spells=tables.stays.spells)
    file = tables.write(query, as_of=day, labelled=labelled)
    with connect(tables.workspace) as con:
        return Wanted.of(con, file)


def _label_slots(tables: Tables, days: Sequence[date], as_of: date) -> Iterator[dict[str, str]]:
    """For each range of shards, what the queries of labels take."""
    heads, predicted, spells = count_heads(tables, as_of), tables.predicted, tables.stays.spells
    horizon_days, listed = tables.study.data.horizon_days, sql.literal(map(str, days))
    # Only the days that have an event ahead are held in memory, and an event lies ahead of several.
    rows = min(heads.entered * len(days), heads.days_at_risk)
    if not predicted.key:
        ahead = sum((day - days[0]).days < horizon_days for day in days)
        rows = min(rows, heads.stays + predicted.activity.events * ahead)
    for part in shard_ranges(narrow_rows=rows + predicted.activity.events):
        # Without a key, an entity's label is not known.
        among = f"risklist_shard between {part['low']} and {part['high']}"
        stays = f"(from {spells} where {among} and risklist_key is not null)"
        with_event = sql.load(
            "past/timeline/with_event",
            stays=stays,
            days=listed,
            predicted=events_of(spells, predicted.rows, part, is_keyed=bool(predicted.key)),
            horizon_days=str(horizon_days),
            known_before=sql.literal(str(as_of)),
        )
        absent = str(tables.timeline.absent)
        yield {"stays": stays, "days": listed, "with_event": with_event, "absent": absent}
