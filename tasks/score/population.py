"""Opens the population and checks it, before and after it is scored."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from risklist import sql
from risklist.errors import suggest
from risklist.models.data.arrays import Floats
from risklist.models.data.features import Feature
from risklist.models.data.profile import Profile, drift, fold_change
from risklist.tasks.checks.drift import graded, is_accepted
from risklist.tasks.checks.expectations import Check, enforce
from risklist.tasks.db import Connection, aliased, connect, matrix
from risklist.tasks.runs.run import Run, digest
from risklist.tasks.runs.step import step
from risklist.tasks.sources.ids import count_missing, count_repeats, entity_id
from risklist.tasks.sources.study_sources import find_population
from risklist.tasks.sources.tables import Source, open_source, snapshot
from risklist.tasks.sources.types.columns import coded, read_columns
from risklist.tasks.sources.types.features import feature_readings
from risklist.tasks.store.models import require_champion, risk_model
from risklist.tasks.store.results_file import lookup
from risklist.tasks.train.history import id_checks
from risklist.wording import percent

SPOT_ROWS = 50_000


@dataclass(frozen=True)
class Champion:
    model_id: str
    digest: str
    file: Path
    features: tuple[Feature, ...]
    profiles: str
    population_rate: float | None  # None if its risks were left at the sample's rate.
    history_rows: int


@dataclass(frozen=True)
class Precedent:
    """What the last successful scoring run let pass."""

    people: int | None
    is_new_source: bool
    is_segment: bool
    findings: dict[str, float]

    def knows(self, name: str, observed: float) -> bool:
        check = name.partition(":")[0]
        # A segment has other people, who may all lack a value, but no reason for new codes.
        if self.is_segment and check != "unseen_categories":
            return True
        return is_accepted(check, observed, earlier=self.findings.get(name, 0))


@step
def load_champion(run: Run) -> Champion:
    stored = require_champion(run.study)
    features = risk_model(run.study, stored).features
    file = run.scratch / "model.json"
    file.write_text(stored["model"], encoding="utf-8")
    run.note(model_id=stored["model_id"])
    if not stored["has_skill"]:
        run.warn("NO SKILL: the champion was no better than a constant on held-out rows.")
    rate = None if stored["correction"] == "none" else stored["population_rate"]
    return Champion(
        stored["model_id"],
        digest(stored["model"]),
        file,
        features,
        stored["profile"],
        rate,
        stored["people"],
    )


@step
def open_population(run: Run, features: tuple[Feature, ...] = ()) -> Source:
    data = run.study.data
    origin = find_population(run.study, tuple(feature.name for feature in features))
    source = open_source(run.workspace, origin, as_parquet=bool(run.study.scoring.dask_address))
    if data.population or not data.time or not data.id:
        return source
    # History holds several rows an entity, of which only the latest is scored.
    time = origin.require(data.time, "data.time")
    with connect(source.workspace) as con:
        observed_at = read_columns(con, source, {time: "date"})[time].reading
    slots = {"entity_id": population_id(run, source), "observed_at": observed_at}
    return snapshot(
        source.workspace, origin, sql.load("sources/latest_rows", source=source.relation, **slots)
    )


def population_id(run: Run, population: Source, *, as_stored: bool = False) -> str:
    name = run.study.data.id and population.origin.require(run.study.data.id, "data.id")
    return entity_id(population, name, as_stored=as_stored)


@step
def check_population(
    run: Run, population: Source, champion: Champion
) -> tuple[list[str], Precedent]:
    """Return SQL that reads each of the champion's features, and what the last run let pass."""
    study, origin = run.study, population.origin
    source = study.data.population or study.data.history
    run.note(source=source, source_fingerprint=population.fingerprint, people=population.row_count)
    precedent = _precedent(run, source, population.row_count, champion)
    absent = [feature.name for feature in champion.features if not origin.find(feature.name)]
    hint = suggest(absent[0], origin.types) if absent else ""
    lacking = f"{origin.title} lacks the model's features: {', '.join(absent)}. {hint}"
    checks = [
        Check(
            "population_rows", population.row_count, f"{origin.title} has no rows to score.", low=1
        ),
        Check("population_features", len(absent), lacking, high=0),
    ]
    readings: list[str] = []
    with connect(population.workspace) as con:
        key = population_id(run, population, as_stored=True)
        missing = count_missing(con, population, key) if study.data.id else 0
        repeats = count_repeats(con, population, [key]) if study.data.id else 0
        checks += id_checks(study, "population", missing, repeats)
        if population.row_count and not absent:
            readings = feature_readings(con, population, champion.features)
            checks += _feature_drift(con, run, population, champion, readings, precedent)
    if precedent.people and population.row_count:
        change = fold_change(population.row_count, precedent.people)
        finding = (
            f"The population has {population.row_count:,} rows; the last run had "
            f"{precedent.people:,}."
        )
        known = precedent.is_new_source
        checks += graded(
            study, "population_size", change, finding, name="population_size", is_known=known
        )
    enforce(run, "population", checks)
    return readings, precedent


def _precedent(run: Run, source: str, people: int, champion: Champion) -> Precedent:
    earlier = lookup(run.study, sql.load("score/last_run"))
    last = earlier[0] if earlier else {"people": None, "source": None, "findings": None}
    is_new = last["source"] != source
    # A much smaller source that someone has just named is unlike the whole by design.
    is_segment = is_new and people < champion.history_rows / 2
    return Precedent(last["people"], is_new, is_segment, last["findings"] or {})


def _feature_drift(
    con: Connection,
    run: Run,
    population: Source,
    champion: Champion,
    readings: list[str],
    precedent: Precedent,
) -> Iterator[Check]:
    selected = {f"f{j}": coded(f, readings[j]) for j, f in enumerate(champion.features)}
    highest = min(2**64 - 1, 2**64 * SPOT_ROWS // population.row_count)
    slots = {"selected": aliased(selected), "highest": f"{highest}::ubigint"}
    spot = matrix(con, sql.load("score/spot_sample", source=population.relation, **slots))
    for feature, stored, column in zip(
        champion.features, json.loads(champion.profiles), spot.T, strict=True
    ):
        trained = Profile(**stored)
        for check, gap in drift(feature, trained, column).items():
            name = f"{check}:{feature.name}"
            known = precedent.knows(name, gap)
            finding = _finding(check, gap, feature, trained, column)
            yield from graded(run.study, check, gap, finding, name=name, is_known=known)


def _finding(check: str, gap: float, feature: Feature, trained: Profile, column: Floats) -> str:
    if check == "missing_share":
        return (
            f"{feature.name} is missing in {percent(np.isnan(column).mean())} of the population, "
            f"against {percent(trained.missing)} in training."
        )
    if check == "unseen_categories":
        return (
            f"{feature.name} has a category that the model does not know in "
            f"{percent((column == feature.other).mean())} of the population."
        )
    return (
        f"{feature.name} is distributed unlike in training: at least {percent(gap, 2)} of the "
        "population has moved."
    )


@step
def check_risks(
    run: Run, champion: Champion, precedent: Precedent, summary: dict[str, float]
) -> None:
    unscored = (
        f"The model gave no risk to {summary['unscored']:,} people. Check for extreme values."
    )
    checks = [Check("risks_present", summary["unscored"], unscored, high=0)]
    if champion.population_rate and not summary["unscored"]:
        mean, rate = summary["mean_risk"], champion.population_rate
        # The risks of a few people stray from the rate by chance, the more as they differ.
        error = max(summary["spread"] / (mean or 1), 1) / math.sqrt(summary["people"])
        change = fold_change(mean, rate, log_error=error)
        finding = (
            f"The mean risk is {percent(mean)}; the model was trained for a rate of "
            f"{percent(rate)}."
        )
        known = precedent.knows("mean_risk", change)
        checks += graded(run.study, "mean_risk", change, finding, name="mean_risk", is_known=known)
    enforce(run, "risks", checks)
