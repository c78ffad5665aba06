"""The columns beside a table's id and label that `init` leaves out, so that its study can run."""

import re
from collections.abc import Mapping, Sequence

from risklist import sql
from risklist.tasks.db import Connection, fetch_all, fetch_value, select_from
from risklist.tasks.past.repeated_people import name_in_words
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.columns import Column
from risklist.tasks.sources.types.dates import DATE_SHAPES, SERIAL
from risklist.tasks.sources.types.shapes import Census, as_text
from risklist.tasks.sources.types.usefulness import FEWEST_IDS

AMONG_SERIALS = "it mixes dates with a spreadsheet's numbers for days"
DATE_NAME = re.compile(r"(.* )?(date|dt|dob)( .*)?|.* (on|at)")
# Excel's numbers for 1927 and 2064.
SERIALS = 10_000, 60_000
LEAST_REFERENCE = 10**7


def among_serials(censuses: Mapping[str, Census]) -> list[str]:
    """The columns in which a spreadsheet has kept the format of only some dates."""
    return [
        name
        for name, census in censuses.items()
        if census.keys() & DATE_SHAPES
        and (others := census.keys() - {*DATE_SHAPES, "mark"})
        and all(SERIAL.fullmatch(census[shape].example) for shape in others)
    ]


def reason_not_to_sum(con: Connection, relation: str, column: Column) -> str | None:
    """An event's numbers are summed, which means nothing for a date or an account's number."""
    if column.kind != "number":
        return None
    cells = select_from(relation, cell=column.reading)
    (seen,) = fetch_all(con, sql.load("past/number_digits", cells=cells))
    if not seen["distinct_count"]:
        return None
    least, greatest = seen["least_value"], seen["greatest_value"]
    if (
        DATE_NAME.fullmatch(name_in_words(column.name))
        and SERIALS[0] <= least < greatest < SERIALS[1]
    ):
        return "it looks like a spreadsheet's numbers for days"
    # Amounts so large vary in width, or are round.
    is_reference = (
        seen["is_whole"]
        and seen["distinct_count"] >= FEWEST_IDS
        and seen["low_value"] >= LEAST_REFERENCE
        and len(f"{seen['low_value']:.0f}") == len(f"{greatest:.0f}")
        and seen["round_count"] < seen["distinct_count"] / 3
    )
    return "its numbers look like those of accounts or cards" if is_reference else None


def fullest(con: Connection, table: Table, names: Sequence[str], most: int) -> list[str]:
    """So many of the columns, in their order. To choose by the label would flatter the model."""
    counts = ", ".join(f"count({as_text(table.location, name)})" for name in names)
    filled = dict(
        zip(names, fetch_value(con, f"select [{counts}] from {table.relation}"), strict=True)
    )
    kept = set(sorted(names, key=lambda name: -filled[name])[:most])
    return [name for name in names if name in kept]
