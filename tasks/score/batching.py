"""Scores the population in batches that survive an interruption, then cuts the strata."""

import logging
import math
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event

import numpy as np

from risklist import sql
from risklist.models.estimators.coefficients import Linear
from risklist.models.evaluation.strata import Ranking, people_in_top
from risklist.settings.study import cores
from risklist.tasks.db import connect, exactly, rows
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.score.batches import Batch, Job, score_batch, split
from risklist.tasks.score.population import Champion, population_id
from risklist.tasks.sources.study_sources import importable
from risklist.tasks.sources.tables import Source
from risklist.tasks.store.publishing import score_files

log = logging.getLogger(__name__)

ROW_GROUP = 122_880
BUCKETS = 2**16
PROGRESS_SECONDS = 3


@step
def plan_batches(run: Run, population: Source, champion: Champion, readings: list[str]) -> Job:
    """Keep the last attempt's finished batches if the source, model and settings are the same."""
    study = run.study
    key = population_id(run, population, as_stored=True)
    size = _batch_rows(run, population)
    run.resume(population.fingerprint, champion.digest, key, readings, size, study.data, study.read)
    folder = run.stage / "scores"
    folder.mkdir(exist_ok=True)
    for leftover in [*folder.glob("*.partial"), *run.stage.glob("*.parquet")]:
        leftover.unlink()
    trusted = tuple(importable(study))
    return Job(
        population.workspace,
        population.relation,
        key,
        tuple(readings),
        champion.file,
        champion.digest,
        trusted,
        folder,
    )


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
    told = time.monotonic()
    for done, _ in enumerate(finished, start=1):
        if time.monotonic() - told > PROGRESS_SECONDS:
            log.info("Scored %s of %s batches", done, total)
            told = time.monotonic()


@step
def score_batches(run: Run, population: Source, job: Job) -> None:
    score_locally(job, unfinished(run, population, job))


def score_locally(job: Job, batches: list[Batch]) -> None:
    """One thread a core, each reading and scoring its own batch."""
    stop = Event()
    if not isinstance(job.model.scorer, Linear):
        # Compile once, before the threads would each start to.
        job.model.risks(np.zeros((1, len(job.readings))))
    with (
        connect(job.workspace, threads=1) as con,
        ThreadPoolExecutor(job.workspace.threads or cores()) as pool,
    ):
        database = con.sql("select current_database()").fetchall()[0][0]

        def score(batch: Batch) -> None:
            with con.cursor() as own:
                score_batch(own.execute(f"use {sql.name(database)}"), job, batch, stop)

        try:
            futures = [pool.submit(score, batch) for batch in batches]
            report_progress((future.result() for future in as_completed(futures)), len(batches))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


@step
def summarise_risks(run: Run, population: Source) -> dict[str, float]:
    population.require_unchanged()
    with connect(run.workspace.without_database()) as con:
        summary = rows(con, sql.load("score/risk_range"), files=[*map(exactly, score_files(run))])[
            0
        ]
    # Anyone who fell out of a batch counts as unscored too.
    return summary | {
        "unscored": summary["unscored"] + abs(population.row_count - summary["people"])
    }


@step
def cut_strata(run: Run, champion: Champion, summary: dict[str, float]) -> None:
    """Find exact cut-offs from a histogram. Only the buckets that a cut falls in are opened."""
    origin, end = (math.log(summary[key] + 1e-300) for key in ("least_risk", "greatest_risk"))
    values: dict[str, object] = {"origin": origin, "scale": BUCKETS / max(end - origin, 1e-9)}
    values["files"] = [*map(exactly, score_files(run))]
    strata = run.study.scoring.strata
    with connect(run.workspace.without_database()) as con:
        buckets = con.execute(sql.load("score/histogram"), values).df()
        cuts = people_in_top(strata, summary["people"])
        is_cut = buckets.index.isin(np.searchsorted(buckets["people"].cumsum(), cuts))
        opened = is_cut & (buckets["least_risk"] < buckets["greatest_risk"])
        values["buckets"] = buckets.loc[opened, "bucket"].tolist()
        inside = con.execute(sql.load("score/boundaries"), values).df()
    whole = buckets[~opened]
    ranking = Ranking.of(
        np.r_[whole["least_risk"], inside["risk"]],
        people=np.r_[whole["people"], inside["people"]],
        events=np.r_[whole["events"], inside["risk"] * inside["people"]],
    )
    run.stage_rows(
        "lift_strata", ranking.strata(strata).assign(model_id=champion.model_id, basis="expected")
    )
