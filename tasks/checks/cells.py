"""Reads a table's columns for Great Expectations, which sees them as they are stored.

A text file stores no types, so its column is read as what it is compared with, or else as what it
holds. So is any column that could not otherwise be measured, such as SQLite's text with dates.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from risklist import sql
from risklist.errors import SettingsError
from risklist.models.data.features import Kind
from risklist.tasks.checks.gx_calls import Expectation
from risklist.tasks.checks.mentions import (
    columns_of,
    condition_columns,
    condition_values,
    named_in_text,
    values_for,
)
from risklist.tasks.db import Connection, aliased, fetch_all, fetch_value, select_from
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.types.columns import Column, infer_kind, read_columns
from risklist.tasks.sources.types.shapes import INTEGER, MARKS, as_text, stored_kind, take_census
from risklist.tasks.sources.untrimmed import untrimmed, with_untrimmed

ABOUT_TEXT = re.compile("regex|like_pattern|length|strftime|parseable|json")
ABOUT_NUMBERS = re.compile("_(mean|median|stdev|sum|z_scores|quantile|outliers)(_|$)")
ABOUT_EQUAL_CELLS = re.compile("values_to_be_equal|within_record")
ABOUT_A_RANGE = re.compile("column_(values|min|max)_to_be_between")
KINDS: dict[type, Kind] = {str: "category", int: "number", float: "number"}
KINDS |= {date: "date", datetime: "date"}
DATE_FORMS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S+00:00")


@dataclass
class Cells:
    con: Connection
    source: Source
    codes: Collection[str]  # Columns that are text, whatever they look like.
    _read: dict[tuple[str, Kind | None], Column] = field(default_factory=dict)

    def selected(self, expectation: Expectation) -> dict[str, str]:
        """SQL for each column that it judges, under the name that it uses."""
        kind, columns, location = expectation.type, columns_of(expectation), self.source.location
        if "unexpected_rows_query" in expectation.kwargs:
            # A star takes in those that it does not name.
            named = {name: self._cell(name) for name in named_in_text(expectation, location.types)}
            return {name: named.get(name) or sql.name(name) for name in location.types}
        if ABOUT_NUMBERS.search(kind) or ABOUT_A_RANGE.search(kind):
            return {name: self._measured(name, expectation) for name in columns}
        if ABOUT_TEXT.search(kind):
            return {name: self._text(self._name(name)) for name in columns}
        if ABOUT_EQUAL_CELLS.search(kind) and any(map(self._is_code, columns)):
            return {name: self._cell(name, [""]) for name in columns}
        if "type" in kind and not self._is_untyped(name := self._name(columns[0])):
            return {columns[0]: sql.name(name)}
        return {name: self._cell(name, values_for(expectation, name)) for name in columns}

    def conditioning(self, expectation: Expectation) -> dict[str, str]:
        """SQL for each column of its row_condition."""
        in_text = named_in_text(expectation, self.source.location.types)
        names = [*in_text, *condition_columns(expectation)]
        return {name: self._cell(name, condition_values(expectation, name)) for name in names}

    def relation(self, selected: dict[str, str]) -> str:
        cells = aliased(selected) or "true as risklist_row"
        rows = self._untrimmed if "risklist_untrimmed" in cells else self.source.relation
        return f"(select {cells} from {rows})"

    @cached_property
    def _untrimmed(self) -> str:
        return with_untrimmed(self.source)

    def _name(self, given: str) -> str:
        return self.source.location.require(given, "An expectation's column")

    def _is_untyped(self, name: str) -> bool:
        """Rows that are built from a text file have its columns beside typed ones."""
        location = self.source.location
        return location.kind == "text" and location.types[name] == "VARCHAR"

    def _is_code(self, given: str) -> bool:
        return self._name(given) in map(self.source.location.find, self.codes)

    def _measured(self, given: str, expectation: Expectation) -> str:
        name = self._name(given)
        bounds = {type(expectation.kwargs.get(key)) for key in ("min_value", "max_value")}
        kind: Kind = "date" if bounds & {date, datetime} else "number"
        is_stored = stored_kind(self.source.location.types[name]) == kind
        cell = self._stored(name) if is_stored else self._column(name, kind).reading
        # A bound that is a day takes in the whole of it.
        is_days = date in bounds and datetime not in bounds
        return f"date_trunc('day', {cell})::timestamp" if is_days else cell

    def _cell(self, given: str, values: Collection[object] = ()) -> str:
        name, location, form = self._name(given), self.source.location, _date_form(values)
        if not self._is_untyped(name):
            is_dated = form and stored_kind(location.types[name]) == "date"
            return f"strftime({self._stored(name)}, '{form}')" if is_dated else self._stored(name)
        kinds = {KINDS.get(type(value)) for value in values}
        wanted = kinds.pop() if len(kinds) == 1 else None
        with suppress(SettingsError):  # Not all of it can be read so, and then it is text.
            if form:
                return f"strftime({self._column(name, 'date').reading}, '{form}')"
            if wanted or not self._is_code(name):
                column = self._column(name, wanted)
                if column.kind != "category":
                    return self._number(column) if column.kind == "number" else column.reading
        return self._text(name)

    def _column(self, name: str, kind: Kind | None) -> Column:
        if (name, kind) not in self._read:
            self._read[name, kind] = read_columns(self.con, self.source, {name: kind})[name]
        return self._read[name, kind]

    def _number(self, column: Column) -> str:
        """Whole numbers are integers, as pandas reads them. Long ids never run together."""
        text = as_text(self.source.location, column.name)
        cells = select_from(self.source.relation, number=column.reading, cell=text)
        (found,) = fetch_all(self.con, sql.load("checks/whole_numbers", cells=cells))
        if not found["are_whole"] or (found["has_gaps"] and found["largest"] < 2**53):
            return column.reading
        fits = found["largest"] < 2**63
        return f"try_cast({text} as bigint)" if fits else self._text(column.name)

    def _stored(self, name: str) -> str:
        """In a type that pandas has, with NaN and read.missing as NULL."""
        location, cell = self.source.location, sql.name(name)
        kind = stored_kind(type_name := location.types[name])
        if location.layouts:
            cell = untrimmed(self.source, name)
        elif type_name in ("DOUBLE", "FLOAT"):
            cell = f"nullif({cell}, 'nan')"
        elif kind == "date":
            cell = f"if(isfinite({cell}::timestamp), {cell}::timestamp, null)"
        elif kind in ("number", "category") and not INTEGER.fullmatch(type_name):
            cell += "::double" if kind == "number" else "::varchar"
        if not (kind and location.options.missing):
            return cell
        texts = as_text(location, name), as_text(location, name, marks=False)
        return f"if({texts[0]} is distinct from {texts[1]}, null, {cell})"

    def _text(self, name: str) -> str:
        """In a text file, a mark such as NA is missing, unless it stands among words."""
        location, cell = self.source.location, self._stored(name)
        if location.types[name] == "DATE":
            return f"{cell}::date::varchar"
        if not self._is_untyped(name):
            # With a missing value, pandas would write 123 as 123.0.
            return f"{cell}::varchar" if INTEGER.fullmatch(location.types[name]) else cell
        is_mark = f"list_contains({sql.literal(MARKS)}, lower({as_text(location, name)}))"
        if fetch_value(
            self.con, f"select true from {self.source.relation} where {is_mark} limit 1"
        ):
            census = take_census(self.con, self.source, name)
            if set(census) == {"mark"} or infer_kind(census, typed=False) != "category":
                return f"if({is_mark}, null, {cell})"
        return cell


def _date_form(values: Collection[object]) -> str | None:
    """How the values write dates, if they all do. A suite saves a date as text."""
    for form in DATE_FORMS if values else ():
        with suppress(ValueError):
            if all(datetime.strptime(str(v), form).strftime(form) == str(v) for v in values):
                return form
    return None
