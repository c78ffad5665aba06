"""Entities' ids, as every source writes them."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import sql
from risklist.tasks.db import STREAMED_ROWS, Connection, define_view, fetch_all, stream
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.shapes import INTEGER, as_text

# Up to here, comparing the keys themselves is as quick as sorting their digests.
FEW_ROWS = 100_000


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
    if table.row_count > FEW_ROWS:
        is_integer = INTEGER.fullmatch(table.location.types[name])
        if (is_integer and _only_rise(con)) or _are_sound(con, table):
            return IdFaults()
    return IdFaults(**fetch_all(con, sql.load("sources/ids"))[0])


def _only_rise(con: Connection) -> bool:
    """Many tables are stored in the order of their ids, which then need no sorting."""
    last = None
    with stream(con, "select entity_id from risklist_keys", STREAMED_ROWS) as reader:
        for batch in filter(len, reader):
            if batch[0].null_count:
                return False
            ids = batch[0].to_numpy()
            if (last is not None and ids[0] <= last) or (ids[1:] <= ids[:-1]).any():
                return False
            last = ids[-1]
    return True


def _are_sound(con: Connection, table: Table) -> bool:
    from risklist.tasks.sources.identity.id_digests import all_differ, count_shares, sort_digests

    shares = count_shares(table.row_count)
    with TemporaryDirectory(dir=table.workspace.scratch) as folder:
        runs = sort_digests(con, Path(folder), shares)
        return runs is not None and all_differ(runs, range(shares))
