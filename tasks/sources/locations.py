"""Works out what a study's text names (files, a table or a query) and its columns, cheaply."""

import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Literal

from risklist import limits, sql
from risklist.errors import SettingsError, suggest
from risklist.settings.databases import refuse_password
from risklist.settings.python_values import FRAME
from risklist.settings.study import ReadOptions
from risklist.tasks.db import (
    Connection,
    QueryError,
    Workspace,
    aliased,
    column_types,
    connect,
    exactly,
    headline,
    is_one_select,
)
from risklist.tasks.sources.databases.catalogue import find_table, list_tables
from risklist.tasks.sources.databases.copying import column_names
from risklist.tasks.sources.databases.drivers import engine_of, title_of
from risklist.tasks.sources.files.frames import frame_file
from risklist.tasks.sources.files.layouts import Layout, find_layout
from risklist.tasks.sources.files.parts import FILE_NAME, find_parts, partitions, require_alike
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.user_sql import NOT_A_SELECT, QUERY, STATEMENT, from_folder

OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".json", ".jsonl", ".zip", ".duckdb", ".db", ".sqlite"}
OTHER_FORMATS |= {".feather", ".dta", ".sas7bdat", ".xpt", ".sav", ".rds", ".rdata", ".pkl"}
# pandas stores its index only in the parts where it is out of order.
PANDAS_INDEX = re.compile(r"__index_level_\d+__")


@dataclass(frozen=True)
class Location:
    title: str
    kind: Literal["text", "parquet", "table", "query", "sqlite", "postgresql"]
    types: dict[str, str]  # SQLite's and PostgreSQL's are VARCHAR until their rows are read.
    # A table's quoted name, or a SELECT.
    relation: str = ""
    files: tuple[Path, ...] = ()
    layouts: tuple[Layout, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    partitions: dict[str, str] = field(default_factory=dict)  # SQL for columns that are folders.
    zones: dict[str, str] = field(default_factory=dict)  # Of the columns of times that keep one.

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {fold(column): column for column in reversed(self.types)}

    def find(self, name: str) -> str | None:
        return self._by_folded_name.get(fold(name))

    def require(self, name: str, setting: str) -> str:
        if found := self.find(name):
            return found
        hint = suggest(name, self.types)
        if self.kind == "text" and not get_close_matches(fold(name), [*map(fold, self.types)]):
            hint += " If those are not its columns, set read.delimiter or read.skip."
        raise SettingsError(f"{setting} is {name!r}, but {self.title} has no such column. {hint}")


def locate(
    workspace: Workspace, text: str, options: ReadOptions, wanted: Collection[str] = ()
) -> Location:
    """`wanted` are columns that the source should have. They help to find a file's header."""
    refuse_password(text)
    path = workspace.folder / os.path.expanduser(text)
    has_database = workspace.database or workspace.database_url
    frame = workspace.frames and frame_file(workspace.frames, text)
    is_file = os.path.isfile(path) or (frame and frame.exists()) or FILE_NAME.search(text)
    tables = list_tables(workspace) if has_database and not is_file else []
    if frame and frame.exists():
        location = _parquet(workspace, text, {text: frame}, options)
    elif text.startswith(FRAME) and not is_file:
        raise SettingsError(f"The plan was made with {text}. Give it again, or plan again.")
    elif os.path.isfile(path):
        location = _files(workspace, path.name, {path.name: path}, options, wanted)
    elif table := find_table(tables, text):
        location = _select(workspace, text, f"select * from {table.quoted}", options)
        if location.kind == "query" and not table.definition:
            location = replace(location, kind="table", relation=table.quoted)
    elif QUERY.match(text):
        location = _select(workspace, "the query", _checked(workspace, text), options)
    elif STATEMENT.match(text) and not re.search(r"\.(csv|tsv|gz|parquet|xlsx)$", text):
        raise SettingsError(NOT_A_SELECT)
    elif FILE_NAME.search(text) or os.path.isdir(path):
        location = _files(workspace, text, find_parts(workspace.folder, text), options, wanted)
    elif has_database:
        title = has_database.name if isinstance(has_database, Path) else title_of(has_database)
        hint = suggest(text, [table.title for table in tables])
        raise SettingsError(f"{title} has no table {text!r}. {hint}")
    else:
        raise SettingsError(
            f"There is no file {text!r}. If it is a table, set the database that holds it."
        )
    if len(location.types) > limits.COLUMNS:
        raise SettingsError(
            f"{location.title} has {len(location.types):,} columns; "
            f"the limit is {limits.COLUMNS:,}."
        )
    return location


def _files(
    workspace: Workspace,
    title: str,
    parts: dict[str, Path],
    options: ReadOptions,
    wanted: Collection[str],
) -> Location:
    suffixes = {file.suffix.lower() for file in parts.values()}
    if other := suffixes.intersection(OTHER_FORMATS):
        raise SettingsError(
            f"{title}: {min(other)} files are not read. Use CSV, TSV, Parquet or xlsx, or name a "
            "DuckDB or SQLite file as the database and one of its tables here."
        )
    if suffixes & {".parquet", ".pq"}:
        return _parquet(workspace, title, parts, options)
    layouts = {part: find_layout(file, options, wanted) for part, file in parts.items()}
    for part, layout in layouts.items():
        _refuse_twice(part, layout.names, " or, if that row is not the header, set read.skip")
    require_alike({part: layout.names for part, layout in layouts.items()})
    names = next(iter(layouts.values())).names
    # A glob of text files has never had partitions, and a new column would become a feature.
    is_folder = os.path.isdir(workspace.folder / os.path.expanduser(title))
    found = partitions(list(parts), names) if is_folder else {}
    return Location(
        title,
        "text",
        dict.fromkeys([*names, *found], "VARCHAR"),
        files=tuple(parts.values()),
        layouts=tuple(layouts.values()),
        options=options,
        partitions={name: f"{cell}::varchar" for name, cell in found.items()},
    )


def _parquet(
    workspace: Workspace, title: str, parts: dict[str, Path], options: ReadOptions
) -> Location:
    def reader(*files: Path) -> str:
        listed = sql.literal(map(exactly, files))
        return f"from read_parquet({listed}, union_by_name = true, hive_partitioning = false)"

    files = tuple(parts.values())
    with connect(workspace.without_database()) as con:
        columns = {
            part: [n for n in _types(con, part, reader(file)) if not PANDAS_INDEX.fullmatch(n)]
            for part, file in parts.items()
        }
        require_alike(columns)
        found = partitions(list(parts), next(iter(columns.values())))
        query = f"select *, {aliased(found)} {reader(*files)}"
        types = _types(con, title, query)
    if found and "file_index" in map(fold, types):
        raise SettingsError(f"{title} has both partitions and a column file_index. Rename it.")
    zones = _zones(files[0]) if any("TIME ZONE" in kind for kind in types.values()) else {}
    return Location(
        title, "parquet", types, query, files, options=options, partitions=found, zones=zones
    )


def _zones(file: Path) -> dict[str, str]:
    """pandas and Polars keep a column's time zone where only Arrow reads it."""
    import pyarrow.parquet as pq

    return {f.name: zone for f in pq.read_schema(file) if (zone := getattr(f.type, "tz", None))}


def _checked(workspace: Workspace, text: str) -> str:
    """A user's SELECT, fit to be a subquery."""
    if workspace.database_url:
        return re.sub(r";\s*(--[^\n']*\s*)*$", "", text)
    with connect(workspace.without_database()) as con:
        try:
            is_select = is_one_select(con, text)
        except QueryError as error:
            raise SettingsError(f"The query cannot be read: {headline(error)}") from None
        if not is_select:
            raise SettingsError(NOT_A_SELECT)
        # query() takes the text as it is, with any closing semicolon or comment.
        return f"from query({sql.literal(from_folder(con, text, workspace.folder))})"


def _select(workspace: Workspace, title: str, query: str, options: ReadOptions) -> Location:
    if url := workspace.database_url:
        names = column_names(workspace, url, query)
        _refuse_twice(title, names)
        types = dict.fromkeys(names, "VARCHAR")
        return Location(title, engine_of(url), types, query, options=options)
    with connect(workspace) as con:
        types = _types(con, "The query" if title == "the query" else title, query)
    return Location(title, "query", types, query, options=options)


def _refuse_twice(title: str, names: list[str], other_fix: str = "") -> None:
    counts = Counter(map(fold, names))
    if twice := [name for name in names if counts[fold(name)] > 1]:
        raise SettingsError(
            f"{title} has two columns named {twice[0][:40]!r}. Rename one{other_fix}."
        )


def _types(con: Connection, title: str, query: str) -> dict[str, str]:
    try:
        return column_types(con, query)
    except QueryError as error:
        raise SettingsError(f"{title} cannot be read: {headline(error)}") from None
