"""Reads an event table once: its rows with an id and a time, in the order of shards."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Self

from risklist import sql
from risklist.errors import SettingsError
from risklist.settings.study import Settings
from risklist.tasks.db import (
    Connection,
    Workspace,
    aliased,
    connect,
    fetch_all,
    parquet,
    select_from,
    write_parquet,
    write_plain_parquet,
)
from risklist.tasks.past.timeline.calendar import Activity, Arrival
from risklist.tasks.past.timeline.shards import shard_of
from risklist.tasks.sources.conditions import trying_condition, typed_mentions
from risklist.tasks.sources.identity.repeated_rows import Repeats, find_repeats
from risklist.tasks.sources.locations import Location, locate
from risklist.tasks.sources.source import Source, open_source
from risklist.tasks.sources.types.columns import read_columns
from risklist.tasks.sources.types.shapes import stored_kind
from risklist.tasks.sources.types.usefulness import SURE_ID_NAME, Useless


@dataclass(frozen=True)
class EventTable:
    name: str
    source: Source
    file: Path
    columns: tuple[str, ...]  # Those that may give features, as the source spells them.
    categorical: frozenset[str]
    left_out: dict[str, str]  # Each other column with its reason, unless it was ignored.
    activity: Activity
    is_loaded_late: bool  # Whether events of one day can become known on several.
    row_count: int
    without_id: int
    without_time: int
    first_without_known: date | None
    key: str | None  # The entities' column that the events belong to, if not their id.
    is_of_rows: bool  # Whether it has timeline.after, as the entities' own table does.
    repeats: Repeats | None  # Rows that were loaded twice. They are not among its rows.
    is_settled: bool = False  # Whether each row counts as known only once that day is over.

    @property
    def rows(self) -> str:
        """A relation of the events, with risklist_shard, _id, _time, _day and _known_on."""
        named = {name: f"c{place}" for place, name in enumerate(self.columns)}
        selected = ", ".join(["columns('^risklist_')", *filter(None, [aliased(named)])])
        rows = f"(select {selected} from {parquet(self.file)})"
        if not self.is_settled:
            return rows
        known_on = "greatest(risklist_known_on, coalesce(risklist_settled_on, 'infinity'))"
        return f"(select * replace ({known_on} as risklist_known_on) from {rows})"

    @property
    def details(self) -> Self:
        """The table as its columns become known: a stay is seen on admission, and its cost and
        outcome on discharge."""
        return replace(self, is_settled=True, is_loaded_late=True) if self.is_of_rows else self

    def find(self, column: str | None) -> str | None:
        found = self.source.location.find(column) if column else None
        return found if found in self.columns else None

    def known_before(self, day: date) -> Source:
        """Types are decided on these rows alone, so that a later row cannot change them."""
        known = f"risklist_known_on < {sql.literal(str(day))}::date"
        return replace(self.source, relation=f"(from {self.rows} where {known})")


def find_events(study: Settings, name: str) -> Location:
    events = study.events[name]
    id_key = f"events.{name}.{'id' if events.id else 'of'}" if events.id or events.of else "data.id"
    id_name = events.id or events.of or str(study.data.id)
    options = study.read.overridden_by(events.read)
    location = locate(Workspace.of(study), events.source, options, [id_name, events.time])
    if not events.id and not location.find(id_name):
        raise SettingsError(
            f"{location.title} has no column {id_name!r} ({id_key}). If it has another name "
            f"there, set events.{name}.id; if the events belong to another of the entities' "
            f"columns, set events.{name}.of. Its columns are: "
            f"{', '.join(list(location.types)[:12])}."
        )
    location.require(id_name, id_key)
    named = {"time": [events.time], "known": [events.known] if events.known else []}
    for key, columns in (named | {"ignore": [*events.ignore]}).items():
        for column in columns:
            location.require(column, f"events.{name}.{key}")
    return location


def read_events(study: Settings, workspace: Workspace, name: str, folder: Path) -> EventTable:
    events, location = study.events[name], find_events(study, name)
    named = events.id or events.of or study.data.id, events.time, events.known
    id_name, time, known = (column and location.find(column) for column in named)
    after = location.find(study.timeline.after or "") if study.timeline else None
    source = open_source(workspace, location, id_name=id_name)
    categorical = frozenset(filter(None, map(location.find, study.data.categorical)))
    keys = (str(study.data.id), *(table.of or "" for table in study.events.values()))
    unused = {id_name, time, known, after}
    unused |= {*map(location.find, keys)} - categorical
    unused |= {*map(location.find, (*events.ignore, *study.data.ignore))}
    others = [column for column in location.types if column not in unused]
    reasons = {c: _reason_not_to_read(location, c) for c in others if c not in categorical}
    left_out = {column: reason for column, reason in reasons.items() if reason}
    columns = tuple(column for column in others if column not in left_out)
    file = folder / f"events-{list(study.events).index(name)}.parquet"
    with connect(source.workspace) as con:
        rest = [column for column in location.types if column not in (id_name, time, known, after)]
        repeats = find_repeats(con, source, rest, file.with_suffix(".repeats"))
    chosen = repeats.dropped_from(source) if repeats else source
    if events.where:
        needed = [*dict.fromkeys(filter(None, (id_name, time, known, after))), *columns]
        codes, to = [*categorical, str(id_name)], file.with_suffix(".chosen")
        chosen = _rows_where(workspace, chosen, events.where, name, needed, codes, to)
    with connect(source.workspace) as con:
        own = {"risklist_id": source.entity_id, "risklist_time": _date(con, chosen, str(time))}
        own["risklist_known"] = _date(con, chosen, known) if known else own["risklist_time"]
        if after:
            own["risklist_settled_on"] = f"{_date(con, chosen, after)}::date"
        stored = {f"c{place}": sql.name(column) for place, column in enumerate(columns)}
        rows = select_from(chosen.relation, **own, **stored)
        slots = {"shard": shard_of("risklist_id"), "delay_days": str(events.delay_days or 0)}
        write_plain_parquet(con, sql.load("past/timeline/events", rows=rows, **slots), file)
        activity = read_activity(con, parquet(file))
        # If every row was written, none lacks an id or a time, and they need not be read again.
        if not known and activity.events == source.row_count:
            rows = select_from(parquet(file), **dict.fromkeys(own, "risklist_day"))
        (unusable,) = fetch_all(con, sql.load("past/timeline/unusable_events", rows=rows))
    source.require_unchanged()
    file.with_suffix(".chosen").unlink(missing_ok=True)
    return EventTable(
        name,
        source,
        file,
        columns,
        categorical,
        left_out,
        activity,
        bool(known),
        **unusable,
        key=study.key_of(name),
        is_of_rows=bool(after),
        repeats=repeats,
    )


def read_activity(con: Connection, events: str) -> Activity:
    arrivals = fetch_all(con, sql.load("past/timeline/activity", events=events))
    return Activity(Arrival(**arrival) for arrival in arrivals)


def _rows_where(
    workspace: Workspace,
    source: Source,
    condition: str,
    name: str,
    needed: list[str],
    codes: list[str],
    to: Path,
) -> Source:
    places = {column: f"c{place}" for place, column in enumerate(needed)}
    query = sql.load(
        "past/timeline/chosen_rows",
        typed=aliased(typed_mentions(source, condition, codes)) or "null",
        stored=", ".join(f"{place} := {sql.name(column)}" for column, place in places.items()),
        source=source.relation,
        condition=condition,
    )
    # The database is attached, so that a condition can look into other tables.
    with (
        connect(workspace) as con,
        trying_condition(con, source, condition, f"events.{name}.where"),
    ):
        write_parquet(con, query, to)
    return replace(source, relation=f"(select {aliased(places)} from {parquet(to)})")


def _reason_not_to_read(location: Location, column: str) -> str | None:
    if not stored_kind(location.types[column]):
        return f"the type {location.types[column][:40]} cannot be a feature"
    if SURE_ID_NAME.search(column) or column.casefold().startswith("risklist_"):
        return Useless.ID
    return None


def _date(con: Connection, source: Source, column: str) -> str:
    return read_columns(con, source, {column: "date"})[column].reading
