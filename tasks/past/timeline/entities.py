"""Reads the entities, and works out from when to when each is at risk."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.errors import SettingsError
from risklist.settings.study import Settings
from risklist.settings.timeline import Timeline
from risklist.tasks.db import (
    Workspace,
    aliased,
    connect,
    parquet,
    select_from,
    write_parquet,
)
from risklist.tasks.past.timeline.calendar import Activity
from risklist.tasks.past.timeline.event_tables import EventTable, read_activity
from risklist.tasks.past.timeline.shards import events_of, shard_of, shard_ranges
from risklist.tasks.sources.locations import Location, locate
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source, open_source
from risklist.tasks.sources.study_sources import require_columns
from risklist.tasks.sources.types.columns import read_columns

NO_EVENTS = Activity(())


@dataclass(frozen=True)
class Stays:
    """An entity that leaves and comes back has a row, and so a stay, for each time."""

    source: Source | None  # None if the entities are just the ids in the events.
    files: tuple[Path, ...]
    columns: tuple[str, ...]  # All but the id.
    enters: str | None
    leaves: str | None
    days: Activity = NO_EVENTS  # With timeline.after, the rows' own days.
    spell_files: tuple[Path, ...] = ()

    @property
    def spells(self) -> str:
        """A relation of the times at risk: the stays, less what timeline.active_days takes out."""
        return parquet(*self.spell_files or self.files)

    @property
    def rows(self) -> str:
        """A relation of the stays, with risklist_shard, _id, _digest, _enters and _until.

        risklist_key is the column that the predicted events belong to.
        """
        named = {name: f"c{place}" for place, name in enumerate(self.columns)}
        selected = ", ".join(["columns('^risklist_')", *filter(None, [aliased(named)])])
        return f"(select {selected} from {parquet(*self.files)})"

    def key(self, name: str | None) -> str:
        """SQL for a column that events belong to, by default the id."""
        return self.source.as_id(name, "of") if self.source and name else "risklist_id"

    def keyed_by(self, name: str | None, rows: str | None = None) -> str:
        """A relation of the stays, or of some of their `rows`, with a column as risklist_key."""
        kept = {column: column for column in ("risklist_id", "risklist_enters", "risklist_until")}
        return select_from(rows or self.rows, risklist_key=self.key(name), **kept)

    def entered_by(self, day: date) -> Source | None:
        """Types are decided on these rows alone, so that a later row cannot change them."""
        entered = f"risklist_enters <= {sql.literal(str(day))}::date"
        return self.source and replace(self.source, relation=f"(from {self.rows} where {entered})")


def find_entities(study: Settings, timeline: Timeline) -> Location:
    id_name, options = str(study.data.id), study.read.overridden_by(timeline.read)
    location = locate(Workspace.of(study), str(timeline.entities), options, [id_name])
    location.require(id_name, "data.id")
    named = {"timeline.enters": [timeline.enters], "timeline.leaves": [timeline.leaves]}
    named |= {"timeline.after": [timeline.after], "timeline.fixed": [*timeline.fixed]}
    require_columns(location, named | {f"events.{n}.of": [e.of] for n, e in study.events.items()})
    learnt_from = map(location.find, [*(study.data.features or ()), *study.model.ranked_by])
    if timeline.leaves and location.find(timeline.leaves) in learnt_from:
        raise SettingsError(
            f"{timeline.leaves} is timeline.leaves, which is often known only afterwards, so "
            "nothing may learn from it. Take it out of data.features and rank_by."
        )
    return location


def read_stays(
    study: Settings,
    timeline: Timeline,
    workspace: Workspace,
    events: dict[str, EventTable],
    folder: Path,
) -> Stays:
    location = find_entities(study, timeline) if timeline.entities else None
    stays = Stays(None, (), (), None, None)
    entities = folder / "entities.parquet"
    if location:
        source = open_source(workspace, location, id_name=location.find(str(study.data.id)))
        stays = _read_entities(timeline, source, events[timeline.predict].key, entities)
    entity_rows = stays.source.row_count if stays.source else 0
    event_rows = sum(table.activity.events for table in events.values())
    # Sorting a row with all of an entity's columns takes far more memory than grouping an event.
    ranges = shard_ranges(narrow_rows=event_rows + entity_rows * (1 + len(stays.columns) // 4))
    files = tuple(folder / f"stays-{part}.parquet" for part in range(len(ranges)))
    all_events, spells = _all_events(events, timeline.predict), []
    active_days, is_keyed = (
        timeline.days_active(study.data.horizon_days),
        bool(events[timeline.predict].key),
    )
    rules = {
        "once": timeline.once,
        "enters_with_events": not (timeline.enters or timeline.after),
        "stay_days": timeline.stay_days if timeline.after else None,
    }
    with connect(workspace.without_database()) as con:
        for file, shards in zip(files, ranges, strict=True):
            if not location:
                query = sql.load("past/timeline/event_ids", all_events=all_events)
                write_parquet(con, query, entities, **shards)
            theirs = events_of(parquet(entities), all_events, shards, is_keyed=is_keyed)
            query = sql.load("past/timeline/stays", entities=parquet(entities), events=theirs)
            write_parquet(con, query, file, **shards, **rules)
            if active_days:
                query = sql.load("past/timeline/spells", stays=parquet(file), events=theirs)
                spells.append(file.with_suffix(".spells"))
                write_parquet(
                    con, query, spells[-1], active_days=active_days, absent=timeline.absent
                )
    entities.unlink()
    return replace(stays, files=files, spell_files=tuple(spells))


def _read_entities(timeline: Timeline, source: Source, key: str | None, file: Path) -> Stays:
    location, named = source.location, (timeline.after or timeline.enters, timeline.leaves)
    enters, leaves = (name and location.find(name) for name in named)
    columns = tuple(column for column in location.types if column != source.id_name)
    with connect(source.workspace) as con:
        dates = read_columns(con, source, {name: "date" for name in (enters, leaves) if name})
        start, end = (dates[n].reading if n else "null::timestamp" for n in (enters, leaves))
        selected = {
            "risklist_id": source.entity_id,
            "risklist_key": source.as_id(key, "of") if key else source.entity_id,
            "risklist_enters": f"{start}::date + 1" if timeline.after else _first_whole_day(start),
            "risklist_leaves": _first_whole_day(end),
            "risklist_is_backwards": f"{end}::date < {start}::date",
        } | {f"c{place}": sql.name(column) for place, column in enumerate(columns)}
        rows = select_from(source.relation, **selected)
        query = sql.load("past/timeline/entities", rows=rows, shard=shard_of("risklist_id"))
        write_parquet(con, query, file)
        days = NO_EVENTS
        if timeline.after:
            own = dict.fromkeys(("risklist_day", "risklist_known_on"), "risklist_enters - 1")
            days = read_activity(con, select_from(parquet(file), **own))
    source.require_unchanged()
    return Stays(source, (), columns, enters, leaves, days)


def _first_whole_day(time: str) -> str:
    """A day starts with what held at its midnight, so a change at 17:00 counts from the next."""
    return f"(({time} - interval 1 microsecond)::date + 1)"


def _all_events(events: dict[str, EventTable], predict: str) -> str:
    """Those that belong to the same key as the predicted ones."""
    selects = [
        f"select risklist_shard, risklist_id, risklist_day, risklist_known_on, "
        f"{name == predict} as is_predicted from {parquet(table.file)}"
        for name, table in events.items()
        if fold(table.key or "") == fold(events[predict].key or "")
    ]
    return f"({' union all '.join(selects)})"
