"""population ─ check ─ batches ─ cut-offs ─► scores, lift_strata"""

from pathlib import Path
from typing import Any

from prefect import flow

from risklist.tasks.runs.finishing import publish
from risklist.tasks.runs.session import flow_session, read_study
from risklist.tasks.score.batches import Batch, Job
from risklist.tasks.score.batching import (
    cut_strata,
    plan_batches,
    score_batches,
    summarise_risks,
    unfinished,
)
from risklist.tasks.score.cluster import await_batches, dask_runner, score_on_worker
from risklist.tasks.score.population import (
    check_population,
    check_risks,
    load_champion,
    open_population,
)


@flow(name="risklist-score")
def score(study: Path, accept_drift: bool = False) -> str:
    """Give everyone in the population the champion's risk. Returns the run's id."""
    with flow_session(read_study(study, accept_drift=accept_drift), "score") as run:
        champion = load_champion(run)
        population = open_population(run, champion.features)
        readings, precedent = check_population(run, population, champion)
        job = plan_batches(run, population, champion, readings)
        if run.study.scoring.dask_address:
            on_cluster = score_on_cluster.with_options(task_runner=dask_runner(run.study))
            on_cluster(job, unfinished(run, population, job), run.study.wait_seconds)
        else:
            score_batches(run, population, job)
        summary = summarise_risks(run, population)
        check_risks(run, champion, precedent, summary)
        cut_strata(run, champion, summary)
        publish(run)
    return run.run_id


@flow(name="risklist-score-on-dask", validate_parameters=False)
def score_on_cluster(job: Job, batches: list[Batch], wait_seconds: float) -> None:
    task: Any = score_on_worker
    await_batches([task.submit(job, batch) for batch in batches], wait_seconds)
