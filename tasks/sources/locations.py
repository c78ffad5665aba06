"""Works out what a study's text names (files, a table or a query) and its columns, cheaply."""

import glob
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from risklist import limits, sql
from risklist.errors import SettingsError, suggest
from risklist.settings.study import ReadOptions
from risklist.tasks.db import (
    Connection,
    QueryError,
    Record,
    Workspace,
    column_types,
    connect,
    exactly,
    fetch_all,
    headline,
    is_one_select,
)
from risklist.tasks.sources.files.text import Layout, find_layout
from risklist.tasks.sources.names import fold

FILE_NAME = re.compile(r"\.(csv|tsv|tab|txt|gz|parquet|pq|xlsx|xlsm)$|[*/\\]", re.IGNORECASE)
OTHER_FORMATS = (".xls", ".ods", ".json", ".jsonl", ".zip", ".duckdb", ".db", ".sqlite", ".feather")
COMMENTS = r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*"
QUERY = re.compile(rf"{COMMENTS}(select|with|from|values)\b[\s(*'\"]", re.IGNORECASE | re.DOTALL)
STATEMENT = re.compile(
    rf"{COMMENTS}(alter|attach|call|copy|create|delete|drop|export|insert|install|load|merge|"
    r"pivot|pragma|set|truncate|update)\s|.*;",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Location:
    title: str
    kind: Literal["text", "parquet", "table", "query"]
    types: dict[str, str]
    # A table's quoted name, or a SELECT.
    relation: str = ""
    files: tuple[Path, ...] = ()
    layouts: tuple[Layout, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)

    def find(self, name: str) -> str | None:
        return next((column for column in self.types if fold(column) == fold(name)), None)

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
    path = workspace.folder / os.path.expanduser(text)
    if os.path.isfile(path):
        location = _files(workspace, path.name, [path], options, wanted)
    elif table := _table(workspace, text, options):
        location = table
    elif QUERY.match(text):
        location = _query(workspace, text, options)
    elif STATEMENT.match(text) and not re.search(r"\.(csv|tsv|gz|parquet|xlsx)$", text):
        raise _not_a_select()
    elif FILE_NAME.search(text) or path.is_dir():
        location = _files(workspace, text, _matching(workspace, text), options, wanted)
    elif workspace.database:
        hint = suggest(text, _tables(workspace))
        raise SettingsError(f"{workspace.database.name} has no table {text!r}. {hint}")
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


def _matching(workspace: Workspace, text: str) -> list[Path]:
    pattern = os.path.expanduser(text)
    found = sorted(glob.glob(pattern, root_dir=workspace.folder, recursive=True))
    if files := [workspace.folder / name for name in found if (workspace.folder / name).is_file()]:
        return files
    path = workspace.folder / pattern
    if path.is_dir():
        raise SettingsError(f"{text} is a folder. Name its files, as in {text.rstrip('/')}/*.csv.")
    nearby = [other.name for other in path.parent.glob("*") if FILE_NAME.search(other.name)]
    hint = f" {suggest(path.name, nearby)}" if nearby else ""
    raise SettingsError(f"There is no file {path}.{hint}")


def _files(
    workspace: Workspace,
    title: str,
    files: list[Path],
    options: ReadOptions,
    wanted: Collection[str],
) -> Location:
    suffixes = {file.suffix.lower() for file in files}
    if other := suffixes.intersection(OTHER_FORMATS):
        raise SettingsError(
            f"{title}: {min(other)} files are not read. Use CSV, TSV, Parquet or xlsx, or name a "
            "DuckDB file as the database and one of its tables here."
        )
    if suffixes & {".parquet", ".pq"}:
        listed = sql.literal(map(exactly, files))
        hive = str(title != files[0].name)
        query = f"from read_parquet({listed}, union_by_name = true, hive_partitioning = {hive})"
        with connect(workspace.without_database()) as con:
            types = _types(con, title, query)
        return Location(title, "parquet", types, query, tuple(files), options=options)
    layouts = tuple(find_layout(file, options, wanted) for file in files)
    for file, layout in zip(files, layouts, strict=True):
        folded = [fold(name) for name in layout.names]
        if twice := [name for name in layout.names if folded.count(fold(name)) > 1]:
            raise SettingsError(
                f"{file.name} has two columns named {twice[0][:40]!r}. Rename one or, if that row "
                "is not the header, set read.skip."
            )
        if odd := set(folded) ^ {fold(name) for name in layouts[0].names}:
            raise SettingsError(
                f"Only one of {files[0].name} and {file.name} has a column {min(odd)!r}."
            )
    types = dict.fromkeys(layouts[0].names, "VARCHAR")
    return Location(title, "text", types, "", tuple(files), layouts, options)


def _query(workspace: Workspace, text: str, options: ReadOptions) -> Location:
    with connect(workspace) as con:
        try:
            is_select = is_one_select(con, text)
        except QueryError as error:
            raise SettingsError(f"The query cannot be read: {headline(error)}") from None
        if not is_select:
            raise _not_a_select()
        # query() takes the text as it is, with any closing semicolon or comment.
        relation = f"from query({sql.literal(text)})"
        return Location(
            "the query", "query", _types(con, "The query", relation), relation, options=options
        )


def _tables(workspace: Workspace) -> dict[str, Record]:
    with connect(workspace) as con:
        found = fetch_all(con, sql.load("sources/tables"))
    return {f"{t['table_schema']}.{t['table_name']}".removeprefix("main."): t for t in found}


def _table(workspace: Workspace, text: str, options: ReadOptions) -> Location | None:
    if not workspace.database or FILE_NAME.search(text):
        return None
    spellings = {fold(text), fold(text.replace('"', ""))}
    for name, table in _tables(workspace).items():
        if spellings & {fold(name), fold(f"main.{name}")}:
            quoted = f"{sql.name(table['table_schema'])}.{sql.name(table['table_name'])}"
            with connect(workspace) as con:
                types = _types(con, text, f"from {quoted}")
            if table["is_table"]:
                return Location(text, "table", types, quoted, options=options)
            return Location(text, "query", types, f"from {quoted}", options=options)
    return None


def _types(con: Connection, title: str, query: str) -> dict[str, str]:
    try:
        return column_types(con, query)
    except QueryError as error:
        raise SettingsError(f"{title} cannot be read: {headline(error)}") from None


def _not_a_select() -> SettingsError:
    return SettingsError(
        "A source must be a file, a table, a view or a single SELECT. Nothing was run."
    )
