"""Opens the population and checks it, before and after it is scored."""

from collections.abc import Collection, Iterator
from datetime import date
from functools import cache, partial

from risklist.errors import RisklistError, suggest
from risklist.models.data.arrays import Floats
from risklist.models.data.profile import far_out
from risklist.models.evaluation.importances import feature_weights
from risklist.models.reasons.shapley import Background
from risklist.tasks.checks.drift_limits import graded
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.checks.ids_and_labels import id_checks
from risklist.tasks.checks.stalls import stall_checks
from risklist.tasks.past.past import Past
from risklist.tasks.past.rows import Population
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.score.champion import Champion
from risklist.tasks.score.cut_offs import RiskSummary
from risklist.tasks.score.drift import risk_drift, size_drift
from risklist.tasks.score.earlier_runs import find_previous_run
from risklist.tasks.score.feature_drift import feature_drift
from risklist.tasks.score.population_scans import check_ids, draw_rows
from risklist.tasks.sources.types.coding import coded_columns
from risklist.tasks.store.models import risk_model, stored_model
from risklist.wording import percent

DRIFT_ROWS = 50_000


@step
def read_population(
    run: Run, past: Past, champion: Champion | None, as_of: date | None, also: Collection[str]
) -> Population:
    """`also` names columns to have beside the champion's features."""
    _refuse_later_model(champion, as_of)
    population = past.population(as_of, champion.features if champion else (), also)
    _refuse_later_model(champion, population.as_of)
    for text in population.warnings:
        run.warn(text)
    return population


def _refuse_later_model(champion: Champion | None, as_of: date | None) -> None:
    if champion and as_of and as_of < champion.first_usable_day:
        raise RisklistError(
            f"The champion {champion.model_id} was trained on days later than {as_of}, so it would "
            f"know the future. Use --as-of {champion.first_usable_day} or later, promote a model "
            "that was trained as of then, or replay the past with `risklist backtest`."
        )


@step
def check_population(run: Run, population: Population, champion: Champion | None) -> None:
    """With no champion, there is nothing for it to have drifted from."""
    empty = f"{population.title} has no rows to score."
    checks = [Check("population_rows", population.row_count, empty, low=1)]
    checks += stall_checks(run.study.checks.drift, population.silences, may_fail=True)
    checks += id_checks(run.study.data, "population", check_ids(run, population))
    if champion:
        checks += _against_champion(run, population, champion)
    enforce(run, "population", checks)


def _against_champion(run: Run, population: Population, champion: Champion) -> Iterator[Check]:
    actions, features = run.study.checks.drift, champion.features
    previous = find_previous_run(run.study, population)
    absent = [feature.name for feature in features if not population.location.find(feature.name)]
    hint = suggest(absent[0], population.location.types) if absent else ""
    lacking = f"{population.title} lacks the model's features: {', '.join(absent)}. {hint}"
    yield Check("population_features", len(absent), lacking, high=0)
    if population.row_count and not absent:
        selected = coded_columns(features, population.readings(features))
        matrix = draw_rows(run, population, selected, DRIFT_ROWS)
        weights = cache(partial(_weights, run, champion))
        yield from feature_drift(actions, previous, features, champion.profiles(), matrix, weights)
        _warn_of_far_values(run, champion, matrix)
    yield from size_drift(actions, previous, population.row_count)
    if population.thinning:
        name, (factor, finding) = "population_size:last_snapshot", population.thinning
        is_known = previous.knows(name, factor)
        yield from graded(actions, "population_size", factor, finding, name=name, is_known=is_known)


def _weights(run: Run, champion: Champion) -> dict[str, float]:
    stored = stored_model(run.study, champion.model_id)
    background = Background.from_json(stored["background"]).matrix
    return feature_weights(risk_model(run.study, stored), background)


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
def check_risks(run: Run, population: Population, champion: Champion, risks: RiskSummary) -> None:
    unscored = f"The model could not score {risks.unscored:,} people. Check for extreme values."
    checks = [Check("risks_present", risks.unscored, unscored, high=0)]
    if champion.population_rate and not risks.unscored:
        previous = find_previous_run(run.study, population)
        rate, profiles = champion.population_rate, champion.profiles()
        actions, goal = run.study.checks.drift, run.study.data.goal
        checks += risk_drift(actions, previous, risks, rate, profiles, goal)
    enforce(run, "risks", checks)
