"""history + population ─ check ─► checks"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from risklist.errors import CheckError
from risklist.tasks.checks.enforcing import write_docs
from risklist.tasks.checks.own_checks import check_expectations
from risklist.tasks.checks.own_expectations import columns_named, find_expectations
from risklist.tasks.past.opening import open_past
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import check_candidates, read_study
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.study_flow import study_flow
from risklist.tasks.score.champion import Champion, load_champion
from risklist.tasks.score.population import check_population, read_population
from risklist.tasks.store.models import champion_of, predicts_same_event
from risklist.tasks.store.records import Results, RunFacts
from risklist.tasks.train.history import check_labels, read_history
from risklist.tasks.train.sampling import draw_sample
from risklist.tasks.train.trial import check_randomised, read_arms


@study_flow
def check(study: Path, docs: Path | None = None, as_of: date | None = None) -> str:
    """Run every check that needs no training, and publish only those. Returns the run's id.

    It goes on past a failure, and raises them all at the end. `docs` is a folder for Data Docs.
    """
    settings = read_study(study)
    expectations, failures = find_expectations(settings), list[str]()
    check_candidates(settings)
    with open_run(settings, "check") as run:
        run.open_stage(run.run_id)
        past, also = open_past(settings, run.scratch), columns_named(expectations)
        history = read_history(run, past, as_of, also)
        with _noting(failures):
            check_labels(run, history)
            if trial := settings.trial:
                check_randomised(
                    run, trial, read_arms(run, trial, history, draw_sample(run, history))
                )
        with _noting(failures):
            check_expectations(run, expectations, "history", history)
        # A history that is a sample cannot stand in for the population.
        if settings.data.population or not settings.data.population_rate:
            with _noting(failures):
                champion = _usable_champion(run, as_of)
                population = read_population(run, past, champion, as_of, also)
                with _noting(failures):
                    check_population(run, population, champion)
                check_expectations(run, expectations, "population", population, with_inputs=False)
        if docs:
            write_docs(run, docs)
        if failures:
            raise CheckError("\n".join(failures))
        publish(run, Results(RunFacts(as_of=history.as_of), ()))
    return run.run_id


def _usable_champion(run: Run, as_of: date | None) -> Champion | None:
    stored = champion_of(run.study)
    champion = load_champion(run) if stored and predicts_same_event(run.study, stored) else None
    return None if champion and as_of and as_of < champion.first_usable_day else champion


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except CheckError as error:
        failures.append(str(error))
