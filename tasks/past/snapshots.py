"""The past as a labelled table whose rows are dated: snapshots, or rows that came one by one."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

from risklist import sql
from risklist.errors import CheckError
from risklist.models.data.features import Feature
from risklist.progress import LASTING
from risklist.tasks.db import Record, connect, fetch_all, write_parquet
from risklist.tasks.past.past import LabelledDays
from risklist.tasks.past.plain_table import TablePast, undated
from risklist.tasks.past.rows import History, Population
from risklist.tasks.past.snapshot_days import Dated, Day, are_snapshots, count_days, shortfall_of
from risklist.tasks.sources.tables import Table, snapshot

log = logging.getLogger(__name__)

STALE_DAYS = 90


class SnapshotPast(TablePast):
    is_dated = True

    def history(self, as_of: date | None, also: Collection[str] = ()) -> History:
        dated = self._dated(self._labelled, as_of)
        last_day, missing_times = dated.span()
        last = self._last_settled_day(last_day)
        if as_of:
            last = min(last, self.event.last_known(as_of))
        history = self._history_of(dated.table, as_of, is_settled=dated.is_on("<=", last))
        recent = "Rows within data.horizon_days of the last date count as unknown."
        # Only the table's own end can be unsettled: an earlier dip has been seen to be real.
        short = shortfall_of(self._settled_days)
        return replace(
            history,
            observed_at=dated.observed_at,
            missing_times=missing_times,
            shortfall=short if short and last > short.last_full_day else None,
            label_advice=recent if self.event.horizon_days else "",
        )

    def population(
        self, as_of: date | None, features: Sequence[Feature] = (), also: Collection[str] = ()
    ) -> Population:
        """Unless one is named: history's last snapshot, or else each entity's latest row."""
        data, table = self.study.data, self._population_table(features)
        if data.population:
            if as_of and table.location.find(str(data.time)):
                return self._population_of(self._dated(table, as_of).table, as_of, features, ())
            return self._population_of(table, as_of, features, undated(table, as_of))
        dated, warnings, thinning = self._dated(table, as_of), [], None
        days = count_days(dated) if data.id else []
        if is_snapshot := are_snapshots(days):
            last = dated.span()[0] or date.min
            log.info(
                "%s holds snapshots, so the population is that of %s",
                dated.title,
                last,
                extra=LASTING,
            )
            dated = dated.where(f"{dated.is_on('<', last)} is not true")
            thinning = _thinning(dated.title, days, last)
        if data.id:
            keys = {"entity_id": dated.entity_id, "observed_at": dated.observed_at}
            latest = sql.load("past/latest_rows", source=dated.table.relation, **keys)
            dated = self._dated(snapshot(table.workspace, table.location, latest))
        if not is_snapshot and dated.table.row_count:
            warnings = _ages(dated, max(data.horizon_days, STALE_DAYS))
        population = self._population_of(dated.table, as_of, features, warnings)
        return replace(population, thinning=thinning)

    def labelled_days(self) -> LabelledDays:
        dated, counts, warnings = self._dated(self._labelled), self._settled_days, []
        if counts:
            labels = self._labels(dated.table, dated.is_on("<=", counts[-1]["observed_on"]))
            if labels.kinds > 2:
                raise CheckError(f"{self.study.label} has {labels.listed()}. {labels.too_many()}")
        if not self.event.horizon_days:
            warnings.append(
                "data.horizon_days is not set, so every label is taken to be known on the day "
                "after its row. If labels take longer, set it, or the backtest learns from the "
                "future."
            )
        if unknown := sum(count["unlabelled"] for count in counts):
            warnings.append(
                f"{unknown:,} rows have no {self.study.label}, and are on none of the lists."
            )
        days = tuple(count["observed_on"] for count in counts)
        return LabelledDays(days, tuple(warnings), shortfall_of(counts))

    def labelled_on(self, day: date, features: Sequence[Feature]) -> tuple[Population, str]:
        dated, is_case = self._dated(self._labelled), self._is_case
        rows = dated.where(f"{dated.is_on('=', day)} and ({is_case}) is not null")
        return self._population_of(rows.table, day, features, ()), is_case

    def gone_before(self, day: date, as_of: date | None = None) -> Path | None:
        """Those who are not in the last snapshot up to that day."""
        if self.study.data.population or not self.study.data.id or not self.workspace.scratch:
            return None
        dated = self._dated(self._labelled, min(day, as_of or day))
        if not are_snapshots(count_days(dated)):
            return None
        file = self.workspace.scratch / f"gone-{day}-{as_of}.parquet"
        with connect(dated.table.workspace) as con:
            write_parquet(con, sql.load("past/not_in_last_snapshot", dated=dated.keys), file)
        return file

    def _is_known(self, table: Table, day: date) -> str:
        last, today = self.event.last_known(day), date.today()
        if day >= today:
            # An event that the table already holds has happened, though its horizon is not over.
            last = max(last, today - timedelta(days=1))
        return self._dated(table).is_on("<=", last)

    def _dated(self, table: Table, through: date | None = None) -> Dated:
        """Without the rows dated after a day. Rows with no time stay, for the checks to find."""
        data, location = self.study.data, table.location
        time_name = location.require(str(data.time), "data.time")
        dated = Dated.of(table, id_name=data.id and location.find(data.id), time_name=time_name)
        if not through:
            return dated
        kept = dated.where(f"{dated.is_on('>', through)} is not true")
        if table.row_count and not kept.table.row_count:
            raise CheckError(
                f"{location.title} has no row whose {time_name} is on or before {through}. Name a "
                "later day with --as-of."
            )
        return kept

    @cached_property
    def _is_case(self) -> str:
        return self._labels(self._labelled).is_case

    @cached_property
    def _settled_days(self) -> list[Record]:
        """The counts of each day of the whole table that has labels, and whose horizon is over."""
        counts = self._dated(self._labelled).count_labels(self._is_case)
        last = self._last_settled_day(counts[-1]["observed_on"] if counts else None)
        return [count for count in counts if count["observed_on"] <= last and count["labelled"]]

    def _last_settled_day(self, last_day: date | None) -> date:
        """The last day whose horizon lies within the days for which events are recorded."""
        through = self.study.data.outcomes_through or last_day or date.max
        return through - timedelta(days=self.study.data.horizon_days)


def _thinning(title: str, days: list[Day], last: date) -> tuple[float, str] | None:
    # A day with very few rows may have none in the sample.
    before = next(sampled for sampled in reversed(days) if sampled.day != last)
    factor = before.people / (1 if before is days[-1] else days[-1].people)
    finding = (
        f"The last snapshot in {title}, of {last}, has under half the people of the one before, of "
        f"{before.day}. Check that it is fully loaded."
    )
    return (factor, finding) if factor > 2 else None


def _ages(dated: Dated, stale_days: int) -> list[str]:
    with connect(dated.table.workspace) as con:
        (ages,) = fetch_all(con, sql.load("past/row_ages", dated=dated.keys), stale_days=stale_days)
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
        f"{said} {ages['stale']:,} of {dated.table.row_count:,} are more than {stale_days} days "
        "older, and those people may have left. Set data.population to those who "
        "are there today."
    ]
