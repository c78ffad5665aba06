"""Splits the population into batches that survive an interruption, and runs them in threads."""

import logging
import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event

import numpy as np

from risklist import sql
from risklist.host import cores
from risklist.tasks.db import connect
from risklist.tasks.runs.artifacts import with_progress
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.score.batches.batch import Batch, Job, score_batch, split
from risklist.tasks.score.champion import Champion
from risklist.tasks.sources.source import Source
from risklist.tasks.store.models import trusted_estimators

log = logging.getLogger(__name__)

ROW_GROUP = 122_880


@step
def plan_batches(run: Run, population: Source, champion: Champion) -> Job:
    """Keep the last attempt's finished batches if the source, model and settings are the same."""
    study, folder = run.study, run.stage / "scores"
    key, readings = population.stored_id, population.readings(champion.features)
    size = _batch_rows(run, population)
    run.open_stage(
        population.fingerprint, champion.digest, key, readings, size, study.data, study.read
    )
    folder.mkdir(exist_ok=True)
    for leftover in folder.glob("*.partial"):
        leftover.unlink()
    model = champion.file, champion.digest, tuple(trusted_estimators(study))
    return Job(population.workspace, population.relation, key, readings, *model, folder)


def _batch_rows(run: Run, population: Source) -> int:
    """No more than the setting, and few enough to give every core a batch."""
    scoring = run.study.scoring
    share = math.ceil(population.row_count / (scoring.threads or cores()))
    return min(scoring.batch_rows, max(share, ROW_GROUP))


def unfinished(run: Run, population: Source, job: Job) -> list[Batch]:
    batches = split(population.extents, _batch_rows(run, population))
    left = [batch for batch in batches if not (job.folder / batch.file_name).exists()]
    if len(left) < len(batches):
        log.info(
            "Resuming: %s of %s batches are already scored", len(batches) - len(left), len(batches)
        )
    else:
        log.info("Scoring %s people", f"{population.row_count:,}")
    return left


def report_progress(finished: Iterable[object], total: int) -> None:
    for _ in with_progress(finished, total=total, description="Batches scored"):
        pass


@step
def score_batches(run: Run, population: Source, job: Job) -> None:
    score_locally(job, unfinished(run, population, job))


def score_locally(job: Job, batches: list[Batch]) -> None:
    """One thread a core, each reading and scoring a batch."""
    stop = Event()
    # Compile once, before the threads would each start to.
    job.model.risks(np.zeros((1, len(job.readings))))
    with (
        connect(job.workspace, threads=1) as con,
        ThreadPoolExecutor(job.workspace.threads or cores()) as pool,
    ):
        database = con.sql("select current_database()").fetchall()[0][0]

        def score(batch: Batch) -> None:
            with con.cursor() as cursor:
                score_batch(cursor.execute(f"use {sql.name(database)}"), job, batch, stop)

        try:
            futures = [pool.submit(score, batch) for batch in batches]
            report_progress((future.result() for future in as_completed(futures)), len(batches))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
