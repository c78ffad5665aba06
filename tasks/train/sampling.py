"""Draws the case/control sample in DuckDB, and codes it for fitting."""

import logging
import math
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from risklist import limits, sql
from risklist.errors import SettingsError
from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.data.features import FEWEST_ROWS_A_CATEGORY, MAX_CATEGORIES, Feature, Kind
from risklist.models.data.periods import holdout_start
from risklist.tasks.checks.expectations import Check, enforce
from risklist.tasks.db import (
    Connection,
    aliased,
    connect,
    matrix,
    parquet,
    rows,
    write_parquet,
)
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.study_sources import feature_names
from risklist.tasks.sources.tables import Source
from risklist.tasks.sources.types.columns import Column, coded, read_columns
from risklist.tasks.sources.types.features import reason_to_leave_out
from risklist.tasks.train.history import Counts
from risklist.wording import percent

log = logging.getLogger(__name__)

FEWEST_CASES_A_PERIOD = 10


@dataclass(frozen=True)
class Sample:
    file: Path  # The sampled rows, with each of `columns` as it was read.
    columns: dict[str, Column]
    features: tuple[Feature, ...]  # Those that estimators learn from.
    rules: dict[str, Feature]  # By the rank_by that names them.
    cases: int
    controls: int
    population_cases: int
    population_rate: float
    holdout_from: date | None = None

    def code(self, run: Run, features: tuple[Feature, ...]) -> Floats:
        selected = {f"f{j}": coded(f, self.columns[f.name].reading) for j, f in enumerate(features)}
        with connect(run.workspace.without_database()) as con:
            return matrix(con, f"select {aliased(selected)} from {parquet(self.file)}")

    def load(self, run: Run, features: tuple[Feature, ...] = ()) -> Dataset:
        keys = pq.read_table(self.file, columns=["entity_id", "is_case"]).to_pandas()
        cases = keys["is_case"].to_numpy(bool)
        population_controls = self.population_cases * (1 / self.population_rate - 1)
        weights = np.where(
            cases, self.population_cases / self.cases, population_controls / self.controls
        )
        values = self.code(run, features) if features else np.empty((len(cases), 0))
        return Dataset(features, values, cases, weights, pd.factorize(keys["entity_id"])[0])

    def days(self) -> np.ndarray:
        times = pq.read_table(self.file, columns=["observed_at"])[0].to_numpy()
        return np.asarray(times, dtype="datetime64[D]")

    def periods(self, horizon_days: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose outcomes were known when the held-out period began, and its own."""
        days, start = self.days(), np.datetime64(self.holdout_from, "D")
        return days + max(horizon_days, 1) <= start, days >= start


@step
def draw_sample(run: Run, history: Source, counts: Counts) -> Sample:
    study, labels = run.study, counts.labels
    cases = min(labels.cases, study.sample.max_cases)
    controls = min(labels.controls, cases * study.sample.controls_per_case)
    if cases + controls > limits.SAMPLE_ROWS:
        raise SettingsError(
            f"The sample would have {cases + controls:,} rows; the limit is "
            f"{limits.SAMPLE_ROWS:,}. Lower sample.max_cases or sample.controls_per_case."
        )
    log.info("Sampling %s cases and %s controls", f"{cases:,}", f"{controls:,}")
    origin, drawn, file = (
        history.origin,
        run.scratch / "drawn.parquet",
        run.scratch / "sample.parquet",
    )
    allowed = feature_names(study, origin)
    ruled = {
        c.rank_by: origin.require(c.rank_by, "rank_by") for c in study.model.candidates if c.rank_by
    }
    codes = {origin.find(name) for name in study.data.categorical}
    kinds: dict[str, Kind | None] = {
        name: "category" if name in codes else None for name in (*allowed, *ruled.values())
    }
    with connect(history.workspace) as con:
        read = read_columns(con, history, kinds, run.warn)
        if not read:
            raise SettingsError(f"{origin.title} has no column that could be a feature.")
        query = sql.load(
            "train/draw",
            source=history.relation,
            identity=", ".join(filter(None, [counts.entity_id, counts.observed_at])),
            entity_id=counts.entity_id,
            observed_at=counts.observed_at or "null::timestamp",
            is_case=labels.is_case,
            is_settled=counts.is_settled,
            selected=aliased({f"c{j}": column.reading for j, column in enumerate(read.values())}),
        )
        case_limit, control_limit = _limit(cases, labels.cases), _limit(controls, labels.controls)
        write_parquet(
            con, query, drawn, seed=study.seed, case_limit=case_limit, control_limit=control_limit
        )
    history.require_unchanged()
    columns = {name: replace(own, reading=f"c{j}") for j, (name, own) in enumerate(read.items())}
    with connect(run.workspace.without_database()) as con:
        query = sql.load("train/sample", drawn=parquet(drawn))
        write_parquet(con, query, file, cases=cases, controls=controls)
        features = _features(con, run, file, [columns[name] for name in allowed if name in columns])
        _stage_ids(con, run, file, columns)
    for name in ruled.values():
        if name not in columns or columns[name].kind == "category":
            raise SettingsError(f"rank_by is {name!r}, which holds no numbers or dates to rank by.")
    rules = {given: Feature(name, columns[name].kind) for given, name in ruled.items()}
    sample = Sample(
        file, columns, features, rules, cases, controls, labels.cases, counts.population_rate
    )
    if not study.data.time:
        return sample
    start = study.data.holdout_from or holdout_start(sample.days(), sample.load(run).weights)
    return replace(sample, holdout_from=start)


def _limit(wanted: int, available: int) -> int:
    """A draw that enough rows lie under, but for a chance of eight standard deviations."""
    return min(2**64 - 1, int(2**64 * (wanted + 8 * math.sqrt(wanted) + 64) / available))


def _features(con: Connection, run: Run, file: Path, columns: list[Column]) -> tuple[Feature, ...]:
    data, features = run.study.data, []
    for column in columns:
        is_declared = data.features or column.name.casefold() in map(str.casefold, data.categorical)
        if not is_declared and (reason := reason_to_leave_out(con, parquet(file), column)):
            run.warn(f"{column.name} is left out: {reason}.")
            continue
        categories = []
        if column.kind == "category":
            query = sql.load("train/categories", cell=column.reading, sampled=parquet(file))
            found = rows(con, query, fewest=FEWEST_ROWS_A_CATEGORY, most=MAX_CATEGORIES)
            categories = [row["category"] for row in found]
        features.append(Feature(column.name, column.kind, tuple(categories)))
    if not features and any(candidate.estimator for candidate in run.study.model.candidates):
        raise SettingsError(
            "No column is left to learn from. Check data.ignore, or set data.features."
        )
    return tuple(features)


def _stage_ids(con: Connection, run: Run, file: Path, columns: dict[str, Column]) -> None:
    """DuckDB's hash may change between versions, so the sample is recorded and never redrawn."""
    cells = ", ".join(f"{columns[name].reading}::varchar" for name in sorted(columns))
    row_digest = "null::varchar" if run.study.data.id else f"md5([{cells}]::varchar)[:16]"
    query = sql.load("train/sampled_ids", row_digest=row_digest, sampled=parquet(file))
    write_parquet(con, query, run.staged("samples"))


@step
def check_sample(run: Run, sample: Sample) -> None:
    cases = sample.load(run).cases
    designed = sample.cases / (sample.cases + sample.controls)
    rate = int(cases.sum()) / len(cases) if len(cases) else math.nan
    off = f"The sample's rate is {percent(rate)}; expected {percent(designed)}. Run again."
    checks = [Check("sample_rate", rate, off, low=designed, high=designed)]
    if sample.holdout_from:
        periods = sample.periods(run.study.data.horizon_days)
        for name, own in zip(("training", "held-out"), periods, strict=True):
            fewest = min(cases[own].sum(), (~cases[own]).sum())
            few = (
                f"With rows from {sample.holdout_from} held out, the {name} period has "
                f"{cases[own].sum():,} cases and {(~cases[own]).sum():,} controls; expected at "
                f"least {FEWEST_CASES_A_PERIOD} of each. Check data.holdout_from and "
                "data.horizon_days."
            )
            label = f"{name.replace('-', '')}_period_cases"
            checks.append(Check(label, fewest, few, low=FEWEST_CASES_A_PERIOD))
    enforce(run, "sample", checks)
