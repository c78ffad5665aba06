"""The tables and views of a database, and the ways in which each may be named."""

from dataclasses import dataclass
from typing import Self

from risklist import sql
from risklist.tasks.db import Record, Workspace, connect, fetch_all
from risklist.tasks.sources.databases.drivers import engine_of, fetch_rows, transaction
from risklist.tasks.sources.names import fold


@dataclass(frozen=True)
class Entry:
    path: tuple[str, ...]  # Its catalog and schema, where it has them, and its name.
    is_in_default_schema: bool
    definition: str | None  # A view's.

    @classmethod
    def of(cls, row: Record) -> Self:
        path = (row["catalog_name"], row["schema_name"], row["table_name"])
        return cls(tuple(filter(None, path)), bool(row["is_default"]), row["definition"] or None)

    @property
    def quoted(self) -> str:
        return ".".join(map(sql.name, self.path))

    @property
    def title(self) -> str:
        return self.path[-1] if self.is_in_default_schema else ".".join(self.path[-2:])

    def spellings(self) -> list[str]:
        """The closest first: schema.table comes before catalog.table."""
        short = [f"{self.path[0]}.{self.path[-1]}"] if self.is_in_default_schema else []
        return [self.title, ".".join(self.path[-2:]), ".".join(self.path), *short]


def list_tables(workspace: Workspace) -> list[Entry]:
    if url := workspace.database_url:
        with transaction(url, wait_seconds=workspace.wait_seconds) as cursor:
            found = fetch_rows(cursor, sql.load(f"databases/{engine_of(url)}_tables"))
    else:
        with connect(workspace) as con:
            found = fetch_all(con, sql.load("databases/duckdb_tables"))
    return [Entry.of(row) for row in found]


def find_table(tables: list[Entry], text: str) -> Entry | None:
    typed = (text, text.replace('"', ""))
    fits = [
        (closeness, spelling not in typed, place)
        for place, table in enumerate(tables)
        for closeness, spelling in enumerate(table.spellings())
        if fold(spelling) in map(fold, typed)
    ]
    return tables[min(fits)[-1]] if fits else None
