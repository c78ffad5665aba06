"""The past as entities and their dated events, from which labels and features are built."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from risklist import sql
from risklist.errors import CheckError
from risklist.models.data.features import Feature
from risklist.settings.study import Settings
from risklist.settings.timeline import Timeline
from risklist.tasks.db import Workspace, connect, parquet, select_from, write_parquet
from risklist.tasks.past.past import Coverage, Finder, LabelledDays, Past
from risklist.tasks.past.rows import History, Population
from risklist.tasks.past.timeline.at_risk import (
    at_risk_on,
    complete_before,
    count_days,
    draw_days,
    history_days,
    total_labels,
)
from risklist.tasks.past.timeline.built_rows import feature_names, kind_of, write_rows
from risklist.tasks.past.timeline.calendar import first_labelled_day
from risklist.tasks.past.timeline.entities import find_entities
from risklist.tasks.past.timeline.event_tables import find_events
from risklist.tasks.past.timeline.feature_set import FeatureSet, choose_columns, is_offered
from risklist.tasks.past.timeline.table_checks import (
    check_tables,
    doubts_of_default_day,
    find_silences,
    missed_between_days,
    no_one_at_risk,
)
from risklist.tasks.past.timeline.timeline_tables import Tables, open_tables
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source, typed

# The column of history that holds the day on which a row was observed.
DAY_COLUMN = "as_of"


class TimelinePast(Past):
    is_dated = records_events = True

    def __init__(self, study: Settings, timeline: Timeline, workspace: Workspace) -> None:
        super().__init__(study, workspace)
        self.timeline = timeline
        self._warnings: dict[date, list[str]] = {}
        self._populations: dict[Hashable, Population] = {}

    @cached_property
    def tables(self) -> Tables:
        return open_tables(self.study, self.timeline, self.workspace)

    def still_serves(self, study: Settings) -> bool:
        """Whether the study, the copies and the tables that are read in place are as they were."""
        if study.model_copy(update={"checks": self.study.checks}) != self.study:
            return False
        # Erasing a person, between two flows, removes the copies.
        if "tables" not in vars(self) or not self.tables.folder.exists():
            return False
        watches = (source.workspace.watch for source in self._inputs.values())
        return all(watch.is_unchanged for watch in watches if watch)

    def finders(self, *roles: str) -> dict[str, Finder]:
        study, finders = self.study, dict[str, Finder]()
        if self.timeline.entities:
            finders["entities"] = partial(find_entities, study, self.timeline)
        return finders | {name: partial(find_events, study, name) for name in study.events}

    def history(self, as_of: date | None, also: Collection[str] = ()) -> History:
        study, tables, (day, warnings) = self.study, self.tables, self._checked_day(as_of)
        days = history_days(tables, day)
        counts = count_days(tables, days, day)
        if not (labels := total_labels(study, counts)).counts:
            raise CheckError(
                f"As of {day}, no observed day with people at risk lies {study.data.horizon_days} "
                "days (data.horizon_days) in the past, so there is nothing to learn from. Try a "
                "later --as-of, a shorter horizon, or a shorter timeline.every."
            )
        missed = missed_between_days(tables, days)
        wanted, columns = draw_days(tables, counts, day), choose_columns(tables, day, also=also)
        keys = {DAY_COLUMN: "wanted.as_of", study.label: "wanted.is_case"}
        table = write_rows(tables, wanted, day, columns, keys, "the timeline's history")
        features = feature_names(study, columns, table.location)
        ruled = [table.location.require(name, "rank_by") for name in study.model.ranked_by]
        others = [name for name in also if name in columns.catalogue.recipes]
        kinds = {name: kind_of(columns, name) for name in (*features, *ruled, *others)}
        source = typed(table, id_name=study.data.id, kinds=kinds)
        return History(
            **self._fields(source, day, columns, [*warnings, *columns.warnings, *missed]),
            labels=labels,
            population_rate=labels.rate,
            feature_names=tuple(name for name in features if name in source.columns),
            label_advice="Check [timeline] and data.horizon_days.",
            observed_at=f"{DAY_COLUMN}::timestamp",
            is_drawn=True,
            leaks=columns.leaky_features,
        )

    def population(
        self, as_of: date | None, features: Sequence[Feature] = (), also: Collection[str] = ()
    ) -> Population:
        day, warnings = self._checked_day(as_of)
        if (key := (day, *features, frozenset(also))) not in self._populations:
            self._populations[key] = self._population(day, [], features, also, defaults=False)
        return replace(self._populations[key], warnings=tuple(warnings))

    def whole_population(self, as_of: date | None, features: Sequence[Feature]) -> Population:
        built = [f for f in features if f.recipe and is_offered(self.study, f.recipe)]
        return self._population(*self._checked_day(as_of), built, (), defaults=True)

    def labelled_days(self) -> LabelledDays:
        now = self.tables.default_day
        counts = count_days(self.tables, history_days(self.tables, now), now)
        return LabelledDays(tuple(count.day for count in counts if count.cases is not None))

    def labelled_on(self, day: date, features: Sequence[Feature]) -> tuple[Population, str]:
        # Else a long replay would keep every day's rows on disk.
        self.tables.discard_built()
        self._populations.clear()
        people = self._population(day, [], features, (), defaults=False, labelled=True)
        file = self.what_happened(day, self.study.data.horizon_days, self.tables.default_day)
        among = "not in" if self.timeline.absent else "in"
        return people, f"({people.entity_id} {among} (from {parquet(file)}))"

    def coverage(self, as_of: date | None) -> Coverage | None:
        tables = self.tables
        now = as_of or tables.default_day
        if not (known := tables.predicted.activity.before(now)).arrivals:
            return None
        return Coverage(
            source=self.study.events[self.timeline.predict].source,
            first_day=first_labelled_day(known, self.study.data.horizon_days, today=date.today()),
            complete_before=complete_before(tables, now),
            as_of=now,
        )

    def what_happened(self, first_day: date, horizon_days: int, as_of: date) -> Path:
        tables, days = self.tables, {"first_day": first_day, "horizon_days": horizon_days}
        slots = {"stays": tables.stays.rows, "predicted": tables.predicted.rows}
        query = sql.load("past/timeline/had_event", **slots)
        return tables.write(query, **days, as_of=as_of, is_keyed=bool(tables.predicted.key))

    def followed(self) -> Path | None:
        if not self.tables.predicted.key:
            return None
        # Events whose keys were saved another way would pass for no one's.
        self._checked_day(self.tables.default_day)
        keyed = f"{self.tables.stays.rows} where risklist_key is not null"
        return self.tables.write(f"select distinct risklist_id as entity_id from {keyed}")

    def gone_before(self, day: date, as_of: date | None = None) -> Path | None:
        tables = self.tables
        query = sql.load(
            "past/timeline/gone", stays=tables.stays.rows, predicted=tables.predicted.rows
        )
        return tables.write(query, day=day, as_of=as_of or date.max, once=self.timeline.once)

    def persons(self) -> Path | None:
        person, source = self.study.data.person, self.tables.stays.source
        if not person or not source:
            return None
        ids = {"entity_id": source.entity_id, "person_id": source.as_id(person, "data.person")}
        with connect(source.workspace) as con:
            file = self.tables.new_file("persons")
            write_parquet(
                con, f"select distinct * from {select_from(source.relation, **ids)}", file
            )
        return file

    def leaks(self) -> dict[str, str]:
        return choose_columns(self.tables, self.tables.default_day).entities.leaks

    def allows(self, features: Iterable[Feature]) -> bool:
        data, features = self.study.data, list(features)
        if not all(is_offered(self.study, f.recipe) for f in features if f.recipe):
            return False
        # A feature that is built stays one when it is carried.
        barred = set(map(fold, data.ignore))
        return super().allows(
            f for f in features if data.features or not f.recipe or fold(f.name) in barred
        )

    def _population(
        self,
        day: date,
        warnings: list[str],
        model: Sequence[Feature],
        also: Collection[str],
        *,
        defaults: bool,
        labelled: bool = False,
    ) -> Population:
        tables = self.tables
        if not (wanted := at_risk_on(tables, day, labelled=labelled)).row_count:
            raise no_one_at_risk(tables, day)
        columns = choose_columns(tables, day, model, also=also, defaults=defaults)
        warnings += columns.warnings if defaults else ()
        table = write_rows(tables, wanted, day, columns, {}, f"the population of {day}")
        present = [feature for feature in model if table.location.find(feature.name)]
        source = typed(table, id_name=self.study.data.id, features=present)
        return Population(**self._fields(source, day, columns, warnings))

    def _checked_day(self, as_of: date | None) -> tuple[date, list[str]]:
        """The day, or the default one, with what to warn of as of then."""
        day = as_of or self.tables.default_day
        doubts = [] if as_of else list(doubts_of_default_day(self.tables, date.today()))
        if day not in self._warnings:
            self._warnings[day] = check_tables(self.tables, day)
        return day, doubts + self._warnings[day]

    @property
    def _inputs(self) -> dict[str, Source]:
        inputs = {name: table.source for name, table in self.tables.events.items()}
        return inputs | ({"entities": source} if (source := self.tables.stays.source) else {})

    def _fields(
        self, source: Source, day: date, columns: FeatureSet, warnings: Sequence[str]
    ) -> dict[str, Any]:
        """Those that history and the population have in common."""
        return vars(replace(source, warnings=tuple(warnings))) | {
            "origin": self.origin,
            "as_of": day,
            "recipes": columns.catalogue.recipes,
            "inputs": self._inputs,
            "optional_keys": tuple(filter(None, map(self.study.key_of, self.study.events))),
            "silences": find_silences(self.tables, day),
        }
