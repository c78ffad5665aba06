"""Tells the columns that a model can learn from apart from ids, free text and constants."""

import re
from enum import StrEnum

from risklist import sql
from risklist.tasks.db import Connection, Record, fetch_all, fetch_value, select_from
from risklist.tasks.sources.types.columns import Column
from risklist.tasks.sources.types.shapes import Census, count

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uuid|index|no|nr|num|number))$|[a-z]I[Dd]$")
# These name an id even where it repeats, as a person's does in snapshots, or pandas' own index.
SURE_ID_NAME = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[Dd]$|^__index_level_\d+__$|^Unnamed: 0$")
# An order's number repeats on each of its lines, and is an id all the same.
REFERENCE_NAME = re.compile(rf"{ID_NAME.pattern}|[a-z](No|Nr|Num|Number|Key)$")
FIRST_ROWS = 2_000
FREE_TEXT_LENGTH = 50
FEWEST_IDS = 50  # Fewer values may all differ by chance.


class Useless(StrEnum):
    EMPTY = "it is empty"
    CONSTANT = "it has only one value"
    FREE_TEXT = "it looks like free text"
    ALL_DIFFERENT = "nearly every value is different, as in an id or free text"
    ID = "it looks like an id"


def is_plainly_useful(column: Column, census: Census) -> bool:
    """Whether its census shows a few values, or fractions. If not, ask `reason_to_leave_out`."""
    distinct = count(census, census.keys() - {"mark"}, distinct=True)
    if distinct < FEWEST_IDS:
        return distinct > 1
    decimals = (census[shape].example for shape in ("point", "comma") if shape in census)
    is_fraction = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in decimals)
    return column.kind == "date" or (column.kind == "number" and is_fraction)


def reason_to_leave_out(con: Connection, relation: str, column: Column) -> Useless | None:
    cell = column.reading
    if column.kind == "number":
        cell = f"if(isfinite({cell}), {cell}, null)"
    cells = select_from(relation, cell=cell)
    # Most numbers are settled by their first rows, without counting their distinct values.
    first = sql.load("sources/number_span", cells=f"(from {cells} limit {FIRST_ROWS})")
    if column.kind == "number" and fetch_value(con, first):
        return None
    seen = fetch_all(con, sql.load("sources/column_summary", cells=cells))[0]
    filled, distinct = seen["filled"], seen["distinct_count"]
    if not filled:
        return Useless.EMPTY
    if distinct == 1 and filled == seen["row_count"]:
        return Useless.CONSTANT
    if distinct < FEWEST_IDS:
        return None
    if column.kind == "category":
        if seen["mean_length"] > FREE_TEXT_LENGTH and distinct > 0.1 * filled:
            return Useless.FREE_TEXT
        return Useless.ALL_DIFFERENT if distinct > 0.8 * filled else None
    is_id = column.kind == "number" and seen["is_whole"] and _looks_like_ids(column.name, seen)
    return Useless.ID if is_id else None


def _looks_like_ids(name: str, seen: Record) -> bool:
    filled, distinct = seen["filled"], seen["distinct_count"]
    least, greatest = seen["least_value"], seen["greatest_value"]
    # Amounts can be unique too, but they vary in width, and in a narrow range they collide.
    one_width = least >= 10**6 and len(f"{least:.0f}") == len(f"{greatest:.0f}")
    never_collides = distinct == filled and filled**2 / 2 / (greatest - least + 1) > 10
    is_unique = distinct > 0.99 * filled and (ID_NAME.search(name) or one_width or never_collides)
    return bool(SURE_ID_NAME.search(name) or is_unique)
