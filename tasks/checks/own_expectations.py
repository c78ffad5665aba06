"""Reads the user's own expectations, and decides which tables each is about. It reads no rows."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from risklist.errors import SettingsError, suggest
from risklist.settings.study import Settings
from risklist.tasks.checks.gx_calls import Expectation, Family, parsed
from risklist.tasks.checks.mentions import (
    ABOUT_THE_HEADER,
    columns_of,
    condition_columns,
    named_in_text,
    words_in,
)
from risklist.tasks.past.opening import open_past
from risklist.tasks.sources.names import fold

NEEDS_ANOTHER_TABLE = (
    "expect_table_row_count_to_equal_other_table",
    "expect_query_results_to_match_comparison",
)
BUILT = ("history", "population")
Given = tuple[str, Expectation, tuple[str, ...]]  # Where it is written, and the tables it names.


@dataclass(frozen=True)
class TableExpectation:
    expectation: Expectation
    family: Family
    table: str


def find_expectations(study: Settings) -> tuple[TableExpectation, ...]:
    """Refuse, all at once, every unknown type, argument, table and column."""
    suite, parameters = _saved_suite(study)
    if not (given := [*suite, *_inline(study)]):
        return ()
    tables = _headers(study)
    wanted: list[TableExpectation] = []
    mistakes = []
    for where, expectation, on in given:
        try:
            if expectation.type in NEEDS_ANOTHER_TABLE:
                raise SettingsError(
                    f"{expectation.type} needs a second data source, and risklist has one."
                )
            kwargs, family = parsed(expectation, parameters)
            converted = replace(expectation, kwargs=kwargs)
            wanted += [
                TableExpectation(converted, family, table)
                for table in tables_of(study, converted, on, tables)
            ]
        except SettingsError as error:
            mistakes.append(f"{where}: {error}")
    if mistakes:
        raise SettingsError("\n".join(mistakes))
    return tuple(wanted)


def columns_named(wanted: Iterable[TableExpectation]) -> list[str]:
    """Those that history and the population must have, where they are built."""
    about = [placement.expectation for placement in wanted if placement.table in BUILT]
    return [name for e in about for name in (*columns_of(e), *condition_columns(e), *words_in(e))]


def _saved_suite(study: Settings) -> tuple[list[Given], dict[str, Any]]:
    """Its expectations, and the values of their $PARAMETERs."""
    if not (name := study.checks.suite):
        return [], {}
    try:
        suite, given = json.loads(study.locate(name).read_bytes()), list[Given]()
        for number, entry in enumerate(suite["expectations"], start=1):
            kind = entry.get("type") or entry["expectation_type"]
            severity = entry.get("severity", "critical").lower()
            expectation = Expectation(kind, {**entry["kwargs"]}, severity, entry.get("description"))
            on = (entry.get("meta") or {}).get("on", ())
            tables = (on,) if isinstance(on, str) else tuple(on)
            given.append((f"{name}, expectation {number}", expectation, tables))
        return given, {**(suite.get("suite_parameters") or {})}
    except OSError as error:
        raise SettingsError(
            f"checks.suite: cannot read {error.filename}: {error.strerror}."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SettingsError(
            f"checks.suite: {name} is not a suite as Great Expectations saves one: JSON with a "
            "list of expectations, each with its type and kwargs."
        ) from None


def _inline(study: Settings) -> Iterator[Given]:
    for number, inline in enumerate(study.checks.expect, start=1):
        kwargs = dict(inline.model_extra or {})
        # The class's name is as well known as the type's.
        kind = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", inline.type).lower()
        expectation = Expectation(kind, kwargs, inline.severity, kwargs.pop("description", None))
        yield f"checks.expect[{number}]", expectation, inline.on


def _headers(study: Settings) -> dict[str, Collection[str] | None]:
    """Each table's columns; None if they cannot be known yet, as before the population exists."""
    finders = open_past(study).finders(*BUILT)
    headers: dict[str, Collection[str] | None] = {
        name: None for name in BUILT if name not in finders
    }
    for table, find in finders.items():
        try:
            headers[table] = find().types
        except SettingsError:  # The flow that needs this table says so.
            if table != "population" or study.data.population:
                headers[table] = None
    return headers


def tables_of(
    study: Settings,
    expectation: Expectation,
    on: tuple[str, ...],
    headers: Mapping[str, Collection[str] | None],
) -> list[str]:
    columns = [*columns_of(expectation), *condition_columns(expectation)]
    known = [name for header in headers.values() for name in header or ()]

    def having_those_in_text(tables: list[str]) -> list[str]:
        """A word in a query need not be a column, so it only narrows the choice."""
        named = named_in_text(expectation, known)
        return [t for t in tables if not (headers[t] and _not_among(named, headers[t]))] or tables

    def lacking(table: str) -> list[str]:
        if study.timeline and table in BUILT:
            made = tuple(f"{fold(name)}_" for name in study.events)
            kept = [study.data.id or "", study.label, *(headers.get("entities") or ())]
            return [c for c in _not_among(columns, kept) if not fold(c).startswith(made)]
        return _not_among(columns, headers[table]) if headers[table] else []

    for table in on:
        if table not in headers:
            raise SettingsError(f"on is {table!r}, which is no table. {suggest(table, headers)}")
        if (absent := lacking(table)) and expectation.type != "expect_column_to_exist":
            hint = suggest(absent[0], headers[table] or ()) if headers[table] else ""
            raise SettingsError(f"{table} has no column {absent[0]}. {hint}")
    if on:
        return list(dict.fromkeys(on))
    if not columns:
        wanted = expectation.kwargs.get(ABOUT_THE_HEADER.get(expectation.type, ""))
        alike = [
            table
            for table, header in headers.items()
            if wanted and set(header or ()) == set(wanted)
        ]
        whole = ["population"] if study.timeline else [table for table in BUILT if table in headers]
        return alike or having_those_in_text(whole)
    found = [table for table in headers if not lacking(table)]
    if study.timeline:
        # History and the population are made from the other tables, and hold only some rows.
        found = [table for table in found if table not in BUILT] or found
    if not found:
        if absent := _not_among(columns, known):
            raise SettingsError(f"No table has the column {absent[0]}. {suggest(absent[0], known)}")
        raise SettingsError(f"No one table has all of {', '.join(columns)}.")
    return having_those_in_text(found)


def _not_among(columns: list[str], names: Collection[str] | None) -> list[str]:
    known = {fold(name) for name in names or ()}
    return [column for column in columns if fold(column) not in known]
