"""Opens and checks the population when there is no model to hold it to."""

from datetime import date

from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.checks.ids_and_labels import id_checks
from risklist.tasks.checks.stalls import stall_checks
from risklist.tasks.db import connect
from risklist.tasks.past.study_sources import open_population
from risklist.tasks.past.timeline.building import Built
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source


@step
def read_rows(run: Run, as_of: date | None) -> Source:
    population = open_population(run.study, run.workspace, (), as_of)
    for text in population.warnings:
        run.warn(text)
    return population


@step
def check_rows(run: Run, population: Source) -> None:
    empty = f"{population.title} has no rows to score."
    checks = [Check("population_rows", population.row_count, empty, low=1)]
    if isinstance(population, Built):
        checks += stall_checks(run.study.checks.drift, population.silences, may_fail=True)
    with connect(population.workspace) as con:
        checks += id_checks(run.study.data, "population", population.id_faults(con))
    enforce(run, "population", checks)
