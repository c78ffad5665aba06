"""A table of dated rows, as it was on an earlier day."""

from dataclasses import replace
from datetime import date

from risklist import sql
from risklist.errors import CheckError
from risklist.tasks.db import connect, fetch_value
from risklist.tasks.digests import digest
from risklist.tasks.sources.source import typed
from risklist.tasks.sources.tables import Table


def rows_through(table: Table, time_name: str, day: date) -> Table:
    """Without the rows dated after the day. Rows with no time stay, for the checks to find."""
    observed_at = typed(table, time_name=time_name).observed_at
    kept = rows_where(table, f"({observed_at}::date > {day_literal(day)}) is not true")
    if table.row_count and not kept.row_count:
        raise CheckError(
            f"{table.location.title} has no row whose {time_name} is on or before {day}. Name a "
            "later day with --as-of."
        )
    return kept


def rows_where(table: Table, condition: str) -> Table:
    """Nothing is copied, and each row keeps its number."""
    relation = f"(from {table.relation} where {condition})"
    with connect(table.workspace) as con:
        row_count = fetch_value(con, f"select count(*) from {relation}")
    fingerprint = digest(table.fingerprint, condition)
    return replace(table, relation=relation, row_count=row_count, fingerprint=fingerprint)


def day_literal(day: date) -> str:
    return f"{sql.literal(str(day))}::date"
