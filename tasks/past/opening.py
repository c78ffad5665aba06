"""A study's past, read once and then seen as of one day after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from risklist import sql
from risklist.models.data.features import Feature
from risklist.settings.study import Settings
from risklist.tasks.db import Workspace, connect, define_view, fetch_all
from risklist.tasks.past.dated_rows import day_literal, rows_where
from risklist.tasks.past.labels import read_labels
from risklist.tasks.past.study_sources import find_history, history_of
from risklist.tasks.past.timeline.at_risk import count_days, history_days, is_case_from
from risklist.tasks.past.timeline.building import build_history, build_population
from risklist.tasks.past.timeline.timeline_tables import Tables, open_tables
from risklist.tasks.sources.source import Source, typed
from risklist.tasks.sources.tables import Table, fix_rows


@dataclass(frozen=True)
class TimelinePast:
    tables: Tables
    days: tuple[date, ...]  # Those with people whose outcomes are known.
    warnings: tuple[str, ...] = ()

    def history(self, day: date) -> Source:
        self.tables.discard_built()
        return build_history(self.tables, day)

    def people_on(self, day: date, features: Sequence[Feature]) -> tuple[Source, str]:
        """Who could be listed, and SQL for whether each turned out to be a case."""
        self.tables.discard_built()
        people = build_population(self.tables, day, features)
        return people, is_case_from(self.tables, day, self.tables.latest_day, people.entity_id)


@dataclass(frozen=True)
class TablePast:
    study: Settings
    table: Table
    observed_at: str
    is_case: str
    days: tuple[date, ...]
    warnings: tuple[str, ...]

    def history(self, day: date) -> Source:
        return history_of(self.study, self.table, day)

    def people_on(self, day: date, features: Sequence[Feature]) -> tuple[Source, str]:
        dated = f"{self.observed_at}::date = {day_literal(day)}"
        rows = rows_where(self.table, f"{dated} and ({self.is_case}) is not null")
        id_name = self.study.data.id and rows.location.find(self.study.data.id)
        return typed(rows, id_name=id_name, features=features), self.is_case


Past = TimelinePast | TablePast


def open_past(study: Settings, workspace: Workspace) -> Past:
    if not study.timeline:
        return _of_table(study, fix_rows(workspace, find_history(study)))
    tables = open_tables(study, workspace)
    now = tables.latest_day
    counts = count_days(tables, history_days(tables, now), now)
    return TimelinePast(tables, tuple(count.day for count in counts if count.cases is not None))


def _of_table(study: Settings, table: Table) -> TablePast:
    data, location = study.data, table.location
    observed_at = str(typed(table, time_name=location.find(str(data.time))).observed_at)
    with connect(table.workspace) as con:
        label = location.require(data.label, "data.label")
        is_case = read_labels(con, table, label, data.positive).is_case
        define_view(con, "labels", table.relation, observed_at=observed_at, is_case=is_case)
        counts = fetch_all(con, sql.load("past/labelled_days"))
    through = data.outcomes_through or max(
        (count["observed_on"] for count in counts), default=date.max
    )
    last = through - timedelta(days=data.horizon_days)
    counts = [count for count in counts if count["observed_on"] <= last and count["labelled"]]
    warnings = []
    if not data.horizon_days:
        warnings.append(
            "data.horizon_days is not set, so every label is taken to be known on the day after "
            "its row. If labels take longer, set it, or the backtest learns from the future."
        )
    if unknown := sum(count["unlabelled"] for count in counts):
        warnings.append(f"{unknown:,} rows have no {label}, and are on none of the lists.")
    days = tuple(count["observed_on"] for count in counts)
    return TablePast(study, table, observed_at, is_case, days, tuple(warnings))
