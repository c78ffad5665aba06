"""Reads a table's columns in the form that an expectation is about."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, datetime

import pandas as pd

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
from risklist.tasks.db import Connection, aliased, fetch_value, stream
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.types.columns import Column, infer_kind, read_columns
from risklist.tasks.sources.types.shapes import MARKS, as_text, stored_kind, take_census

BATCH_ROWS = 250_000
ABOUT_TEXT = re.compile("regex|like_pattern|length|strftime|parseable|json")
ABOUT_NUMBERS = re.compile("_(mean|median|stdev|sum|z_scores|quantile|outliers)(_|$)")
ABOUT_SAMENESS = re.compile("(?<!multicolumn_values_to_be_)unique(?!_within)|null")
ABOUT_EQUAL_CELLS = re.compile("values_to_be_equal|multicolumn_values|within_record")
ABOUT_A_RANGE = re.compile("(values|min|max)_to_be_between")
DATE_FORMS = {
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": "%Y-%m-%d %H:%M:%S",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d": "%Y-%m-%dT%H:%M:%S",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00": "%Y-%m-%dT%H:%M:%S+00:00",
}


@dataclass
class Cells:
    con: Connection
    source: Source
    codes: Collection[str]  # Columns that are text, whatever they look like.
    _read: dict[tuple[str, Kind | None], Column | None] = field(default_factory=dict)

    def selected(self, expectation: Expectation) -> dict[str, str]:
        """SQL for each column that it judges, under the name that it uses."""
        if "unexpected_rows_query" in expectation.kwargs:
            # A star takes in those that it does not name.
            names = self.source.location.types
            typed = {name: self._cell(name, []) for name in named_in_text(expectation, names)}
            return {name: typed.get(name) or sql.name(name) for name in names}
        columns = columns_of(expectation)
        as_codes = ABOUT_EQUAL_CELLS.search(expectation.type) and any(map(self._is_code, columns))
        return {
            name: self._cell(name, [""] if as_codes else values_for(expectation, name), expectation)
            for name in columns
        }

    def conditioning(self, expectation: Expectation) -> dict[str, str]:
        """SQL for each column of its row_condition, in the type that it is compared with."""
        in_text = named_in_text(expectation, self.source.location.types)
        names = [*in_text, *condition_columns(expectation)]
        return {name: self._cell(name, condition_values(expectation, name)) for name in names}

    def relation(self, selected: dict[str, str]) -> str:
        return f"(select {aliased(selected) or 'true as risklist_row'} from {self.source.relation})"

    def _is_code(self, given: str) -> bool:
        location = self.source.location
        name = location.require(given, "An expectation's column")
        is_text = stored_kind(location.types[name]) == "category"
        return is_text and name in map(location.find, self.codes)

    def _cell(
        self, given: str, values: list[object], expectation: Expectation | None = None
    ) -> str:
        location = self.source.location
        name = location.require(given, "An expectation's column")
        stored, text = stored_kind(location.types[name]), as_text(location, name)
        wanted = _wanted_kind(expectation, values)
        if not stored:
            return sql.name(name)
        if form := _date_form(values):
            with suppress(SettingsError):  # Not all of it is dates, so it is text.
                if column := self._column(name, "date"):
                    return f"strftime({column.reading}, '{form}')"
        if wanted == "category" or (self._is_code(name) and not wanted):
            return text
        if (
            location.types[name] in ("INTEGER", "BIGINT")
            and not location.options.missing
            and wanted != "date"
        ):
            return sql.name(name)
        if expectation and ABOUT_SAMENESS.search(expectation.type):
            # Not as numbers, in which long ids would run together.
            cell = text if stored == "category" else sql.name(name)
            return f"if({self._is_missing(name)}, null, {cell})"
        if stored == "number" and wanted != "date":
            # The FLOAT that prints as 0.2 is a little more than the bound 0.2.
            casts = {"DECIMAL": "::double", "FLOAT": "::varchar::double"}
            cell = sql.name(name) + casts.get(location.types[name].partition("(")[0], "")
            return f"if({text} is null, null, {cell})"
        if stored == "category" and location.kind != "text" and not wanted:
            return text
        if not (column := self._column(name, wanted)):
            return text
        if column.kind == "date" and expectation and _is_about_days(expectation):
            return f"date_trunc('day', {column.reading})::timestamp"
        if column.kind == "number" and expectation and "type" in expectation.type:
            # Whole numbers in a text file are integers, as pandas would read them.
            whole = f"bool_and({column.reading} % 1 = 0 and {text} not like '%.0')"
            if fetch_value(self.con, f"select {whole} from {self.source.relation}"):
                return f"try_cast({column.reading} as bigint)"
        return column.reading

    def _column(self, name: str, kind: Kind | None) -> Column | None:
        if (name, kind) not in self._read:
            self._read[name, kind] = read_columns(self.con, self.source, {name: kind}).get(name)
        return self._read[name, kind]

    def _is_missing(self, name: str) -> str:
        """A mark such as NA is missing, unless it stands among words."""
        location = self.source.location
        if (read := self.source.columns.get(name)) and read.kind != "category":
            return f"{read.reading} is null"
        text = as_text(location, name)
        is_mark = f"list_contains({sql.literal(MARKS)}, lower({text}))"
        any_mark = f"select true from {self.source.relation} where {is_mark} limit 1"
        if location.kind == "text" and fetch_value(self.con, any_mark):
            census = take_census(self.con, self.source, name)
            is_words = read or infer_kind(census, typed=False) == "category"
            if set(census) == {"mark"} or not is_words:
                return f"{text} is null or {is_mark}"
        return f"{text} is null"


def _wanted_kind(expectation: Expectation | None, values: list[object]) -> Kind | None:
    if expectation and ABOUT_TEXT.search(expectation.type):
        return "category"
    if expectation and ABOUT_NUMBERS.search(expectation.type):
        return "number"
    if expectation and ABOUT_A_RANGE.search(expectation.type):
        values = _bounds(expectation)
    kinds: dict[Kind, tuple[type, ...]] = {
        "category": (str,),
        "number": (int, float),
        "date": (date, datetime),
    }
    found = [kind for kind, types in kinds.items() if all(type(value) in types for value in values)]
    return found[0] if values and found else None


def _date_form(values: list[object]) -> str | None:
    """How the values write dates, if they all do. A suite saves a date as text."""
    for pattern, form in DATE_FORMS.items():
        if values and all(re.fullmatch(pattern, str(value)) for value in values):
            return form
    return None


def _bounds(expectation: Expectation) -> list[object]:
    given = (expectation.kwargs.get(key) for key in ("min_value", "max_value"))
    return [bound for bound in given if bound is not None]


def _is_about_days(expectation: Expectation) -> bool:
    """A bound that is a day takes in the whole of it."""
    return {type(bound) for bound in _bounds(expectation)} == {date}


@contextmanager
def frames(con: Connection, relation: str) -> Iterator[Iterator[pd.DataFrame]]:
    """A relation's rows in their order, a batch at a time."""
    with stream(con, f"from {relation}", BATCH_ROWS) as reader:
        yield (batch.to_pandas() for batch in reader)
