"""A few expectations that a table meets today, for a new study to start from."""

import math
from collections.abc import Iterable

from risklist import sql
from risklist.tasks.db import Connection, Record, fetch_all, fetch_value, select_from
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.columns import Column
from risklist.tasks.sources.types.shapes import as_text, stored_kind
from risklist.tasks.sources.untrimmed import untrimmed, with_untrimmed

COLUMNS_TRIED = 12
MOST_VALUES = 8
# A rarer value could point to a person, and suggests that others are yet to be seen.
FEWEST_ROWS = 10
MOST_CELLS_READ_AGAIN = 5_000_000


def suggest_expectations(con: Connection, table: Table, columns: Iterable[Column]) -> list[Record]:
    """At most one of each type, and each about another column."""
    found: dict[str, Record] = {}
    for column in list(columns)[:COLUMNS_TRIED]:
        for kind, suggest in SUGGESTIONS.items():
            if kind not in found and (arguments := suggest(con, table, column)) is not None:
                found[kind] = {"type": kind, "column": column.name, **arguments}
                break
    return list(found.values())


def _range(con: Connection, table: Table, column: Column) -> Record | None:
    if column.kind != "number":
        return None
    query = f"select [min({column.reading}), max({column.reading})] from {table.relation}"
    least, greatest = fetch_value(con, query)
    if least is None or least < 0 or not 1 < greatest < 1e15:
        return None
    # Round, and with room to grow, so that it is no one's own value.
    unit = 10 ** math.floor(math.log10(1.5 * greatest))
    return {"min_value": 0, "max_value": math.ceil(1.5 * greatest / unit) * unit}


def _values(con: Connection, table: Table, column: Column) -> Record | None:
    if column.kind != "category":
        return None
    cell = as_text(table.location, column.name)
    if (
        fetch_value(con, f"select approx_count_distinct({cell}) from {table.relation}")
        > 2 * MOST_VALUES
    ):
        return None
    cells = select_from(table.relation, cell=cell)
    values = fetch_all(con, sql.load("past/common_values", cells=cells))
    if (
        not 1 < len(values) <= MOST_VALUES
        or min(value["row_count"] for value in values) < FEWEST_ROWS
    ):
        return None
    return (
        {"value_set": [value["cell"] for value in values]} if _is_tidy(con, table, column) else None
    )


def _is_tidy(con: Connection, table: Table, column: Column) -> bool:
    """An expectation sees empty text and outer spaces. To see them, a text file is read again."""
    location, rows, stored = table.location, table.relation, sql.name(column.name)
    if stored_kind(location.types[column.name]) != "category":
        return False
    if location.layouts:
        if table.row_count * len(location.types) > MOST_CELLS_READ_AGAIN:
            return False
        rows, stored = with_untrimmed(table), untrimmed(table, column.name)
    differs = f"{stored}::varchar is distinct from {as_text(location, column.name, marks=False)}"
    return not fetch_value(con, f"select count_if({differs}) from {rows}")


def _filled(con: Connection, table: Table, column: Column) -> Record | None:
    filled = fetch_value(con, f"select count({column.reading}) from {table.relation}")
    return {"mostly": 0.99} if filled == table.row_count else None


SUGGESTIONS = {
    "expect_column_values_to_be_between": _range,
    "expect_column_values_to_be_in_set": _values,
    "expect_column_values_to_not_be_null": _filled,
}
