"""Fixes a source's rows for a run, so that every step and every batch sees the same ones.

Tables and Parquet files are read in place. Text files, views, queries and other databases' rows
are copied to Parquet once. Either way a row has a part and a position, and a range of positions is
cheap to read.
"""

import logging
import re
import secrets
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from risklist import sql
from risklist.tasks.db import (
    CELL_BYTES,
    Connection,
    Watch,
    Workspace,
    aliased,
    column_types,
    connect,
    exactly,
    fetch_all,
    fetch_value,
    write_parquet,
)
from risklist.tasks.digests import digest
from risklist.tasks.sources.databases.copying import copy_rows
from risklist.tasks.sources.files.text import copy_cells
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.names import fold

log = logging.getLogger(__name__)

# A column of one of these names hides DuckDB's own.
PLACE_COLUMNS = {"rowid", "file_index", "file_row_number"}
# Parquet has none of these types. They are stored as text, and given back when they are read.
UNSTORED = re.compile(r"\b(U?HUGEINT|BIGNUM|ENUM|BIT|INTERVAL|TIME WITH)\b")


@dataclass(frozen=True)
class Parts:
    """Parquet files, and SQL over their columns for each of the source's."""

    files: tuple[Path, ...]
    cells: dict[str, str]
    # If the files are known to have the same columns, no query need open them all to find out.
    are_alike: bool = False

    def rows(self, *names: str) -> str:
        """A relation of the named columns, or of all."""
        selected = aliased({name: self.cells[name] for name in names or self.cells})
        files = sql.literal(map(exactly, self.files))
        several = str(len(self.files) > 1 and not self.are_alike)
        query = sql.load("sources/parquet_rows", selected=selected, files=files, several=several)
        return f"(\n{query})"

    @cached_property
    def relation(self) -> str:
        return self.rows()


@dataclass(frozen=True)
class Table:
    location: Location
    workspace: Workspace
    relation: str  # The source's columns, then risklist_part and risklist_position.
    row_count: int
    extents: tuple[int, ...]  # One past each part's last position.
    fingerprint: str
    parts: Parts | None = field(default=None, kw_only=True)

    @property
    def row_number(self) -> str:
        before = sql.literal([0, *accumulate(self.extents)])
        return f"({before}[risklist_part::bigint + 1] + risklist_position::bigint + 1)"

    def only(self, name: str) -> str:
        """A relation with this column. Naming them all for each would take time as their square."""
        is_whole = self.parts and self.parts.relation == self.relation
        return self.parts.rows(name) if self.parts and is_whole else self.relation

    def require_unchanged(self) -> None:
        if self.workspace.watch:
            self.workspace.watch.require_unchanged()


def fix_rows(workspace: Workspace, location: Location, *, as_parquet: bool = False) -> Table:
    workspace = replace(workspace, columns=len(location.types))
    hides_place = not PLACE_COLUMNS.isdisjoint(map(fold, location.types))
    if location.kind == "text":
        return _of_text(workspace.without_database(), location)
    if location.kind == "parquet" and not hides_place:
        cells = {name: sql.name(name) for name in location.types} | location.partitions
        watching = _watching(workspace.without_database(), location, location.files)
        table = _measured(watching, location, Parts(location.files, cells))
        # A frame is written anew for each run.
        return _by_content(table) if location.files[0].parent == workspace.frames else table
    if location.kind == "table" and workspace.database and not as_parquet and not hides_place:
        relation = (
            f"(select *, 0 as risklist_part, rowid as risklist_position from {location.relation})"
        )
        watched = (workspace.database, Path(f"{workspace.database}.wal"))
        table = _measured(_watching(workspace, location, watched), location, relation)
        # Deleted rows leave gaps, and a rowid is then no row number.
        if sum(table.extents) == table.row_count:
            # Each run's own record changes a database that is also the results file.
            return _by_content(table) if workspace.database == workspace.results else table
    log.info("Reading %s", location.title)
    if location.kind in ("sqlite", "postgresql") and (url := workspace.database_url):
        raw = _new_file(workspace)
        query = copy_rows(workspace, url, location.relation, list(location.types), raw)
        table = snapshot(workspace, location, query)
        raw.unlink()
        return table
    query = f"from {location.relation}" if location.kind == "table" else location.relation
    return snapshot(_watching(workspace, location, location.files), location, query)


def snapshot(workspace: Workspace, location: Location, query: str) -> Table:
    """Copy a query that has the location's columns. Each keeps the type that it has there."""
    file, stored, cells = _new_file(workspace), {}, {}
    with connect(workspace) as con:
        found = column_types(con, query)
        types = {name: found[name] for name in location.types}
        caseless = _caseless(con, query, [name for name in types if types[name] == "VARCHAR"])
        for place, (name, kind) in enumerate(types.items()):
            copy, as_text = f"c{place}", bool(UNSTORED.search(kind))
            stored[copy] = sql.name(name) + "::varchar" * as_text
            cells[name] = copy + f"::{kind}" * as_text + " collate nocase" * (name in caseless)
        copying = f"select {aliased(stored)} from (\n{query}\n)"
        write_parquet(con, copying, file, CELL_BYTES * len(stored))
    if workspace.watch:
        workspace.watch.require_unchanged()
    copied = replace(workspace, database=None, watch=None)
    return _by_content(_measured(copied, replace(location, types=types), Parts((file,), cells)))


def _caseless(con: Connection, query: str, names: list[str]) -> list[str]:
    """The columns that compare without regard to letter case, which their type does not show."""
    if not names:
        return []
    capitals = aliased(dict.fromkeys(names, "'A'"))
    selected = ", ".join(map(sql.name, names))
    probe = sql.load("sources/caseless", selected=selected, source=query, capitals=capitals)
    answers = fetch_all(con, probe)[0].values()
    return [name for name, is_equal in zip(names, answers, strict=True) if is_equal]


def _of_text(workspace: Workspace, location: Location) -> Table:
    log.info("Reading %s", location.title)
    watch = Watch.of(location.title, location.files)
    copies = [_new_file(workspace) for _ in location.files]
    names = [name for name in location.types if name not in location.partitions]
    with connect(replace(workspace, watch=watch)) as con:
        for file, layout, copy in zip(location.files, location.layouts, copies, strict=True):
            copy_cells(con, file, layout, location.options, names, copy)
    watch.require_unchanged()
    return of_copies(workspace, location, copies)


def of_copies(workspace: Workspace, location: Location, files: list[Path]) -> Table:
    """The rows of scratch files that hold the location's columns as c0, c1 and so on."""
    cells = {name: f"c{place}" for place, name in enumerate(location.types)} | location.partitions
    return _by_content(_measured(workspace, location, Parts(tuple(files), cells, are_alike=True)))


def _watching(workspace: Workspace, location: Location, files: tuple[Path, ...]) -> Workspace:
    return replace(workspace, watch=Watch.of(location.title, files))


def _measured(workspace: Workspace, location: Location, rows: Parts | str) -> Table:
    relation, parts = (rows, None) if isinstance(rows, str) else (rows.relation, rows)
    with connect(workspace) as con:
        counted = fetch_all(con, sql.load("sources/extents", source=relation))
    found = {part["part"]: part for part in counted}
    extents = tuple(
        found[i]["extent"] if i in found else 0 for i in range(max(found, default=0) + 1)
    )
    row_count = sum(part["row_count"] for part in found.values())
    fingerprint = digest(location.relation, workspace.watch and workspace.watch.state)
    return Table(location, workspace, relation, row_count, extents, fingerprint, parts=parts)


def _by_content(table: Table) -> Table:
    with connect(table.workspace) as con:
        content = content_digest(con, table.relation)
    return replace(table, fingerprint=digest(list(table.location.types.items()), content))


def content_digest(con: Connection, relation: str) -> str | None:
    content: str | None = fetch_value(con, sql.load("sources/digest", source=relation))
    return content


def some_rows(table: Table, count: int, name: str | None = None) -> str:
    """A relation of about so many rows, drawn at random. With `name`, one column will do."""
    highest = min(2**64 - 1, 2**64 * count // table.row_count)
    draw = "hash(risklist_position, risklist_part)"
    return (
        f"(from {table.only(name) if name else table.relation} where {draw} <= {highest}::ubigint)"
    )


def _new_file(workspace: Workspace) -> Path:
    if workspace.scratch is None:
        raise ValueError("Copying a source needs a scratch folder.")
    return workspace.scratch / f"source-{secrets.token_hex(4)}.parquet"
