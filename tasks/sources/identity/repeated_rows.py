"""Rows that were loaded twice, as where two exports overlap.

Equal rows may well be two events: one person buys the same thing twice on one day. They are one
only where a column of ids says so, by being different on all rows that are not wholly equal.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import sql
from risklist.errors import CheckError
from risklist.tasks.db import (
    Connection,
    fetch_all,
    fetch_value,
    keep_rows,
    parquet,
    select_from,
    write_parquet,
)
from risklist.tasks.sources.identity.repeated_keys import are_all_different
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.shapes import MARKS, as_text, stored_kind
from risklist.tasks.sources.types.usefulness import FEWEST_IDS, REFERENCE_NAME

# A product's or an invoice's number repeats within so many cells, and the rest need not be read.
FIRST_CELLS = 200_000
# Whatever its column is called: R-0001 or a UUID.
LIKE_AN_ID = r"[A-Za-z]+[-_/]?\d[\d-]{2,}|[0-9A-Fa-f-]{32,36}"
# A column of only a few ids is the rows' own only if it has one for every so many rows.
ROWS_AN_ID = 3


@dataclass(frozen=True)
class Repeats:
    column: str  # The ids that show them.
    rows: int  # Those after the first of their kind.
    file: Path

    def dropped_from(self, source: Source) -> Source:
        query = sql.load(
            "sources/first_copies",
            source=source.relation,
            id_column=sql.name(self.column),
            row_number=source.row_number,
            repeats=parquet(self.file),
        )
        return replace(source, relation=f"(\n{query})")


def refuse_repeats(con: Connection, table: Table, features: Collection[str] = ()) -> None:
    """For a table of people that has no id, and so no check that each is there once.

    `features` are no ids, whatever they are called.
    """
    described = {*map(table.location.find, features)}
    names = [name for name in table.location.types if name not in described]
    with TemporaryDirectory(dir=table.workspace.scratch) as folder:
        if repeats := find_repeats(con, table, names, Path(folder, "repeats")):
            raise CheckError(
                f"{repeats.rows:,} rows of {table.location.title} are copies of another, with the "
                f"same {repeats.column}. Check whether two exports overlap, and keep one of each."
            )


def find_repeats(con: Connection, source: Table, names: list[str], to: Path) -> Repeats | None:
    """`names` are the columns that may hold the rows' own ids."""
    content = f"hash({', '.join(map(sql.name, source.location.types))})"
    for name in _likely_ids(con, source, names, content):
        cell = sql.name(name)
        digests = f"select hash({cell}) from {source.only(name)} where {cell} is not null"
        if are_all_different(con, digests, source.row_count, to.parent):
            if fetch_value(
                con, f"select true from {source.only(name)} where {cell} is null limit 1"
            ):
                continue
            return None
        filled = _with_id(source, source.relation, name)
        rows = select_from(filled, id=cell, content=content, place=source.row_number)
        write_parquet(con, sql.load("sources/shared_ids", rows=rows), to)
        if count := fetch_value(con, sql.load("sources/count_copies", shared_ids=parquet(to))):
            return Repeats(name, int(count), to)
    return None


def _with_id(source: Table, rows: str, name: str) -> str:
    """Those of the rows that have an id there, and not a blank or a mark such as NA."""
    cell = as_text(source.location, name)
    is_word = f"strlen({cell}) > 4 or lower({cell}) not in {sql.literal(MARKS)}"
    return f"(from {rows} where {is_word})"


def _likely_ids(con: Connection, source: Table, names: list[str], content: str) -> Iterator[str]:
    """Those that are ids among the first rows, the fullest first."""
    types = source.location.types
    names = [name for name in names if stored_kind(types[name]) in ("number", "category")]
    if not names:
        return
    listed = ", ".join(map(sql.name, names))
    query = f"select {listed}, {content} as risklist_content from {source.relation} limit $rows"
    count = min(FIRST_CELLS // len(names) + FEWEST_IDS, source.row_count)
    first = keep_rows(con, "first", query, rows=count)
    filled = {}
    for name in names:
        rows = select_from(
            _with_id(source, first, name), id=sql.name(name), content="risklist_content"
        )
        (seen,) = fetch_all(con, sql.load("sources/id_evidence", rows=rows), shape=LIKE_AN_ID)
        if REFERENCE_NAME.search(name) and not seen["has_fractions"]:
            is_id = seen["ids"] >= min(FEWEST_IDS, count / ROWS_AN_ID)
        else:
            is_id = seen["is_shaped"] and seen["ids"] >= FEWEST_IDS
        if is_id and seen["ids"] == seen["different_rows"]:
            filled[name] = seen["ids"]
    yield from sorted(filled, key=lambda name: -filled[name])
