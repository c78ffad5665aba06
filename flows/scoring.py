"""population ─ check ─ batches ─ cut-offs ─► scores, lift_strata"""

from datetime import date
from pathlib import Path
from typing import Any

from risklist.tasks.checks.own_checks import check_expectations
from risklist.tasks.checks.own_expectations import columns_named, find_expectations
from risklist.tasks.past.opening import open_past
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.study_flow import run_as_subflow, study_flow
from risklist.tasks.score.batches.batch import Batch, Job
from risklist.tasks.score.batches.cluster import await_batches, dask_runner, score_on_worker
from risklist.tasks.score.batches.scheduling import plan_batches, score_batches, unfinished
from risklist.tasks.score.champion import load_champion
from risklist.tasks.score.cut_offs import cut_strata, summarise_risks
from risklist.tasks.score.population import (
    check_population,
    check_risks,
    read_population,
)
from risklist.tasks.score.scored_groups import stage_groups
from risklist.tasks.store.health_records import health_warning
from risklist.tasks.store.records import Results, RunFacts


@study_flow
def score(study: Path, accept_drift: bool = False, as_of: date | None = None) -> str:
    """Give everyone in the population the champion's risk. Returns the run's id.

    With `as_of`, the population is that of the day, and nothing later is known of it.
    """
    settings = read_study(study, accept_drift=accept_drift)
    expectations = find_expectations(settings)
    with open_run(settings, "score") as run:
        data, champion, past = settings.data, load_champion(run), open_past(settings, run.scratch)
        if warning := health_warning(settings, champion.model_id, as_of):
            run.warn(warning)
        population = read_population(run, past, champion, as_of, columns_named(expectations))
        check_expectations(run, expectations, "population", population)
        check_population(run, population, champion)
        job = plan_batches(run, population, champion)
        groups = stage_groups(run, population) if data.person or data.audit else ()
        if run.study.scoring.dask_address:
            _score_on_cluster(run, job, unfinished(run, population, job))
        else:
            score_batches(run, population, job)
        risks = summarise_risks(run, population, job)
        check_risks(run, population, champion, risks)
        strata = cut_strata(run, champion.model_id, risks)
        facts = RunFacts(
            model_id=champion.model_id,
            as_of=population.as_of,
            source=population.origin,
            source_fingerprint=population.fingerprint,
            people=population.row_count,
        )
        publish(run, Results(facts, (*strata, *groups), scores=risks.files))
    return run.run_id


def _score_on_cluster(run: Run, job: Job, batches: list[Batch]) -> None:
    def submit() -> None:
        await_batches([task.submit(job, batch) for batch in batches], wait_seconds)

    task: Any = score_on_worker
    wait_seconds = run.study.wait_seconds
    run_as_subflow("risklist-score-on-dask", submit, task_runner=dask_runner(run.study))
