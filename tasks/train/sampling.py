"""Draws the case/control sample in DuckDB, and codes it for fitting."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from risklist import sql
from risklist.errors import SettingsError
from risklist.models.data.arrays import Flags
from risklist.models.data.dataset import Dataset
from risklist.models.data.features import FEWEST_ROWS_A_CATEGORY, MAX_CATEGORIES, Feature
from risklist.models.data.periods import holdout_start
from risklist.models.data.profile import Profile, profile_over_time, stretches_of
from risklist.models.data.recipes import Recipe
from risklist.settings.study import Settings
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.db import (
    Connection,
    Workspace,
    connect,
    fetch_all,
    fetch_matrix,
    parquet,
    select_from,
    write_parquet,
)
from risklist.tasks.past.event import Event
from risklist.tasks.past.rows import History
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.types.coding import coded_columns
from risklist.tasks.sources.types.columns import Column
from risklist.tasks.sources.types.usefulness import Useless, reason_to_leave_out
from risklist.tasks.train.independence import join_copies, key_to_hold_out_by
from risklist.wording import percent

log = logging.getLogger(__name__)

FEWEST_CASES_A_PERIOD = 10


@dataclass(frozen=True)
class Sample:
    workspace: Workspace
    file: Path  # The sampled rows, with each of `columns` as it was read.
    staged_ids: Path  # The rows of `samples`.
    columns: dict[str, Column]
    features: tuple[Feature, ...]  # Those that estimators learn from.
    rules: dict[str, Feature]  # By the rank_by that names them.
    cases: int
    controls: int
    population_cases: float
    population_rate: float
    holdout_from: date | None = None
    joined: Path | None = None  # Each row's entity, where copies of a row have been made one.
    _profiles: dict[Feature, Profile] = field(default_factory=dict, init=False, compare=False)

    def load(self, features: tuple[Feature, ...] = ()) -> Dataset:
        if not features:
            return self._labels
        selected = coded_columns(features, [self.columns[f.name].reading for f in features])
        with connect(self.workspace) as con:
            values = fetch_matrix(con, f"select {selected} from {parquet(self.file)}")
        return replace(self._labels, features=features, matrix=values)

    @cached_property
    def _labels(self) -> Dataset:
        keys = pq.read_table(self.file, columns=["entity_id", "person_id", "is_case"]).to_pandas()
        cases = keys["is_case"].to_numpy(bool)
        population_controls = self.population_cases * (1 / self.population_rate - 1)
        weights = np.where(
            cases, self.population_cases / self.cases, population_controls / self.controls
        )
        # A person's rows stay in one fold. A row with no person goes by its id.
        entities, persons = (pd.factorize(keys[key])[0] for key in ("entity_id", "person_id"))
        wholes = np.where(persons < 0, entities, len(cases) + persons)
        wholes = np.load(self.joined) if self.joined else wholes
        return Dataset((), np.empty((len(cases), 0)), cases, weights, pd.factorize(wholes)[0])

    def profiles(self, rows: Dataset) -> list[Profile]:
        """Of the features that `rows` were loaded with. Each is worked out once for all models."""
        stretches = stretches_of(self.days()) if self.holdout_from else []
        for feature, column in zip(rows.features, rows.matrix.T, strict=True):
            if feature not in self._profiles:
                self._profiles[feature] = profile_over_time(
                    feature, column, rows.weights, stretches
                )
        return [self._profiles[feature] for feature in rows.features]

    def groups(self, audit: Sequence[str]) -> pd.DataFrame:
        """Each row's group in each of data.audit."""
        stored = [f"group{j}" for j in range(len(audit))]
        frame: pd.DataFrame = pq.read_table(self.file, columns=stored).to_pandas()
        return frame.set_axis(list(audit), axis=1)

    def days(self) -> np.ndarray:
        times = pq.read_table(self.file, columns=["observed_at"])[0].to_numpy()
        return np.asarray(times, dtype="datetime64[D]")

    def periods(self, event: Event) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose outcomes were known when the held-out period began, and those in it."""
        last_known = event.last_known(self.holdout_from or date.max)
        return self.days() <= np.datetime64(last_known), self.held_out()

    def held_out(self) -> Flags:
        """The rows that a model is measured on: the latest period, or all by cross-fitting."""
        if self.holdout_from:
            return np.asarray(self.days() >= np.datetime64(self.holdout_from))
        return np.ones(self.cases + self.controls, dtype=bool)


@step
def draw_sample(run: Run, history: History) -> Sample:
    study, labels, file = run.study, history.labels, run.scratch / "sample.parquet"
    cases, controls = study.sample.sizes(cases=labels.cases, controls=labels.controls)
    log.info("Sampling %s cases and %s controls", f"{cases:,}", f"{controls:,}")
    if not history.columns:
        raise SettingsError(f"{history.title} has no column that could be a feature.")
    columns = _write_sample(study, history, key_to_hold_out_by(run, history), file)
    recipes = history.recipes
    with connect(workspace := run.workspace.without_database()) as con:
        features = _features(con, run, file, [columns[n] for n in history.feature_names], recipes)
        staged_ids = stage_ids(con, run, file, columns)
    rules = {}
    for given in study.model.ranked_by:
        name = history.location.require(given, "rank_by")
        if name not in columns or columns[name].kind == "category":
            raise SettingsError(f"rank_by is {name!r}, which holds no numbers or dates to rank by.")
        rules[given] = Feature(name, columns[name].kind, recipe=recipes.get(name))
    rate = history.population_rate
    sample = Sample(
        workspace, file, staged_ids, columns, features, rules, cases, controls, labels.cases, rate
    )
    if not history.observed_at:
        readings = [columns[feature.name].reading for feature in features]
        joined = join_copies(run, file, readings, sample.load()) if readings else None
        return replace(sample, joined=joined)
    start = study.data.holdout_from or holdout_start(sample.days(), sample.load().weights)
    return replace(sample, holdout_from=start)


def _write_sample(
    study: Settings, history: History, person: str | None, to: Path
) -> dict[str, Column]:
    """Return history's columns as the sample's file holds them."""
    stored = {f"c{j}": column for j, column in enumerate(history.columns.values())}
    data, cells = study.data, {place: column.reading for place, column in stored.items()}
    cells |= {
        f"group{j}": history.as_group(name, "data.audit") for j, name in enumerate(data.audit)
    }
    cells["person_id"] = history.as_id(person, "data.person") if person else "null::varchar"
    if trial := study.trial:
        cells["arm"] = history.as_typed(history.location.require(trial.arm, "trial.arm"))
    history.write_sample(study, cells, to)
    return {column.name: replace(column, reading=place) for place, column in stored.items()}


def _features(
    con: Connection, run: Run, file: Path, columns: list[Column], recipes: Mapping[str, Recipe]
) -> tuple[Feature, ...]:
    data, features, unvarying = run.study.data, [], []
    for column in columns:
        is_declared = data.features or column.name.casefold() in map(str.casefold, data.categorical)
        if not is_declared and (reason := reason_to_leave_out(con, parquet(file), column)):
            if column.name not in recipes:
                run.warn(f"{column.name} is left out: {reason}.")
                continue
            if reason in (Useless.EMPTY, Useless.CONSTANT):
                unvarying.append(column.name)
                continue
        categories = []
        if column.kind == "category":
            cells = select_from(parquet(file), cell=column.reading)
            bounds = {"fewest": FEWEST_ROWS_A_CATEGORY, "most": MAX_CATEGORIES}
            found = fetch_all(con, sql.load("train/categories", cells=cells), **bounds)
            categories = [row["category"] for row in found]
        features.append(
            Feature(column.name, column.kind, tuple(categories), recipes.get(column.name))
        )
    if unvarying:
        log.info("Left out, as they never vary: %s", ", ".join(unvarying))
    if not features and any(candidate.estimator for candidate in run.study.model.candidates):
        raise SettingsError(
            "No column is left to learn from. Check data.ignore, or set data.features."
        )
    return tuple(features)


def stage_ids(con: Connection, run: Run, file: Path, columns: dict[str, Column]) -> Path:
    """DuckDB's hash may change between versions, so the sample is recorded and never redrawn."""
    cells = ", ".join(f"{columns[name].reading}::varchar" for name in sorted(columns))
    row_digest = "null::varchar" if run.study.data.id else f"md5([{cells}]::varchar)[:16]"
    query = (
        f"select entity_id, observed_at, {row_digest} as row_digest, is_case from {parquet(file)}"
    )
    write_parquet(con, query, run.staged("samples"))
    return run.staged("samples")


@step
def check_sample(run: Run, sample: Sample) -> None:
    cases = sample.load().cases
    designed = sample.cases / (sample.cases + sample.controls)
    rate = int(cases.sum()) / len(cases) if len(cases) else math.nan
    off = f"The sample's rate is {percent(rate)} and not {percent(designed)}: a bug in risklist."
    checks = [Check("sample_rate", rate, off, low=designed, high=designed)]
    if sample.holdout_from:
        periods = sample.periods(Event.of(run.study))
        for name, period in zip(("training", "held-out"), periods, strict=True):
            fewest = min(cases[period].sum(), (~cases[period]).sum())
            few = (
                f"With rows from {sample.holdout_from} held out, the {name} period has "
                f"{cases[period].sum():,} cases and {(~cases[period]).sum():,} controls; "
                f"expected at least {FEWEST_CASES_A_PERIOD} of each. Check data.holdout_from and "
                "data.horizon_days."
            )
            label = f"{name.replace('-', '')}_period_cases"
            checks.append(Check(label, fewest, few, low=FEWEST_CASES_A_PERIOD))
    enforce(run, "sample", checks)
