"""A table's dated rows, and whether they are snapshots of the same people."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import numpy as np

from risklist import sql
from risklist.models.data.settling import Shortfall, find_shortfall
from risklist.tasks.db import Record, connect, fetch_all, fetch_value, select_from
from risklist.tasks.digests import digest
from risklist.tasks.sources.identity.ids import entity_id
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.columns import read_columns

SAMPLED_ROWS = 500_000


@dataclass(frozen=True)
class Dated:
    table: Table
    entity_id: str  # SQL, as is the time.
    observed_at: str

    @classmethod
    def of(cls, table: Table, *, id_name: str | None, time_name: str) -> Self:
        with connect(table.workspace) as con:
            time = read_columns(con, table, {time_name: "date"})[time_name]
        return cls(table, entity_id(table, id_name), time.reading)

    @property
    def title(self) -> str:
        return self.table.location.title

    @property
    def keys(self) -> str:
        """A relation of each row's entity_id and observed_at."""
        cells = {"entity_id": self.entity_id, "observed_at": self.observed_at}
        return select_from(self.table.relation, **cells)

    def is_on(self, operator: str, day: date) -> str:
        return f"({self.observed_at}::date {operator} {sql.literal(str(day))}::date)"

    def span(self) -> tuple[date | None, int]:
        """The last day, and the number of rows that have none."""
        with connect(self.table.workspace) as con:
            (span,) = fetch_all(con, sql.load("past/time_span", dated=self.keys))
        return span["last_day"], span["missing_times"]

    def count_labels(self, is_case: str) -> list[Record]:
        """Each day's labelled rows, cases and unlabelled rows, in order."""
        labels = select_from(self.table.relation, observed_at=self.observed_at, is_case=is_case)
        with connect(self.table.workspace) as con:
            return fetch_all(con, sql.load("past/labelled_days", labels=labels))

    def where(self, condition: str) -> Self:
        """Nothing is copied, and each row keeps its number."""
        table, relation = self.table, f"(from {self.table.relation} where {condition})"
        with connect(table.workspace) as con:
            row_count = fetch_value(con, f"select count(*) from {relation}")
        fingerprint = digest(table.fingerprint, condition)
        kept = replace(table, relation=relation, row_count=row_count, fingerprint=fingerprint)
        return replace(self, table=kept)


def shortfall_of(counts: list[Record]) -> Shortfall | None:
    """From `Dated.count_labels`."""
    days, rows, cases = (
        [count[key] for count in counts if count["labelled"]]
        for key in ("observed_on", "labelled", "cases")
    )
    if not days:
        return None
    return find_shortfall(np.array(days, "datetime64[D]"), np.array(rows), np.array(cases))


@dataclass(frozen=True, kw_only=True)
class Day:
    day: date
    people: int
    stayed: int  # Those who also had a row on the last day before it.


def count_days(dated: Dated) -> list[Day]:
    one_in = max(dated.table.row_count // SAMPLED_ROWS, 1)
    with connect(dated.table.workspace) as con:
        found = fetch_all(con, sql.load("past/snapshot_days", dated=dated.keys), one_in=one_in)
    return [Day(**row) for row in found]


def are_snapshots(days: list[Day]) -> bool:
    """Whether most rows follow a row of the same entity on the day before that has any."""
    return len(days) > 1 and 2 * sum(d.stayed for d in days) >= sum(d.people for d in days[1:])
