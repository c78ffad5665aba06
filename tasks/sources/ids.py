"""Entities' ids, as every source writes them."""

from dataclasses import dataclass

from risklist import sql
from risklist.tasks.db import Connection, define_view, fetch_all
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.shapes import INTEGER, as_text


@dataclass(frozen=True)
class IdFaults:
    missing_ids: int = 0
    repeats: int = 0  # Rows that repeat an earlier row's id, and its time if they have one.


def entity_id(table: Table, name: str | None, *, as_stored: bool = False) -> str:
    """SQL for the id as text or, with `as_stored`, as the integer that it may be, for speed."""
    cast = "" if as_stored else "::varchar"
    if name is None:
        return table.row_number + cast
    if INTEGER.fullmatch(table.location.types[name]):
        return sql.name(name) + cast
    cell = as_text(table.location, name, marks=False)
    # Warehouses such as BigQuery and Oracle give every number decimals.
    is_decimal = table.location.types[name].startswith("DECIMAL")
    return rf"regexp_replace({cell}, '\.0+$', '')" if is_decimal else cell


def find_id_faults(
    con: Connection, table: Table, name: str | None, observed_at: str | None = None
) -> IdFaults:
    if name is None:
        return IdFaults()
    key = {"observed_at": observed_at} if observed_at else {}
    define_view(
        con, "keys", table.relation, entity_id=entity_id(table, name, as_stored=True), **key
    )
    return IdFaults(**fetch_all(con, sql.load("sources/ids"))[0])
