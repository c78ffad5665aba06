"""Rows that are events too, as stays are. A row's later facts must not leak through its event."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

from risklist.tasks.db import Connection, fetch_value
from risklist.tasks.past.timeline.timeline_tables import Tables
from risklist.tasks.sources.conditions import columns_in
from risklist.tasks.sources.source import kinds_of
from risklist.tasks.sources.types.columns import Column, read_columns


def columns_of_own_events(
    con: Connection, tables: Tables, as_of: date, screened: Collection[str]
) -> list[Column]:
    """The rows' columns that reach a model through their events, and need screening for that."""
    own = [table for table in tables.events.values() if table.is_of_rows]
    if not own or not (source := tables.stays.entered_by(as_of)):
        return []
    chosen_by = {column for table in own for column in _in_condition(tables, table.name)}
    given = {source.location.find(column) for table in own for column in table.columns}
    names = [n for n in tables.stays.columns if n in chosen_by or n in given - {*screened}]
    columns = read_columns(
        con, source, kinds_of(source.location, names, tables.study.data.categorical)
    )
    # A condition sees that a date is filled before that date has come.
    return [
        replace(c, kind="boolean", reading=f"({c.reading} is not null)") if c.kind == "date" else c
        for c in columns.values()
        if c.kind != "date" or c.name in chosen_by
    ]


def later_condition(con: Connection, tables: Tables, name: str, leaks: Collection[str]) -> str:
    """A leak that chooses a table's events, unless they are dated by when it was filled in."""
    table = tables.events[name]
    used = [column for column in _in_condition(tables, name) if column in leaks] if leaks else []
    if not (table.is_of_rows and used):
        return ""
    is_later = "(risklist_known_on > risklist_settled_on)::integer"
    return "" if fetch_value(con, f"select avg({is_later}) > 0.5 from {table.rows}") else used[0]


def _in_condition(tables: Tables, name: str) -> list[str]:
    where, source = tables.study.events[name].where, tables.stays.source
    return [*filter(None, map(source.location.find, columns_in(where)))] if where and source else []
