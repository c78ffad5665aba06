"""Computes features for given entities and days, from the events known before each day."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.errors import SettingsError
from risklist.models.data.recipes import Recipe
from risklist.tasks.db import (
    CELL_BYTES,
    Connection,
    aliased,
    connect,
    keep_rows,
    parquet,
    write_parquet,
)
from risklist.tasks.past.timeline.at_risk import Wanted, count_heads
from risklist.tasks.past.timeline.column_survey import EventColumn
from risklist.tasks.past.timeline.event_tables import EventTable
from risklist.tasks.past.timeline.shards import each_range, shard_of, shard_ranges
from risklist.tasks.past.timeline.timeline_tables import Tables
from risklist.tasks.sources.names import fold

# Rows times features. Each has a running total, and a range's must fit in memory together.
WIDE_CELLS = 3_000_000
SAMPLED_BUSIER = 2


@dataclass
class EventFeatures:
    """The expressions of summaries.sql for one event table. Equal ones are worked out once."""

    table: EventTable
    columns: Sequence[EventColumn]
    readings: dict[str, str] = field(default_factory=dict)
    daily_totals: dict[str, str] = field(default_factory=dict)
    totals: dict[str, str] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)

    def add(self, alias: str, recipe: Recipe) -> None:
        self.features[alias] = self._feature(recipe)

    def added_to(self, wanted: str) -> str:
        """A query of the wanted rows with these features."""
        steps = {
            "readings": self.readings,
            "daily_totals": self.daily_totals,
            "totals": self.totals,
        }
        slots = {
            slot: aliased({alias: expression for expression, alias in step.items()}) or "null"
            for slot, step in steps.items()
        }
        slots |= {"features": aliased(self.features), "events": self.table.rows}
        return sql.load("past/timeline/summaries", wanted=wanted, **slots)

    def _feature(self, recipe: Recipe) -> str:
        def within(expression: str) -> str:
            days = recipe.window_days
            return f"if(age <= {days}, {expression}, null)" if days else expression

        if recipe.statistic == "active_days":
            distinct, ages = "distinct " if self.table.is_loaded_late else "", within("age")
            return f"coalesce({self._total(f'count({distinct}{ages})')}, 0)"
        if recipe.statistic == "days_since_first":
            return self._total("max(age)")
        if recipe.statistic in ("count", "days_since_last"):
            events = self._daily(f"count({self._matching(recipe)})")
            if recipe.statistic == "count":
                return f"coalesce({self._total(f'sum({within(events)}::double)')}, 0)::bigint"
            return self._total(f"min(if({events} > 0, age, null))")
        column = self._column(recipe)
        cell = self._reading(column.reading)
        if recipe.statistic in ("last", "last_category"):
            last = self._last(cell)
            return column.spelt(last) if column.kind == "category" else last
        if recipe.statistic in ("min", "max"):
            extreme = self._daily(f"{recipe.statistic}({cell})")
            return self._total(f"{recipe.statistic}({within(extreme)})")
        scale = sql.literal(column.scale)
        scaled = self._total(f"sum({within(self._daily(f'sum(round({cell} * {scale}))'))})")
        if recipe.statistic == "sum":
            return f"coalesce({scaled} / {scale}, 0)"
        filled = self._total(f"sum({within(self._daily(f'count({cell})'))}::double)")
        return f"{scaled} / nullif({filled}, 0) / {scale}"

    def _matching(self, recipe: Recipe) -> str:
        """What to count: something that is NULL for the events of other categories."""
        if recipe.category is None:
            return "*"
        cell = self._reading(self._column(recipe).reading)
        return f"if({cell} = lower({sql.literal(recipe.category)}), 1, null)"

    def _last(self, cell: str) -> str:
        """Of events at the same time the greatest value is the last, whatever the rows' order."""
        timed = f"if({cell} is null, null, {{'at': risklist_time, 'cell': {cell}}})"
        if self.table.is_loaded_late:
            latest = self._daily(f"max({timed})")
            return f"({self._total(f'max({latest})')}).cell"
        return self._total(f"arg_min({self._daily(f'(max({timed})).cell')}, age)")

    def _column(self, recipe: Recipe) -> EventColumn:
        name = self.table.find(recipe.column)
        for column in self.columns:
            if column.name == name:
                return column
        raise SettingsError(
            f"The model uses {recipe.name}, but {self.table.name} no longer gives features from "
            f"{recipe.column!r}. Bring the column back, or train again."
        )

    def _reading(self, expression: str) -> str:
        return self.readings.setdefault(expression, f"r{len(self.readings)}")

    def _daily(self, expression: str) -> str:
        return self.daily_totals.setdefault(expression, f"d{len(self.daily_totals)}")

    def _total(self, expression: str) -> str:
        return "totals." + self.totals.setdefault(expression, f"t{len(self.totals)}")


def write_features(
    tables: Tables,
    wanted: Wanted,
    as_of: date,
    *,
    cells: Mapping[str, str],
    recipes: Mapping[str, Recipe],
    event_columns: Mapping[str, Sequence[EventColumn]],
) -> list[Path]:
    """Files with a column for each of `cells`, then for each of `recipes`.

    `cells` are SQL over the stays and the wanted rows. No wanted day is after `as_of`.
    """
    selected, by_key = dict(cells), dict[str | None, dict[tuple[str, bool], EventFeatures]]()
    for place, (name, recipe) in enumerate(recipes.items()):
        table = _table_of(tables, name, recipe)
        fresh = EventFeatures(table, event_columns[table.name])
        of_key = by_key.setdefault(table.key and fold(table.key), {})
        of_key.setdefault((table.name, table.is_settled), fresh).add(f"risklist_f{place}", recipe)
        selected[name] = f"risklist_f{place}"
    own = list(by_key.pop(None, {}).values())
    joins = [
        _join_by_key(tables, wanted, as_of, str(key), list(summaries.values()), f"key{number}")
        for number, (key, summaries) in enumerate(by_key.items())
    ]
    slots = {
        "stays": tables.stays.rows,
        "selected": aliased({f"c{place}": cell for place, cell in enumerate(selected.values())}),
        "keys_features": "".join(joins),
    }

    def write(con: Connection, rows: str, shards: dict[str, int], file: Path) -> None:
        write_parquet(con, sql.load("past/timeline/features", wanted=rows, **slots), file, **shards)

    return _write_ranges(tables, wanted, as_of, own, write, width=len(selected))


def _table_of(tables: Tables, name: str, recipe: Recipe) -> EventTable:
    table = tables.events.get(str(recipe.events))
    if not table or fold(table.key or "") != fold(recipe.of or ""):
        whose = f" of {recipe.of or tables.study.data.id}" if table else ""
        raise SettingsError(
            f"The model uses {name}, but the study has no [events.{recipe.events}]{whose}. Bring "
            "it back, or train again."
        )
    # A condition can tell as much of a row's later facts as a column does.
    return table.details if recipe.column or tables.study.events[table.name].where else table


def _join_by_key(
    tables: Tables,
    wanted: Wanted,
    as_of: date,
    key: str,
    summaries: list[EventFeatures],
    alias: str,
) -> str:
    """Work out the features once for each key and day, however many entities share them."""
    slots = {"stays": tables.stays.keyed_by(key), "shard": shard_of("stays.risklist_key")}
    keys = tables.write(sql.load("past/timeline/wanted_keys", wanted=parquet(wanted.file), **slots))
    width = sum(len(summary.features) for summary in summaries)
    kept = "risklist_id as risklist_of, as_of as risklist_on, columns('^risklist_f')"

    def write(con: Connection, rows: str, _: dict[str, int], file: Path) -> None:
        write_parquet(con, f"select {kept} from {rows}", file, CELL_BYTES * width)

    with connect(tables.workspace) as con:
        wanted_keys = Wanted.of(con, keys)
    files = _write_ranges(tables, wanted_keys, as_of, summaries, write, width=width)
    same = f"{alias}.risklist_of = {tables.stays.key(key)} and {alias}.risklist_on = wanted.as_of"
    return f"\nleft join {parquet(*files)} as {alias} on {same}"


def _write_ranges(
    tables: Tables,
    wanted: Wanted,
    as_of: date,
    summaries: list[EventFeatures],
    write: Callable[[Connection, str, dict[str, int], Path], None],
    *,
    width: int,
) -> list[Path]:
    """A file for each range of shards. `write` gets its wanted rows with their features."""

    def work(con: Connection, shards: dict[str, int]) -> Path:
        query = sql.load("past/timeline/wanted", days=parquet(wanted.file))
        rows = keep_rows(con, "wanted", query, **shards)
        for summary in summaries:
            rows = keep_rows(con, "wanted", summary.added_to(rows), as_of=as_of, **shards)
        write(con, rows, shards, file := tables.new_file("features"))
        return file

    busiest = max((s.table.activity.before(as_of).events for s in summaries), default=0)
    # A sample needs the events of few entities, though they may be busier than most.
    is_keyed = any(summary.table.key for summary in summaries)
    if not is_keyed and (stays := count_heads(tables, as_of).entered):
        busiest = min(busiest, busiest * SAMPLED_BUSIER * wanted.row_count // stays)
    fewest = math.ceil(wanted.row_count * width / WIDE_CELLS)
    ranges = shard_ranges(narrow_rows=busiest * 4, at_least=fewest)
    return each_range(tables.workspace, ranges, work, "Computing features")
