"""Reads a table's columns in the form that an expectation is about."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime

import pandas as pd

from risklist import sql
from risklist.models.data.features import Kind
from risklist.tasks.checks.library import Expectation
from risklist.tasks.checks.placing import columns_of, condition_columns
from risklist.tasks.db import Connection, aliased, fetch_value
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.types.columns import Column, read_columns
from risklist.tasks.sources.types.shapes import as_text, stored_kind

BATCH_ROWS = 250_000
ABOUT_TEXT = re.compile("regex|like_pattern|length|strftime|parseable|json")
ABOUT_NUMBERS = re.compile("_(mean|median|stdev|sum|z_scores|quantile|outliers)(_|$)")
ABOUT_SAMENESS = re.compile("unique|null")
ABOUT_A_RANGE = re.compile("(values|min|max)_to_be_between")


@dataclass
class Cells:
    con: Connection
    source: Source
    codes: Collection[str]  # Columns that are text, whatever they look like.
    _read: dict[tuple[str, Kind | None], Column | None] = field(default_factory=dict)

    def selected(self, expectation: Expectation) -> dict[str, str]:
        """SQL for each column that it mentions, under the name that it uses."""
        kwargs = expectation.kwargs
        text = f"{kwargs.get('row_condition', '')} {kwargs.get('unexpected_rows_query', '')}"
        mentioned = [
            name
            for name in self.source.location.types
            if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE)
        ]
        others = [*mentioned, *condition_columns(kwargs.get("row_condition"))]
        found = {name: self._cell(name, None) for name in others}
        return found | {name: self._cell(name, expectation) for name in columns_of(expectation)}

    def relation(self, selected: dict[str, str]) -> str:
        return f"(select {aliased(selected) or 'true as risklist_row'} from {self.source.relation})"

    def _cell(self, given: str, expectation: Expectation | None) -> str:
        location = self.source.location
        name = location.require(given, "An expectation's column")
        stored, text = stored_kind(location.types[name]), as_text(location, name)
        wanted = _wanted_kind(expectation) if expectation else None
        is_code = name in map(location.find, self.codes)
        if not stored:
            return sql.name(name)
        if wanted == "category" or (stored == "category" and is_code and not wanted):
            return text
        if (
            location.types[name] in ("INTEGER", "BIGINT")
            and not location.options.missing
            and wanted != "date"
        ):
            return sql.name(name)
        if expectation and ABOUT_SAMENESS.search(expectation.type):
            # Not as numbers, in which long ids would run together. A mark such as NA is missing.
            reading = self.source.columns[name].reading if name in self.source.columns else text
            return (
                f"if({reading} is null, null, {text if stored == 'category' else sql.name(name)})"
            )
        if stored == "number" and wanted != "date":
            cell = sql.name(name) + "::double" * location.types[name].startswith("DECIMAL")
            return f"if({text} is null, null, {cell})"
        if stored == "category" and location.kind != "text" and not wanted:
            return text
        if (name, wanted) not in self._read:
            self._read[name, wanted] = read_columns(self.con, self.source, {name: wanted}).get(name)
        column = self._read[name, wanted]
        if not column:
            return text
        if column.kind == "date" and expectation and _is_about_days(expectation):
            return f"date_trunc('day', {column.reading})::timestamp"
        if column.kind == "number" and expectation and "type" in expectation.type:
            # Whole numbers in a text file are integers, as pandas would read them.
            whole = f"select bool_and({column.reading} % 1 = 0) from {self.source.relation}"
            return (
                f"try_cast({column.reading} as bigint)"
                if fetch_value(self.con, whole)
                else column.reading
            )
        return column.reading


def _wanted_kind(expectation: Expectation) -> Kind | None:
    if ABOUT_TEXT.search(expectation.type):
        return "category"
    if ABOUT_NUMBERS.search(expectation.type):
        return "number"
    values = list(expectation.kwargs.get("value_set") or ())
    if ABOUT_A_RANGE.search(expectation.type):
        values = _bounds(expectation)
    kinds: dict[Kind, tuple[type, ...]] = {
        "category": (str,),
        "number": (int, float),
        "date": (date, datetime),
    }
    found = [kind for kind, types in kinds.items() if all(type(value) in types for value in values)]
    return found[0] if values and found else None


def _bounds(expectation: Expectation) -> list[object]:
    given = (expectation.kwargs.get(key) for key in ("min_value", "max_value"))
    return [bound for bound in given if bound is not None]


def _is_about_days(expectation: Expectation) -> bool:
    """A bound that is a day takes in the whole of it."""
    return {type(bound) for bound in _bounds(expectation)} == {date}


@contextmanager
def frames(con: Connection, relation: str) -> Iterator[Iterator[pd.DataFrame]]:
    """A relation's rows in their order, a batch at a time."""
    with con.sql(f"from {relation}").to_arrow_reader(BATCH_ROWS) as reader:
        yield (batch.to_pandas() for batch in reader)
