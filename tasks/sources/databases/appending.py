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
    # A table's columns, each with the type that text must be cast to for it, or else with "".
    columns_of: Callable[[str], dict[str, str]]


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
    with connect(target.without_database()) as con:
        ours = {
            n: kind
            for n, kind in column_types(con, f"from {parquet(rows)}").items()
            if n not in blank
        }
    texts = [name for name in ours if ours[name] == "VARCHAR"]
    with _session(target, rows) as session:
        entry = find_table(session.tables, table)
        quoted = entry.quoted if entry else ".".join(map(sql.name, _parts(table)))
        if not entry:
            session.run(f"create table {quoted} as select * from {session.new_rows} limit 0")
        types = session.columns_of(quoted)
        theirs = _places(table, list(ours), list(types))
        cells = {name: sql.name(name) for name in ours}
        cells |= {n: f"cast({cells[n]} as {types[theirs[n]]})" for n in texts if types[theirs[n]]}
        for name in (
            name for name in texts if types[theirs[name]].startswith(("date", "timestamp"))
        ):
            _require_year_first(session, name, f"{theirs[name]} in {table}")
        keys = {"study": study_column, "list": list_column, "id": "entity_id"}
        slots = {f"our_{key}": sql.name(name) for key, name in keys.items()}
        slots |= {f"their_{key}": sql.name(theirs[name]) for key, name in keys.items()}
        if types[theirs["entity_id"]].lower() == "uuid":  # It is the same however it is written.
            slots["our_id"] = f"cast({cells['entity_id']} as text)"
        tables = {"target": quoted, "new_rows": session.new_rows}
        comparing = sql.load("databases/held_lists", **tables, **slots)
        added, extra, new = 0, 0, []
        for held in session.fetch(comparing):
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
                "ours": ", ".join(cells.values()),
                "theirs": ", ".join(map(sql.name, theirs.values())),
            }
            chosen = {"our_list": slots["our_list"], "list_id": sql.literal(held["list_id"])}
            session.run(sql.load("databases/append_list", **tables, **columns, **chosen))
            added += held["people"]
            new.append(chosen["list_id"])
        # A column of numbers takes 00123 for 123 without a word, so the rows are read back. A role
        # may be allowed to add rows that it cannot see.
        stored = [held for held in session.fetch(comparing) if held["held"]] if new else []
        if any(held["lacking"] for held in stored):
            raise _not_kept(table, theirs["entity_id"])
        study = f"(select min({slots['our_study']}) from {session.new_rows})"
        of_ours = f"{slots['our_list']} in ({', '.join(new)})"
        of_theirs = (
            f"cast({slots['their_list']} as text) in ({', '.join(new)}) "
            f"and cast({slots['their_study']} as text) = {study}"
        )
        for name in (name for name in texts if stored and name != "entity_id"):
            padded = _count_padded(session, session.new_rows, name, of_ours)
            if padded and padded > _count_padded(session, quoted, theirs[name], of_theirs):
                raise _not_kept(table, theirs[name])
    return Appended(added, extra)


def _require_year_first(session: Session, name: str, where: str) -> None:
    """PostgreSQL would read 10/11/2024 by its own setting, which is mostly month-first."""
    others = f"select 1 as found from {session.new_rows} where {sql.name(name)} !~ '^\\d{{4}}'"
    if session.fetch(f"{others} limit 1"):
        raise SettingsError(
            f"{where} holds dates, and the list's do not begin with the year, so day and month "
            "could be swapped. Nothing was added. Make it a column of text, or write them as "
            "2024-11-10."
        )


def _count_padded(session: Session, table: str, name: str, condition: str) -> int:
    slots = {"cell": sql.name(name), "table_name": table, "is_of_list": condition}
    return int(session.fetch(sql.load("databases/padded_cells", **slots))[0]["padded"])


def _not_kept(table: str, column: str) -> SettingsError:
    return SettingsError(
        f"{column} in {table} would change the list's values, as a column of numbers stores 00123 "
        "as 123. Nothing was added. Make it a column of text, or name another table."
    )


def _parts(table: str) -> list[str]:
    return table.replace('"', "").split(".")


def _places(table: str, ours: Sequence[str], theirs: Sequence[str]) -> dict[str, str]:
    by_fold = {fold(name): name for name in theirs}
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

            def columns_of(table: str) -> dict[str, str]:
                if engine_of(url) == "sqlite":
                    cursor.execute(f"select * from {table} limit 0")
                    return dict.fromkeys(cursor.fetch_arrow_table().column_names, "")
                query = sql.load("databases/postgresql_columns", table_name=sql.literal(table))
                return {row["column_name"]: row["type_name"] for row in fetch_rows(cursor, query)}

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
                lambda table: {
                    name: kind * (kind == "UUID")
                    for name, kind in column_types(con, f"from {table}").items()
                },
            )
            execute(con, "commit")
