"""Fixes a source's rows for a run, so that every step and every batch sees the same ones.

Tables and Parquet files are read in place. Text files, views and queries are copied to Parquet
once. Either way a row has a part and a position, and a range of positions is cheap to read.
"""

import logging
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from risklist import sql
from risklist.errors import RisklistError
from risklist.tasks.db import (
    Connection,
    Workspace,
    aliased,
    connect,
    define_view,
    exactly,
    fetch_all,
    fetch_value,
    write_parquet,
)
from risklist.tasks.digests import digest
from risklist.tasks.sources.files.text import copy_cells
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.names import fold

log = logging.getLogger(__name__)

# A column of one of these names hides DuckDB's own.
PLACE_COLUMNS = {"rowid", "file_index", "file_row_number"}
# Parquet would store these as floats, and lose digits of an id.
LONG_INTEGERS = ("HUGEINT", "UHUGEINT", "BIGNUM")


@dataclass(frozen=True)
class Table:
    location: Location
    workspace: Workspace
    relation: str  # The source's columns, then risklist_part and risklist_position.
    row_count: int
    extents: tuple[int, ...]  # One past each part's last position.
    watched: tuple[Path, ...]  # The files that must not change while it is read.
    state: str
    fingerprint: str

    @property
    def row_number(self) -> str:
        before = sql.literal([0, *accumulate(self.extents)])
        return f"({before}[risklist_part::bigint + 1] + risklist_position::bigint + 1)"

    def require_unchanged(self) -> None:
        if _state(self.watched) != self.state:
            raise RisklistError(
                f"{self.location.title} changed while it was being read. Run again."
            )


def fix_rows(workspace: Workspace, location: Location, *, as_parquet: bool = False) -> Table:
    hides_place = not PLACE_COLUMNS.isdisjoint(map(fold, location.types))
    if location.kind == "text":
        return _of_text(workspace.without_database(), location)
    if location.kind == "parquet" and not hides_place:
        hive = location.title != location.files[0].name
        names = {name: name for name in location.types}
        relation = _parquet_rows(location.files, names, hive=hive)
        return _measured(workspace.without_database(), location, relation, location.files)
    if location.kind == "table" and workspace.database and not as_parquet and not hides_place:
        relation = (
            f"(select *, 0 as risklist_part, rowid as risklist_position from {location.relation})"
        )
        watched = (workspace.database, Path(f"{workspace.database}.wal"))
        table = _measured(workspace, location, relation, watched)
        # Deleted rows leave gaps, and a rowid is then no row number.
        if sum(table.extents) == table.row_count:
            # Each run's own record changes a database that is also the results file.
            return _by_content(table) if workspace.database == workspace.results else table
    query = f"from {location.relation}" if location.kind == "table" else location.relation
    return snapshot(workspace, location, query)


def snapshot(workspace: Workspace, location: Location, query: str) -> Table:
    log.info("Reading %s", location.title)
    file = _new_file(workspace)
    stored = {
        f"c{place}": sql.name(name) + ("::varchar" if kind in LONG_INTEGERS else "")
        for place, (name, kind) in enumerate(location.types.items())
    }
    with connect(workspace) as con:
        write_parquet(con, f"select {aliased(stored)} from (\n{query}\n)", file)
    relation = _parquet_rows([file], dict(zip(location.types, stored, strict=True)))
    return _by_content(_measured(workspace.without_database(), location, relation, ()))


def _of_text(workspace: Workspace, location: Location) -> Table:
    log.info("Reading %s", location.title)
    before = _state(location.files)
    copies = [_new_file(workspace) for _ in location.files]
    with connect(workspace) as con:
        for file, layout, copy in zip(location.files, location.layouts, copies, strict=True):
            copy_cells(con, file, layout, location.options, list(location.types), copy)
    names = {name: f"c{place}" for place, name in enumerate(location.types)}
    table = _measured(workspace, location, _parquet_rows(copies, names), ())
    replace(table, watched=location.files, state=before).require_unchanged()
    return _by_content(table)


def of_copies(workspace: Workspace, location: Location, files: list[Path]) -> Table:
    """The rows of scratch files that hold the location's columns as c0, c1 and so on."""
    names = {name: f"c{place}" for place, name in enumerate(location.types)}
    return _by_content(_measured(workspace, location, _parquet_rows(files, names), ()))


def _parquet_rows(files: Iterable[Path], names: dict[str, str], *, hive: bool = False) -> str:
    selected = aliased({name: sql.name(stored) for name, stored in names.items()})
    listed = sql.literal(map(exactly, files))
    return (
        f"(\n{sql.load('sources/parquet_rows', selected=selected, files=listed, hive=str(hive))})"
    )


def _measured(
    workspace: Workspace, location: Location, relation: str, watched: tuple[Path, ...]
) -> Table:
    state = _state(watched)
    with connect(workspace) as con:
        define_view(con, "source", relation)
        parts = {part["part"]: part for part in fetch_all(con, sql.load("sources/extents"))}
    extents = tuple(
        parts[i]["extent"] if i in parts else 0 for i in range(max(parts, default=0) + 1)
    )
    row_count = sum(part["row_count"] for part in parts.values())
    fingerprint = digest(location.relation, state)
    return Table(location, workspace, relation, row_count, extents, watched, state, fingerprint)


def _by_content(table: Table) -> Table:
    with connect(table.workspace) as con:
        content = content_digest(con, table.relation)
    return replace(table, fingerprint=digest(list(table.location.types.items()), content))


def content_digest(con: Connection, relation: str) -> str | None:
    define_view(con, "source", relation)
    content: str | None = fetch_value(con, sql.load("sources/digest"))
    return content


def some_rows(table: Table, count: int) -> str:
    """A relation of about so many of the table's rows, drawn at random."""
    highest = min(2**64 - 1, 2**64 * count // table.row_count)
    draw = "hash(risklist_position, risklist_part)"
    return f"(from {table.relation} where {draw} <= {highest}::ubigint)"


def _state(files: Iterable[Path]) -> str:
    stats = [(file, file.stat()) for file in files if file.exists()]
    return digest(
        [(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats]
    )


def _new_file(workspace: Workspace) -> Path:
    if workspace.scratch is None:
        raise ValueError("Copying a source needs a scratch folder.")
    return workspace.scratch / f"source-{secrets.token_hex(4)}.parquet"
