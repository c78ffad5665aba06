"""Opens the population and checks it, before and after it is scored."""

from datetime import date

from risklist.errors import RisklistError, suggest
from risklist.models.data.arrays import Floats
from risklist.models.data.profile import far_out
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.checks.ids_and_labels import id_checks
from risklist.tasks.checks.stalls import stall_checks
from risklist.tasks.past.study_sources import open_population
from risklist.tasks.past.timeline.building import Built
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.score.champion import Champion
from risklist.tasks.score.cut_offs import RiskSummary
from risklist.tasks.score.drift import PreviousRun, feature_drift, risk_drift, size_drift
from risklist.tasks.score.population_scans import check_ids, draw_rows
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.types.coding import coded_columns
from risklist.wording import percent

DRIFT_ROWS = 50_000


@step
def read_population(run: Run, champion: Champion, as_of: date | None) -> Source:
    _refuse_later_model(champion, as_of)
    population = open_population(run.study, run.workspace, champion.features, as_of)
    _refuse_later_model(champion, population.as_of)
    for text in population.warnings:
        run.warn(text)
    return population


def _refuse_later_model(champion: Champion, as_of: date | None) -> None:
    if as_of and as_of < champion.first_usable_day:
        raise RisklistError(
            f"The champion {champion.model_id} was trained on days later than {as_of}, so it would "
            f"know the future. Use --as-of {champion.first_usable_day} or later, promote a model "
            "that was trained as of then, or replay the past with `risklist backtest`."
        )


@step
def check_population(
    run: Run, population: Source, champion: Champion, previous: PreviousRun
) -> None:
    actions, features, people = run.study.checks.drift, champion.features, population.row_count
    absent = [feature.name for feature in features if not population.location.find(feature.name)]
    hint = suggest(absent[0], population.location.types) if absent else ""
    lacking = f"{population.title} lacks the model's features: {', '.join(absent)}. {hint}"
    checks = [
        Check("population_rows", people, f"{population.title} has no rows to score.", low=1),
        Check("population_features", len(absent), lacking, high=0),
    ]
    if isinstance(population, Built):
        checks += stall_checks(actions, population.silences, may_fail=True)
    checks += id_checks(run.study.data, "population", check_ids(run, population))
    if people and not absent:
        selected = coded_columns(features, population.readings(features))
        matrix = draw_rows(run, population, selected, DRIFT_ROWS)
        checks += feature_drift(actions, previous, features, champion.profiles(), matrix)
        _warn_of_far_values(run, champion, matrix)
    enforce(run, "population", [*checks, *size_drift(actions, previous, people)])


def _warn_of_far_values(run: Run, champion: Champion, matrix: Floats) -> None:
    for feature, trained, column in zip(
        champion.features, champion.profiles(), matrix.T, strict=True
    ):
        # A timeline's counts and ages grow with the calendar.
        if not feature.recipe and (found := far_out(trained, column)):
            run.warn(
                f"{feature.name} is far outside its range in training for "
                f"{percent(found / len(column))} of the population. Check its unit. If a value "
                f"such as 9999-12-31 or -999 means missing, add it to read.missing."
            )


@step
def check_risks(run: Run, champion: Champion, previous: PreviousRun, risks: RiskSummary) -> None:
    unscored = f"The model gave no risk to {risks.unscored:,} people. Check for extreme values."
    checks = [Check("risks_present", risks.unscored, unscored, high=0)]
    if champion.population_rate and not risks.unscored:
        checks += risk_drift(run.study.checks.drift, previous, risks, champion.population_rate)
    enforce(run, "risks", checks)
