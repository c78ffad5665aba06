"""Appends lists to a user's table, in one transaction and only once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from risklist import sql
from risklist.errors import SettingsError
from risklist.tasks.db import (
    Record,
    Workspace,
    attach,
    column_types,
    connect,
    execute,
    fetch_all,
    parquet,
)
from risklist.tasks.sources.databases.catalogue import Entry, find_table
from risklist.tasks.sources.databases.drivers import engine_of, fetch_rows, transaction
from risklist.tasks.sources.names import fold

BATCH_ROWS = 32_768


@dataclass(frozen=True)
class Session:
    """An open transaction."""

    new_rows: str  # A relation of the rows to append.
    tables: list[Entry]
    fetch: Callable[[str], list[Record]]
    run: Callable[[str], None]
    columns_of: Callable[[str], list[str]]


@dataclass(frozen=True)
class Appended:
    added: int
    extra: int  # People whom the table holds for these lists, and who are no longer on them.


def append_lists(
    target: Workspace,
    table: str,
    rows: Path,
    *,
    study_column: str,
    list_column: str,
    blank: Sequence[str] = (),
) -> Appended:
    """A list is known by its study and its id. One that the table holds is not added again.

    A new table gets the `blank` columns. They are never written, so another table may lack them,
    or have its own defaults for them.
    """
    with _session(target, rows) as session:
        names = [name for name in session.columns_of(session.new_rows) if name not in blank]
        entry = find_table(session.tables, table)
        quoted = entry.quoted if entry else ".".join(map(sql.name, _parts(table)))
        if not entry:
            session.run(f"create table {quoted} as select * from {session.new_rows} limit 0")
        theirs = _places(table, names, session.columns_of(quoted))
        keys = {"study": study_column, "list": list_column, "id": "entity_id"}
        slots = {f"our_{key}": sql.name(name) for key, name in keys.items()}
        slots |= {f"their_{key}": theirs[name] for key, name in keys.items()}
        tables = {"target": quoted, "new_rows": session.new_rows}
        added = extra = 0
        for held in session.fetch(sql.load("databases/held_lists", **tables, **slots)):
            if held["held"] and held["lacking"]:
                raise SettingsError(
                    f"{table} already holds a list {held['list_id']} of this study, which lacks "
                    f"{held['lacking']:,} of these people. Nothing was added. Delete those rows, "
                    "or name another table."
                )
            if held["held"]:
                extra += held["held"] - held["people"]
                continue
            columns = {
                "ours": ", ".join(map(sql.name, names)),
                "theirs": ", ".join(theirs.values()),
            }
            chosen = {"our_list": slots["our_list"], "list_id": sql.literal(held["list_id"])}
            session.run(sql.load("databases/append_list", **tables, **columns, **chosen))
            added += held["people"]
    return Appended(added, extra)


def _parts(table: str) -> list[str]:
    return table.replace('"', "").split(".")


def _places(table: str, ours: Sequence[str], theirs: Sequence[str]) -> dict[str, str]:
    by_fold = {fold(name): sql.name(name) for name in theirs}
    if lacking := [name for name in ours if fold(name) not in by_fold]:
        raise SettingsError(
            f"{table} lacks the list's columns: {', '.join(lacking)}. Add them, or use a new table."
        )
    return {name: by_fold[fold(name)] for name in ours}


@contextmanager
def _session(target: Workspace, rows: Path) -> Iterator[Session]:
    if url := target.database_url:
        import pyarrow as pa
        import pyarrow.parquet as pq

        with (
            transaction(url, wait_seconds=target.wait_seconds, writes=True) as cursor,
            pq.ParquetFile(rows) as file,
        ):

            def columns_of(table: str) -> list[str]:
                cursor.execute(f"select * from {table} limit 0")
                return list(cursor.fetch_arrow_table().column_names)

            reader = pa.RecordBatchReader.from_batches(
                file.schema_arrow, file.iter_batches(BATCH_ROWS)
            )
            cursor.adbc_ingest("risklist_rows", reader, temporary=True)
            found = fetch_rows(cursor, sql.load(f"databases/{engine_of(url)}_tables"))
            yield Session(
                "risklist_rows",
                [Entry.of(row) for row in found],
                partial(fetch_rows, cursor),
                lambda statement: cursor.executescript(str(statement)),
                columns_of,
            )
    elif path := target.database:
        with connect(target.without_database()) as con:
            # A new file must open in older clients too.
            options = "read_write" if path.exists() else "storage_version 'v1.0.0'"
            attach(con, path, None, wait_seconds=target.wait_seconds, options=options)
            execute(con, "begin")
            yield Session(
                parquet(rows),
                [Entry.of(row) for row in fetch_all(con, sql.load("databases/duckdb_tables"))],
                partial(fetch_all, con),
                partial(execute, con),
                lambda table: list(column_types(con, f"from {table}")),
            )
            execute(con, "commit")
