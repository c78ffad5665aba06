"""Who is in the population today, when a dated history stands in for it."""

import logging
from dataclasses import dataclass
from datetime import date
from itertools import product
from typing import Any

from risklist import sql
from risklist.tasks.db import Connection, connect, define_view, fetch_all, fetch_value
from risklist.tasks.past.dated_rows import day_literal, rows_where
from risklist.tasks.sources.identity.ids import IdFaults
from risklist.tasks.sources.source import Source, typed
from risklist.tasks.sources.tables import Table, snapshot

log = logging.getLogger(__name__)

SAMPLED_ROWS = 500_000
STALE_DAYS = 90
TRIED_COLUMNS = 5


@dataclass(frozen=True, kw_only=True)
class Day:
    day: date
    people: int
    stayed: int  # Those who also had a row on the last day before it.


def are_snapshots(days: list[Day]) -> bool:
    """Whether most rows follow a row of the same entity on the day before that has any."""
    return len(days) > 1 and 2 * sum(d.stayed for d in days) >= sum(d.people for d in days[1:])


def count_days(con: Connection, dated: Source) -> list[Day]:
    _define_dated(con, dated)
    one_in = max(dated.row_count // SAMPLED_ROWS, 1)
    return [Day(**row) for row in fetch_all(con, sql.load("past/snapshot_days"), one_in=one_in)]


def find_snapshots(table: Table, names: list[str], dates: list[str]) -> tuple[str, str] | None:
    """The id and the time, among those columns, by which the table is a series of snapshots."""
    for time_name, id_name in product(dates[:TRIED_COLUMNS], names[:TRIED_COLUMNS]):
        dated = typed(table, id_name=id_name, time_name=time_name)
        with connect(table.workspace) as con:
            if dated.id_faults(con) == IdFaults() and are_snapshots(count_days(con, dated)):
                return id_name, time_name
    return None


def current_rows(
    table: Table, *, id_name: str | None, time_name: str, horizon_days: int
) -> tuple[Table, list[str]]:
    """The last snapshot, or else each entity's latest row; and what to warn of."""
    dated = typed(table, id_name=id_name, time_name=time_name)
    title = table.location.title
    with connect(table.workspace) as con:
        days = count_days(con, dated) if id_name else []
        last: Any = days and fetch_value(con, "select max(observed_at::date) from risklist_dated")
    warnings = []
    if is_snapshot := are_snapshots(days):
        log.info("%s holds snapshots, so the population is that of %s", title, last)
        # Rows with no time stay, for the checks to find.
        table = rows_where(table, f"({dated.observed_at}::date < {day_literal(last)}) is not true")
        # A day with very few rows may have none in the sample.
        before = next(sampled for sampled in reversed(days) if sampled.day != last)
        if before is days[-1] or 2 * days[-1].people < before.people:
            warnings.append(
                f"The last snapshot in {title}, of {last}, has under half the people of the one "
                f"before, of {before.day}. Check that it is fully loaded."
            )
    if id_name:
        keys = f"{dated.entity_id} as risklist_id, {dated.observed_at} as risklist_time"
        latest = f"with risklist_dated as (select *, {keys} from {table.relation})\n"
        table = snapshot(table.workspace, table.location, latest + sql.load("past/latest_rows"))
    if not is_snapshot and table.row_count:
        warnings += _ages(typed(table, time_name=time_name), max(horizon_days, STALE_DAYS))
    return table, warnings


def _ages(dated: Source, stale_days: int) -> list[str]:
    with connect(dated.workspace) as con:
        _define_dated(con, dated)
        ages = fetch_all(con, sql.load("past/row_ages"), stale_days=stale_days)[0]
    if ages["last_day"] is None:
        return []
    said = (
        f"The rows to score are up to {ages['most_days']:,} days older than the newest, of "
        f"{ages['last_day']}, and half are at least {ages['median_days']:,.0f} days older."
    )
    if not ages["stale"]:
        log.info("%s", said)
        return []
    return [
        f"{said} {ages['stale']:,} of {dated.row_count:,} are more than {stale_days} days older, "
        "and those people may have left or had the event. Set data.population to those who are "
        "there today."
    ]


def _define_dated(con: Connection, dated: Source) -> None:
    observed_at = dated.observed_at or "null::timestamp"
    define_view(con, "dated", dated.relation, entity_id=dated.entity_id, observed_at=observed_at)
