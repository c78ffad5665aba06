"""The past as one labelled table, and perhaps another of the people to score."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path

from risklist import limits
from risklist.errors import SettingsError
from risklist.models.data.features import Feature
from risklist.tasks.db import connect, write_parquet
from risklist.tasks.past.labels import Labels, read_labels
from risklist.tasks.past.past import Finder, Past
from risklist.tasks.past.rows import History, Population
from risklist.tasks.sources.locations import Location, locate
from risklist.tasks.sources.source import Source, kinds_of, typed
from risklist.tasks.sources.study_sources import require_columns
from risklist.tasks.sources.tables import Table, fix_rows


class TablePast(Past):
    def finders(self, *roles: str) -> dict[str, Finder]:
        finders: dict[str, Finder] = {
            "history": self._find_history,
            "population": self._find_population,
        }
        return {role: finders[role] for role in roles}

    def history(self, as_of: date | None, also: Collection[str] = ()) -> History:
        return self._history_of(self._labelled, as_of, warnings=undated(self._labelled, as_of))

    def population(
        self, as_of: date | None, features: Sequence[Feature] = (), also: Collection[str] = ()
    ) -> Population:
        table = self._population_table(features)
        return self._population_of(table, as_of, features, undated(table, as_of))

    @property
    def scores_known_cases(self) -> bool:
        # A trial's labels follow its own contact, and its list is judged on all of its rows.
        return not self.study.data.population and not self.study.trial

    def known_cases(self, population: Source, day: date) -> Path | None:
        scratch = self.workspace.scratch
        if not (self.scores_known_cases and scratch and population.location.find(self.study.label)):
            return None
        is_known = f"({self._labels(population).is_case}) and {self._is_known(population, day)}"
        query = f"select {population.entity_id} as entity_id from {population.relation}"
        with connect(population.workspace) as con:
            write_parquet(
                con,
                f"{query} where {is_known} and {population.entity_id} is not null",
                file := scratch / "known-cases.parquet",
            )
        population.require_unchanged()
        return file

    def _is_known(self, table: Table, day: date) -> str:
        """SQL for whether a row's label was known before a day."""
        return "true"

    def _population_table(self, features: Sequence[Feature]) -> Table:
        location = self._find_population([feature.name for feature in features])
        return fix_rows(self.workspace, location, as_parquet=bool(self.study.scoring.dask_address))

    @cached_property
    def _labelled(self) -> Table:
        return fix_rows(self.workspace, self._find_history())

    def _history_of(
        self,
        table: Table,
        as_of: date | None,
        *,
        is_settled: str = "true",
        warnings: Sequence[str] = (),
    ) -> History:
        data, location = self.study.data, table.location
        features = self._feature_names(location)
        ruled = [location.require(name, "rank_by") for name in self.study.model.ranked_by]
        kinds = kinds_of(location, [*features, *ruled], data.categorical)
        source = typed(table, id_name=data.id and location.find(data.id), kinds=kinds)
        labels = self._labels(table, is_settled)
        return History(
            **vars(replace(source, warnings=(*source.warnings, *warnings))),
            origin=self.origin,
            as_of=as_of,
            labels=labels,
            population_rate=data.population_rate or labels.rate,
            feature_names=tuple(name for name in features if name in source.columns),
            label_advice="",
            is_settled=is_settled,
        )

    def _labels(self, table: Table, is_settled: str = "true") -> Labels:
        data, label = self.study.data, table.location.require(self.study.label, "data.label")
        with connect(table.workspace) as con:
            return read_labels(con, table, label, data.positive, data.negative, is_settled)

    def _population_of(
        self, table: Table, as_of: date | None, features: Sequence[Feature], warnings: Sequence[str]
    ) -> Population:
        data, location = self.study.data, table.location
        present = [feature for feature in features if location.find(feature.name)]
        source = typed(table, id_name=data.id and location.find(data.id), features=present)
        source = replace(source, warnings=(*source.warnings, *warnings))
        return Population(**vars(source), origin=data.population or self.origin, as_of=as_of)

    def _find_history(self) -> Location:
        study, data = self.study, self.study.data
        wanted = [name for name in (data.label, data.id) if name]
        location = locate(self.workspace, self.origin, study.read.options("history"), wanted)
        named: dict[str, Sequence[str | None]] = {
            "data.label": [data.label],
            "data.id": [data.id],
            "data.time": [data.time],
            "data.features": data.features or (),
            "rank_by": study.model.ranked_by,
            "data.person": [data.person],
            "data.audit": data.audit,
            "trial.arm": [study.trial.arm] if study.trial else [],
            "data.ignore": self._not_in_population(location, data.ignore),
            "data.categorical": self._not_in_population(location, data.categorical),
        }
        require_columns(location, named)
        if (count := len(self._feature_names(location))) > limits.FEATURES:
            raise SettingsError(
                f"{location.title} has {count:,} features; the limit is {limits.FEATURES}. Choose "
                "some with data.features."
            )
        if location.find(study.label) in map(location.find, study.model.ranked_by):
            raise SettingsError(
                "rank_by names the label, which is not known when people are scored."
            )
        return location

    def _not_in_population(self, history: Location, names: tuple[str, ...]) -> tuple[str, ...]:
        """A column that only a separate population has may be named too."""
        if not self.study.data.population or all(map(history.find, names)):
            return names
        population = self._find_population()
        return tuple(name for name in names if not population.find(name))

    def _feature_names(self, history: Location) -> list[str]:
        """The columns that the study allows as features, as history spells them."""
        data, trial = self.study.data, self.study.trial
        if data.features:
            return list(dict.fromkeys(history.require(n, "data.features") for n in data.features))
        roles = (data.id, data.label, data.time, trial.arm if trial else None, *data.set_aside)
        taken = {history.find(name) for name in roles if name}
        return [name for name in history.types if name not in taken]

    def _find_population(self, features: Sequence[str] = ()) -> Location:
        data = self.study.data
        if not data.population and data.population_rate:
            raise SettingsError(
                "data.population_rate says that history is a sample, so it cannot stand in for the "
                "population. Set data.population, or use `risklist train` alone."
            )
        options = self.study.read.options("population" if data.population else "history")
        wanted = [data.id] if data.id else [self.study.label, *features]
        location = locate(self.workspace, data.population or self.origin, options, wanted)
        named: dict[str, Sequence[str | None]] = {"data.id": [data.id], "data.carry": data.carry}
        require_columns(location, named | {"data.person": [data.person], "data.audit": data.audit})
        return location


def undated(table: Table, as_of: date | None) -> list[str]:
    if not as_of:
        return []
    return [
        f"{table.location.title} has no column of dates (data.time), so it is read as it is today, "
        f"and not as it was on {as_of}."
    ]
