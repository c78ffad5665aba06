"""The one place that opens SQLite and PostgreSQL, through Arrow's ADBC drivers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from risklist.errors import RisklistError, SettingsError, TransientError
from risklist.settings.databases import SQLITE
from risklist.tasks.db import Record

Cursor = Any
Engine = Literal["sqlite", "postgresql"]

# By SQLSTATE's class: a lost connection, a conflict, a shortage, a shutdown.
PASSING_FAULTS = ("08", "40", "53", "57")
PREFIXES = re.compile(r"^([A-Z_]+: +|\[\w+\]:? |Failed to [\w ]+: )+")


def engine_of(url: str) -> Engine:
    return "sqlite" if url.startswith(SQLITE) else "postgresql"


def title_of(url: str) -> str:
    return Path(url).name if engine_of(url) == "sqlite" else url.partition("?")[0]


@contextmanager
def transaction(url: str, *, wait_seconds: float, writes: bool = False) -> Iterator[Cursor]:
    """One transaction, which sees one state of the database. It commits only if it `writes`."""
    engine = engine_of(url)
    try:
        driver = import_module(f"adbc_driver_{engine}.dbapi")
    except ImportError:
        raise SettingsError(
            f'{title_of(url)} needs a driver. Run `pip install "risklist[databases]"`.'
        ) from None
    wait = min(max(int(wait_seconds * 1000), 1), 2**31 - 1)
    if engine == "sqlite":
        file = Path(url.removeprefix(SQLITE))
        if not (file.is_file() or (writes and file.parent.is_dir())):
            raise SettingsError(f"The database {file} does not exist.")
        address = f"{file.as_uri()}?mode={'rwc' if writes else 'ro'}"
        opening = [f"pragma busy_timeout = {wait}", "begin immediate" if writes else "begin"]
    else:
        address = url
        if "connect_timeout=" not in url:
            address += f"{'&' if '?' in url else '?'}connect_timeout={max(wait // 1000, 10)}"
        mode = "read committed" if writes else "repeatable read, read only"
        opening = [f"begin isolation level {mode}", f"set local lock_timeout = {wait}"]
        # Arrow's text is UTF-8, and by default a client gets the database's own encoding.
        opening.append("set local client_encoding = 'UTF8'")
    try:
        with driver.connect(address, autocommit=True) as con, con.cursor() as cursor:
            for statement in opening:
                cursor.executescript(statement)
            yield cursor
            if writes:
                cursor.executescript("commit")
    except driver.Error as error:
        raise _worded(url, error) from None


def fetch_rows(cursor: Cursor, query: str) -> list[Record]:
    cursor.execute(str(query))  # The driver takes no subclass of str.
    found: list[Record] = cursor.fetch_arrow_table().to_pylist()
    return found


def batches(url: str, cursor: Cursor) -> Iterator[Any]:
    """The last query's rows, as they arrive."""
    try:
        yield from cursor.fetch_record_batch()
    except (OSError, ValueError) as error:
        raise _worded(url, error) from None


def _worded(url: str, error: Exception) -> RisklistError:
    # Only the line with the cause: those around it hold the query, and can quote a row.
    first, causes = str(error).partition("\n")[0], re.findall("ERROR: +(.*)", str(error))
    text = PREFIXES.sub("", causes[0] if causes else first).rstrip(". ")
    state, title = getattr(error, "sqlstate", None) or "", title_of(url)
    if "Failed to connect" in first:
        if "password" in text:
            return SettingsError(f"{title}: {text}. Set PGPASSWORD, or add a line to ~/.pgpass.")
        is_refusal = re.search("does not exist|pg_hba|invalid", text)
        return (SettingsError if is_refusal else TransientError)(f"{title}: {text}.")
    if state == "55P03" or re.search("database is locked|lock timeout", text):
        return RisklistError(f"{title} is locked by another connection. Raise wait_seconds.")
    if lacking := re.search(r'has no equivalent in encoding "(\w+)"', text):
        return SettingsError(
            f"{title}: a cell has a character that the encoding {lacking[1]} lacks."
        )
    # A fault among the rows comes with no SQLSTATE, and may quote a cell.
    if state[:2] == "22" or (not state and engine_of(url) == "postgresql"):
        text = re.sub(r'".*"?', "…", text)
    is_passing = state.startswith(PASSING_FAULTS) or re.search("server closed|terminating", text)
    return (TransientError if is_passing else SettingsError)(f"{title}: {text}.")
