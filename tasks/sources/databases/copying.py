"""Streams a SELECT from SQLite or PostgreSQL to Parquet, and keeps its columns' types."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from risklist import sql
from risklist.errors import SettingsError
from risklist.tasks.db import Workspace, connect, fetch_all, parquet, select_from
from risklist.tasks.sources.databases.drivers import (
    Cursor,
    batches,
    engine_of,
    fetch_rows,
    transaction,
)

GROUP_BYTES = 8 * 2**20
# The driver carries these PostgreSQL types faithfully. Others travel as text.
CARRIED = {"int2", "int4", "int8", "float4", "float8", "bool", "text", "varchar", "bytea"}
FROM_TEXT = {name: name for name in ("date", "time", "timestamp", "timestamptz", "interval")}
FROM_TEXT |= {"uuid": "uuid", "json": "json", "jsonb": "json", "citext": "varchar collate nocase"}
# DuckDB writes a day before Christ, and an interval with both signs, otherwise than PostgreSQL.
ERA = r"regexp_replace({cell}::text, '^(\S+)(.*) BC$', '\1 (BC)\2')"
AS_TEXT = {
    "date": ERA,
    "timestamp": ERA,
    "timestamptz": ERA.replace("{cell}", "({cell} at time zone 'UTC')"),
    "interval": " || ".join(
        f"extract({unit} from {{cell}})::bigint || ' {unit} '"
        for unit in ("years", "months", "days", "hours", "minutes", "microseconds")
    ),
}
NUMERIC = "numeric"
# A SQLite column has the widest type among its cells: none, then these.
SQLITE_TYPES = ("integer", "real", "text", "blob")
# A double holds this many digits, so a decimal that has no more converts as its text would.
EXACT_DIGITS = 15


def column_names(workspace: Workspace, url: str, query: str) -> list[str]:
    with transaction(url, wait_seconds=workspace.wait_seconds) as cursor:
        names: list[str] = _schema(cursor, query).names
    return names


def copy_rows(workspace: Workspace, url: str, query: str, names: list[str], to: Path) -> str:
    """Return a query of the copy that gives its columns their names and types."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with transaction(url, wait_seconds=workspace.wait_seconds) as cursor:
        schema = _schema(cursor, query)
        if schema.names != names:
            raise SettingsError("A source's columns changed while it was being read. Run again.")
        start = _start_sqlite if engine_of(url) == "sqlite" else _start_postgresql
        types, skipped = start(cursor, f"(\n{query}\n) as risklist_source", schema)
        arriving = batches(url, cursor)
        stored = pa.schema([(f"c{j}", column[1]) for j, column in enumerate(cursor.description)])
        with pq.ParquetWriter(to, stored) as writer:
            for group in _grouped(arriving):
                writer.write_table(pa.Table.from_batches(group).slice(skipped).cast(stored))
                skipped = 0
    cells = []
    for j, (name, kind) in enumerate(zip(names, types, strict=True)):
        kind = _fitting_type(workspace, to, f"c{j}") if kind == NUMERIC else kind
        cell = "null" if kind is None else f"c{j}::{kind}" if kind else f"c{j}"
        cells.append(f"{cell} as {sql.name(name)}")
    return f"select {', '.join(cells)} from {parquet(to)}"


def _schema(cursor: Cursor, query: str) -> Any:
    # As a subquery, it can only be one SELECT.
    cursor.execute(f"select * from (\n{query}\n) as risklist_source limit 0")
    return cursor.fetch_arrow_table().schema


def _start_postgresql(cursor: Cursor, source: str, schema: Any) -> tuple[list[str | None], int]:
    """Return the type to cast each column to, and how many leading rows to drop."""
    # coalesce gives a domain's own type.
    kinds = ", ".join(f"pg_typeof(coalesce(given.{sql.name(n)}, null))" for n in schema.names)
    enums: dict[int, list[str]] = {}
    for row in fetch_rows(
        cursor, sql.load("databases/postgresql_enums", source=source, types=kinds)
    ):
        enums.setdefault(row["place"] - 1, []).append(sql.literal(row["label"]))
    cells: list[str] = []
    types: list[str | None] = []
    for j, field in enumerate(schema):
        kind, cell = field.metadata[b"POSTGRESQL:type"].decode(), sql.name(field.name)
        if j in enums:
            cells.append(f"{cell}::text as c{j}")
            types.append(f"enum({', '.join(enums[j])})")
        elif kind in ("numeric", "money"):
            cells.append(f"{cell}::numeric::text as c{j}")
            types.append(NUMERIC)
        else:
            is_carried = kind in CARRIED or kind.removeprefix("_") in CARRIED
            text = AS_TEXT.get(kind, "{cell}::text").format(cell=cell)
            cells.append(f"{cell if is_carried else text} as c{j}")
            types.append(FROM_TEXT.get(kind, ""))
    cursor.executescript("set local datestyle = 'ISO'")
    cursor.execute(f"select {', '.join(cells)} from {source}")
    return types, 0


def _start_sqlite(cursor: Cursor, source: str, schema: Any) -> tuple[list[str | None], int]:
    """The driver types a column by its first rows, so a made-up row of the right types leads."""
    # SQLite's own import leaves a missing number as empty text.
    cells = [f"nullif({sql.name(name)}, '')" for name in schema.names]
    ranks = " ".join(f"when '{kind}' then {rank}" for rank, kind in enumerate(SQLITE_TYPES, 1))
    widest = ", ".join(
        f"coalesce(max(case typeof({cell}) {ranks} end), 0) as c{j}" for j, cell in enumerate(cells)
    )
    found = fetch_rows(cursor, f"select {widest} from {source}")[0].values()
    kinds = [SQLITE_TYPES[max(rank, 1) - 1] for rank in found]
    first = ", ".join(f"cast(0 as {kind}) as c{j}" for j, kind in enumerate(kinds))
    rest = ", ".join(f"cast({cell} as {kind})" for cell, kind in zip(cells, kinds, strict=True))
    cursor.execute(f"select {first} union all select {rest} from {source}")
    return ["" if rank else None for rank in found], 1


def _grouped(arriving: Iterator[Any]) -> Iterator[list[Any]]:
    group, size = [], 0
    for batch in arriving:
        group.append(batch)
        if (size := size + batch.nbytes) >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _fitting_type(workspace: Workspace, file: Path, column: str) -> str:
    """PostgreSQL's numeric has any number of digits, and a long id must keep them all."""
    with connect(workspace) as con:
        cells = select_from(parquet(file), cell=column)
        seen = fetch_all(con, sql.load("databases/digits", cells=cells))[0]
    if seen["is_whole"] and seen["whole_digits"] <= 38:
        return "decimal(38, 0)::bigint" if seen["whole_digits"] <= 18 else "decimal(38, 0)"
    if seen["is_finite"] and seen["whole_digits"] + seen["decimals"] <= EXACT_DIGITS:
        return f"decimal(18, {seen['decimals']})"
    return "double"
