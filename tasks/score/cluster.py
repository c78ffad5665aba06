"""Runs batches on a Dask cluster. Workers read and write Parquet on shared storage."""

import time
from typing import Any

from risklist.errors import RisklistError, SettingsError
from risklist.settings.study import Settings
from risklist.tasks.db import POLL_SECONDS, connect
from risklist.tasks.runs.step import step
from risklist.tasks.score.batch import Batch, Job, score_batch
from risklist.tasks.score.scheduling import report_progress


def dask_runner(study: Settings) -> Any:
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise SettingsError(
            "scoring.dask_address needs prefect-dask. Install risklist with its `dask` extra."
        ) from None
    from distributed import Client

    address, seconds = study.scoring.dask_address, max(study.wait_seconds, 1)
    try:
        # With no worker, submitted batches would wait for ever.
        with Client(address, timeout=seconds, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=seconds)
    except (OSError, ValueError) as error:
        raise RisklistError(
            f"No Dask scheduler with a worker answers at {address}: {error}"
        ) from None
    return DaskTaskRunner(address=address)


@step
def score_on_worker(job: Job, batch: Batch) -> None:
    if not job.model_file.exists():
        raise RisklistError(
            f"A Dask worker cannot see {job.folder}. The results file's folder and any Parquet "
            "source must be on storage that the workers share, at the same path."
        )
    with connect(job.workspace, threads=1) as con:
        score_batch(con, job, batch)


def await_batches(futures: list[Any], wait_seconds: float) -> None:
    """Dask reruns a lost worker's batches elsewhere, but waits for ever if no worker is left."""
    report_progress((_finished(future, wait_seconds) for future in futures), len(futures))


def _finished(future: Any, wait_seconds: float) -> object:
    remote, last_seen = future.wrapped_future, time.monotonic()
    while not remote.done():
        time.sleep(POLL_SECONDS)
        if remote.client.status == "running" and remote.client.nthreads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > wait_seconds:
            remote.client.close()
            raise RisklistError("The Dask cluster has no worker left. The next run resumes.")
    return future.result()
