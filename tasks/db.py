"""The one place that opens DuckDB, runs a query and knows what DuckDB's errors mean."""

import glob
import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import duckdb

from risklist import sql
from risklist.errors import RisklistError, SettingsError, TransientError
from risklist.host import MEGABYTES_A_THREAD, cores
from risklist.progress import LASTING
from risklist.settings.databases import locate_database
from risklist.settings.study import Settings
from risklist.tasks.digests import digest

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from risklist.models.data.arrays import Floats

log = logging.getLogger(__name__)

Connection = duckdb.DuckDBPyConnection
QueryError = duckdb.Error
# What a mistake in a user's own SQL raises.
SQL_MISTAKES = (
    duckdb.ParserException,
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.ConversionException,
)
MalformedInput = duckdb.InvalidInputException
Record = dict[str, Any]

# Sorting or scanning a wide table holds a block of every column at once.
MEGABYTES_A_COLUMN = 2
POLL_SECONDS = 0.2
CELL_BYTES = 16
GROUP_BYTES = 32 * 2**20
FEWEST_GROUP_ROWS, MOST_GROUP_ROWS = 2_048, 61_440
STREAMED_ROWS = 32_768


class LockedError(RisklistError):
    """Another connection holds a database file."""


@dataclass(frozen=True)
class Watch:
    """Files that must not change while a source is read."""

    title: str
    files: tuple[Path, ...]
    state: str

    @classmethod
    def of(cls, title: str, files: tuple[Path, ...]) -> Self:
        stats = [(file, file.stat()) for file in files if file.exists()]
        state = digest([(file, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats])
        return cls(title, files, state)

    @property
    def is_unchanged(self) -> bool:
        return self == self.of(self.title, self.files)

    def require_unchanged(self) -> None:
        if not self.is_unchanged:
            raise RisklistError(
                f"{self.title} changed while it was being read. Run again."
            ) from None


@dataclass(frozen=True)
class Workspace:
    """What a connection needs. It is plain data, so it can go to a task or another machine."""

    folder: Path
    scratch: Path | None = None
    database: Path | None = None
    results: Path | None = None
    memory_limit: str | None = None
    threads: int | None = None
    wait_seconds: float = 60
    database_url: str | None = None  # Of SQLite or PostgreSQL, which DuckDB does not open.
    frames: Path | None = None
    # If these files have changed, that is the cause of any failure to read them.
    watch: Watch | None = None
    columns: int = 0  # Of the source that is being read.

    @classmethod
    def of(cls, study: Settings, scratch: Path | None = None) -> Self:
        return cls(
            study.folder,
            scratch,
            study.database_path,
            study.results_path,
            study.scoring.memory_limit,
            study.scoring.threads,
            study.wait_seconds,
            study.database_url,
            study.frames,
        )

    @classmethod
    def here(cls, scratch: Path | None, database: str | None) -> Self:
        """For a command that has no study."""
        file, url = locate_database(database, Path.cwd())
        return cls(Path.cwd(), scratch, file, database_url=url)

    def without_database(self) -> Self:
        return replace(self, database=None)


@contextmanager
def connect(workspace: Workspace, *, threads: int | None = None) -> Iterator[Connection]:
    """An in-memory connection, with the workspace's database, if it has one, attached read-only."""
    allowed = workspace.threads or cores()
    megabytes = max(MEGABYTES_A_THREAD * max(allowed, 2), MEGABYTES_A_COLUMN * workspace.columns)
    # A folder of its own: connections that spill to one folder overwrite each other's files.
    with (
        TemporaryDirectory(dir=workspace.scratch, prefix="spill-") as spill,
        _errors_explained(workspace.watch),
    ):
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": workspace.memory_limit or f"{megabytes}MB",
            "threads": threads or allowed,
            "temp_directory": spill,
        }
        with duckdb.connect(config=config) as con:
            # In Jupyter without ipywidgets it is off, and setting it is an error.
            if con.sql("select current_setting('enable_progress_bar')").fetchall()[0][0]:
                con.execute("set enable_progress_bar = false")
            con.execute("set global timezone = 'UTC'")
            # Else each query of one column would parse what a file says of all of them.
            con.execute("set global parquet_metadata_cache = true")
            con.execute(f"set global file_search_path = {sql.literal(workspace.folder)}")
            if workspace.database:
                if not workspace.database.is_file():
                    raise SettingsError(f"The database {workspace.database} does not exist.")
                # Under the name that DuckDB gives it, which the user's own views may use.
                attach(con, workspace.database, None, wait_seconds=workspace.wait_seconds)
            yield con


def attach(
    con: Connection,
    path: Path,
    alias: str | None,
    *,
    wait_seconds: float = 0,
    options: str = "read_only",
) -> None:
    """Attach a file and make it the default, waiting a bounded time for whoever holds it."""
    named = f" as {sql.name(alias)}" if alias else ""
    for _ in patience(wait_seconds, path):
        try:
            con.execute(f"attach {sql.literal(path)}{named} ({options})")
        except duckdb.Error as error:
            holder = _holder(error)
            if holder is None and "sqlite" in headline(error).replace(str(path), ""):
                raise SettingsError(
                    f"{path.name} is a SQLite file. Name it as sqlite:///{path.name}."
                ) from None
            if holder is None:
                raise
        else:
            newest = "select database_name from duckdb_databases() order by database_oid desc"
            con.execute(f"use {sql.name(alias or fetch_value(con, newest))}")
            return
    raise LockedError(
        f"{path.name} is held by {holder}. Close that connection, or raise wait_seconds."
    )


def patience(seconds: float, path: Path) -> Iterator[float]:
    """Yield the time waited so far, at once and then at intervals until it is up."""
    start, told = time.monotonic(), False
    yield 0.0
    while (waited := time.monotonic() - start) < seconds:
        if waited > 2 and not told:
            log.info("Waiting up to %g s for %s", seconds, path.name, extra=LASTING)
            told = True
        time.sleep(POLL_SECONDS)
        yield waited


# DuckDB has no types for the causes below, so its text is read, here alone. tests/test_db.py
# provokes each cause, and fails if the text changes.
def _holder(error: duckdb.Error) -> str | None:
    text = str(error)
    if found := re.search(r"(?:held|open) in\s+(.*?\(PID \d+\)|PID \d+)", text):
        return found[1]
    if "Unique file handle conflict" in text:
        return "another connection in this process"
    return "another process" if "Could not set lock" in text else None


def _kind_of(error: OSError) -> type[duckdb.Error]:
    kinds: dict[str, type[duckdb.Error]] = {
        "Conversion": duckdb.ConversionException,
        "INTERRUPT": duckdb.InterruptException,
        "Invalid Input": duckdb.InvalidInputException,
        "IO": duckdb.IOException,
        "Out of Memory": duckdb.OutOfMemoryException,
    }
    return kinds.get(str(error).partition(" Error: ")[0], duckdb.Error)


@contextmanager
def _errors_explained(watch: Watch | None = None) -> Iterator[None]:
    # Never chained: further down, DuckDB's messages can quote a whole row.
    try:
        try:
            yield
        except Exception:
            if watch:
                watch.require_unchanged()
            raise
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        text = headline(error)
        if "No space left" in text or "File too large" in text:
            raise OSError(28, "No space left on device") from None
        if isinstance(error, duckdb.OutOfMemoryException):
            raise RisklistError(f"{text} Raise scoring.memory_limit.") from None
        if isinstance(error, duckdb.IOException) and "not a valid DuckDB" not in text:
            raise TransientError(text) from None
        raise RisklistError(text) from None
    except RuntimeError as error:
        if "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise


def headline(error: Exception, *, with_hints: bool = True) -> str:
    lines = str(error).splitlines() or [""]
    if isinstance(error, duckdb.ConstraintException):
        return re.sub(r' ".*"', "", lines[0])  # The key that it quotes is a person's.
    if place := re.search(r"CSV Error on Line: (\d+)", lines[0]):
        return _csv_fault(str(error), int(place[1]))
    hints = [line for line in lines[1:3] if line.startswith(("Did you mean", "Candidate bindings"))]
    return " ".join([lines[0], *hints] if with_hints else lines[:1])


def _csv_fault(text: str, line: int) -> str:
    """In a user's query. Among DuckDB's many lines is the whole row, which is left out."""
    file = re.search(r"^ +file = (.*)", text, re.MULTILINE)
    where = f"A query cannot read {Path(file[1]).name if file else 'a CSV file'}, line {line:,}"
    own = "name the file itself as the source"
    if cell := re.search(r'converting column "(.*?)"\. Could not \w+ .*?"(.*)"', text):
        return (
            f"{where}: {cell[1]} has {cell[2][:40]!r}, which does not fit the column's type. "
            "DuckDB guesses that from the first rows. Use read_csv with sample_size = -1 or "
            f"all_varchar = true, or {own}."
        )
    if cells := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
        return f"{where}: it does not have the header's {cells[1]} cells. Fix or remove the line."
    fault = "is not UTF-8" if "Invalid unicode" in text else "is too long, or has a stray quote"
    return f"{where}: it {fault}. Fix the line, give read_csv the file's options, or {own}."


def unknown_column(error: Exception) -> str | None:
    found = re.search(r'column "(.+?)" (?:was )?not found', str(error))
    return found[1] if found else None


def is_one_select(con: Connection, query: str) -> bool:
    statements = con.extract_statements(query)
    return len(statements) == 1 and statements[0].type == duckdb.StatementType.SELECT


@contextmanager
def _timed(query: str) -> Iterator[None]:
    """Only a query file's name is logged: the text may hold values about people."""
    start = time.perf_counter()
    yield
    if isinstance(query, sql.Query):
        log.debug("Query %s took %.3f s", query.name, time.perf_counter() - start)


def execute(con: Connection, query: str, /, **values: object) -> None:
    with _timed(query):
        con.execute(query, values or None)


def fetch_all(con: Connection, query: str, /, **values: object) -> list[Record]:
    with _timed(query):
        result = con.execute(query, values or None)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def fetch_value(con: Connection, query: str, /, **values: object) -> Any:
    """The first value of the first row, or None."""
    found = fetch_all(con, query, **values)
    return next(iter(found[0].values())) if found else None


def fetch_frame(con: Connection, query: str, /, **values: object) -> "pd.DataFrame":
    with _timed(query):
        return con.execute(query, values or None).df()


@contextmanager
def stream(con: Connection, query: str, rows: int) -> Iterator["pa.RecordBatchReader"]:
    """A query's rows as Arrow batches. It fails with DuckDB's own errors, however late."""
    import pyarrow as pa

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            yield from reader
        except OSError as error:
            # Arrow passes on only the text, and an OSError is trusted to quote no cell.
            raise _kind_of(error)(str(error)) from None

    with con.sql(query).to_arrow_reader(rows) as reader:
        yield pa.RecordBatchReader.from_batches(reader.schema, batches())


def fetch_matrix(con: Connection, query: str) -> "Floats":
    """A query's numbers, column-major, with NaN for NULL."""
    import numpy as np

    with _timed(query), stream(con, query, STREAMED_ROWS) as reader:
        parts = [np.empty((len(reader.schema), 0)), *(as_floats(b.columns) for b in reader)]
    return np.hstack(parts).T


def keep_rows(con: Connection, name: str, query: str, /, **values: object) -> str:
    """Work out a query's rows once, for several that read them. Returns their relation."""
    with _timed(query):
        con.execute(f"create or replace temp table risklist_{name} as {query}", values or None)
    return f"risklist_{name}"


def select_from(relation: str, /, **columns: str) -> str:
    """A relation of named expressions over another, to fill a query's slot."""
    return f"(select {aliased(columns)} from {relation})"


def column_types(con: Connection, query: str) -> dict[str, str]:
    relation = con.sql(query)
    return dict(zip(relation.columns, map(str, relation.types), strict=True))


def write_parquet(
    con: Connection, query: str, file: Path, row_bytes: int = 1, /, **values: object
) -> None:
    """A row group is held in memory until it is whole, so give `row_bytes` if rows may be wide."""
    fitting = min(max(GROUP_BYTES // row_bytes, FEWEST_GROUP_ROWS), MOST_GROUP_ROWS)
    for rows in dict.fromkeys([fitting, FEWEST_GROUP_ROWS]):
        copy = f"copy (\n{query}\n) to {sql.literal(file)} (format parquet, row_group_size {rows})"
        try:
            with _timed(query):
                con.execute(copy, values or None)
            return
        except duckdb.OutOfMemoryException:
            # Long text makes rows wider than their columns show.
            if rows == FEWEST_GROUP_ROWS:
                raise


def write_plain_parquet(con: Connection, query: str, file: Path) -> None:
    """For ids and risks, which seldom repeat: trying to compress them costs more than it saves."""
    options = "format parquet, compression uncompressed, dictionary_size_limit 0"
    with _timed(query):
        con.execute(f"copy (\n{query}\n) to {sql.literal(file)} ({options})")


def parquet(*files: Path) -> str:
    return f"read_parquet({sql.literal(map(exactly, files))}, hive_partitioning = false)"


def exactly(file: Path) -> str:
    """DuckDB's readers take every path for a pattern."""
    return glob.escape(str(file))


def aliased(expressions: Mapping[str, str]) -> str:
    return ", ".join(f"{cell} as {sql.name(alias)}" for alias, cell in expressions.items())


def as_floats(columns: list[Any]) -> "Floats":
    """Arrow columns as the rows of one array."""
    import numpy as np

    return np.array([column.to_numpy(zero_copy_only=False) for column in columns], dtype=float)
