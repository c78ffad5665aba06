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
    Workspace,
    aliased,
    connect,
    exactly,
    rows,
    value,
    write_parquet,
)
from risklist.tasks.runs.run import digest
from risklist.tasks.sources.files.text import copy_cells, fold
from risklist.tasks.sources.locations import Location

log = logging.getLogger(__name__)

# A column of one of these names hides DuckDB's own.
PLACE_COLUMNS = {"rowid", "file_index", "file_row_number"}
# Parquet would store these as floats, and lose digits of an id.
LONG_INTEGERS = ("HUGEINT", "UHUGEINT", "BIGNUM")


@dataclass(frozen=True)
class Source:
    origin: Location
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
            raise RisklistError(f"{self.origin.title} changed while it was being read. Run again.")


def open_source(workspace: Workspace, origin: Location, *, as_parquet: bool = False) -> Source:
    hides_place = not PLACE_COLUMNS.isdisjoint(map(fold, origin.types))
    if origin.kind == "text":
        return _of_text(workspace.without_database(), origin)
    if origin.kind == "parquet" and not hides_place:
        hive = origin.title != origin.files[0].name
        names = {name: name for name in origin.types}
        relation = _parquet_rows(origin.files, names, hive=hive)
        return _measured(workspace.without_database(), origin, relation, origin.files)
    if origin.kind == "table" and workspace.database and not as_parquet and not hides_place:
        relation = f"(\n{sql.load('sources/table_rows', table_name=origin.relation)})"
        watched = (workspace.database, Path(f"{workspace.database}.wal"))
        source = _measured(workspace, origin, relation, watched)
        # Deleted rows leave gaps, and a rowid is then no row number.
        if sum(source.extents) == source.row_count:
            # Each run's own record changes a database that is also the results file.
            return _by_content(source) if workspace.database == workspace.results else source
    query = f"from {origin.relation}" if origin.kind == "table" else origin.relation
    return snapshot(workspace, origin, query)


def snapshot(workspace: Workspace, origin: Location, query: str) -> Source:
    log.info("Reading %s", origin.title)
    file = _new_file(workspace)
    stored = {
        f"c{place}": sql.name(name) + ("::varchar" if kind in LONG_INTEGERS else "")
        for place, (name, kind) in enumerate(origin.types.items())
    }
    with connect(workspace) as con:
        write_parquet(con, f"select {aliased(stored)} from (\n{query}\n)", file)
    relation = _parquet_rows([file], dict(zip(origin.types, stored, strict=True)))
    return _by_content(_measured(workspace.without_database(), origin, relation, ()))


def _of_text(workspace: Workspace, origin: Location) -> Source:
    log.info("Reading %s", origin.title)
    before = _state(origin.files)
    copies = [_new_file(workspace) for _ in origin.files]
    with connect(workspace) as con:
        for file, layout, copy in zip(origin.files, origin.layouts, copies, strict=True):
            copy_cells(con, file, layout, origin.options, list(origin.types), copy)
    names = {name: f"c{place}" for place, name in enumerate(origin.types)}
    source = _measured(workspace, origin, _parquet_rows(copies, names), ())
    replace(source, watched=origin.files, state=before).require_unchanged()
    return _by_content(source)


def _parquet_rows(files: Iterable[Path], names: dict[str, str], *, hive: bool = False) -> str:
    selected = aliased({name: sql.name(stored) for name, stored in names.items()})
    listed = sql.literal(map(exactly, files))
    return (
        f"(\n{sql.load('sources/parquet_rows', selected=selected, files=listed, hive=str(hive))})"
    )


def _measured(
    workspace: Workspace, origin: Location, relation: str, watched: tuple[Path, ...]
) -> Source:
    state = _state(watched)
    with connect(workspace) as con:
        parts = {
            part["part"]: part for part in rows(con, sql.load("sources/extents", source=relation))
        }
    extents = tuple(
        parts[i]["extent"] if i in parts else 0 for i in range(max(parts, default=0) + 1)
    )
    row_count = sum(part["row_count"] for part in parts.values())
    fingerprint = digest(origin.relation, state)
    return Source(origin, workspace, relation, row_count, extents, watched, state, fingerprint)


def _by_content(source: Source) -> Source:
    hashed = ", ".join([*map(sql.name, source.origin.types), "risklist_part", "risklist_position"])
    with connect(source.workspace) as con:
        content = value(con, sql.load("sources/digest", hashed=hashed, source=source.relation))
    return replace(source, fingerprint=digest(list(source.origin.types.items()), content))


def _state(files: Iterable[Path]) -> str:
    stats = [(file, file.stat()) for file in files if file.exists()]
    return digest([(file, own.st_size, own.st_mtime_ns, own.st_ctime_ns) for file, own in stats])


def _new_file(workspace: Workspace) -> Path:
    if workspace.scratch is None:
        raise ValueError("Copying a source needs a scratch folder.")
    return workspace.scratch / f"source-{secrets.token_hex(4)}.parquet"
