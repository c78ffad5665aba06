"""population ─ check ─ batches ─ cut-offs ─► scores, lift_strata"""

from datetime import date
from pathlib import Path
from typing import Any

from prefect import flow

from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.score.batch import Batch, Job
from risklist.tasks.score.champion import load_champion
from risklist.tasks.score.cluster import await_batches, dask_runner, score_on_worker
from risklist.tasks.score.earlier_runs import find_previous_run
from risklist.tasks.score.groups import stage_groups
from risklist.tasks.score.population import (
    check_population,
    check_risks,
    read_population,
)
from risklist.tasks.score.scheduling import plan_batches, score_batches, unfinished
from risklist.tasks.score.strata import cut_strata, summarise_risks
from risklist.tasks.store.records import Results, RunFacts


@flow(name="risklist-score")
def score(study: Path, accept_drift: bool = False, as_of: date | None = None) -> str:
    """Give everyone in the population the champion's risk. Returns the run's id.

    With `as_of`, the population is that of the day, and nothing later is known of it.
    """
    with open_run(read_study(study, accept_drift=accept_drift), "score") as run:
        data, champion = run.study.data, load_champion(run)
        population = read_population(run, champion, as_of)
        previous = find_previous_run(run, population, champion)
        check_population(run, population, champion, previous)
        job = plan_batches(run, population, champion)
        groups = stage_groups(run, population) if data.person or data.audit else ()
        if run.study.scoring.dask_address:
            on_cluster = score_on_cluster.with_options(task_runner=dask_runner(run.study))
            on_cluster(job, unfinished(run, population, job), run.study.wait_seconds)
        else:
            score_batches(run, population, job)
        risks = summarise_risks(run, population, job)
        check_risks(run, champion, previous, risks)
        strata = cut_strata(run, champion.model_id, risks)
        facts = RunFacts(
            model_id=champion.model_id,
            as_of=population.as_of,
            source=data.population or data.history,
            source_fingerprint=population.fingerprint,
            people=population.row_count,
        )
        publish(run, Results(facts, (*strata, *groups), scores=risks.files))
    return run.run_id


@flow(name="risklist-score-on-dask", validate_parameters=False)
def score_on_cluster(job: Job, batches: list[Batch], wait_seconds: float) -> None:
    task: Any = score_on_worker
    await_batches([task.submit(job, batch) for batch in batches], wait_seconds)
