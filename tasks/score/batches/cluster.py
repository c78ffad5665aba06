"""Runs batches on a Dask cluster. Workers read and write Parquet on shared storage."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from risklist.errors import RisklistError, SettingsError
from risklist.settings.study import Settings
from risklist.tasks.db import connect
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.score.batches.batch import Batch, Job, score_batch
from risklist.tasks.score.batches.scheduling import report_progress

T = TypeVar("T")
R = TypeVar("R")

POLL_SECONDS = 0.02
WATCH_SECONDS = 0.2


@dataclass(frozen=True)
class _Failure:
    """Returned, because a worker logs what is raised, and a message may quote a cell."""

    error: RisklistError
    cause: BaseException | None  # It decides how much of the message Prefect is told.


def dask_runner(study: Settings) -> Any:
    _client(study).close()
    from prefect_dask.task_runners import DaskTaskRunner

    return DaskTaskRunner(address=study.scoring.dask_address)


def _client(study: Settings) -> Any:
    try:
        import prefect_dask  # noqa: F401
    except ImportError:
        raise SettingsError(
            "scoring.dask_address needs prefect-dask. Install risklist with its `dask` extra."
        ) from None
    from distributed import Client

    address, seconds = study.scoring.dask_address, max(study.wait_seconds, 1)
    try:
        with ExitStack() as on_failure:
            client = Client(address, timeout=seconds, set_as_default=False)
            on_failure.callback(client.close)
            # With no worker, submitted batches would wait for ever.
            client.wait_for_workers(1, timeout=seconds)
            on_failure.pop_all()
    except (OSError, ValueError) as error:
        raise RisklistError(
            f"No Dask scheduler with a worker answers at {address}: {error}"
        ) from None
    return client


def shared_out(run: Run, work: Callable[[list[T]], R], items: Sequence[T]) -> list[R]:
    """`work` of all the items or, on a cluster, of a stretch of them for each worker thread."""
    if not run.study.scoring.dask_address:
        return [work(list(items))]
    with _client(run.study) as client:
        size = math.ceil(len(items) / max(sum(client.nthreads().values()), 1)) or 1
        futures = [
            # Else Dask would search the items for tasks of its own.
            client.submit(
                partial(_on_worker, run.scratch, work, list(items[i : i + size])), pure=False
            )
            for i in range(0, len(items), size)
        ]
        return [_or_raise(_finished(future, run.study.wait_seconds).result()) for future in futures]


def _on_worker(scratch: Path, work: Callable[[list[T]], R], items: list[T]) -> R | _Failure:
    _require_shared(scratch)
    try:
        return work(items)
    except RisklistError as error:
        return _Failure(error, error.__context__)


def _or_raise(result: R | _Failure) -> R:
    if isinstance(result, _Failure):
        result.error.__context__ = result.cause
        raise result.error from None
    return result


def _require_shared(folder: Path) -> None:
    if not folder.exists():
        raise RisklistError(
            f"A Dask worker cannot see {folder}. The results file's folder and any Parquet "
            "source must be on storage that the workers share, at the same path."
        )


@step
def score_on_worker(job: Job, batch: Batch) -> None:
    _require_shared(job.folder)
    with connect(job.workspace, threads=1) as con:
        score_batch(con, job, batch)


def await_batches(futures: list[Any], wait_seconds: float) -> None:
    def results() -> Iterator[object]:
        for future in futures:
            _finished(future.wrapped_future, wait_seconds)
            yield future.result()

    report_progress(results(), len(futures))


def _finished(remote: Any, wait_seconds: float) -> Any:
    """Dask reruns a lost worker's tasks elsewhere, but waits for ever if no worker is left."""
    last_seen = asked = time.monotonic()
    while not remote.done():
        time.sleep(POLL_SECONDS)
        if (now := time.monotonic()) - asked < WATCH_SECONDS:
            continue
        asked = now
        if remote.client.status == "running" and remote.client.nthreads():
            last_seen = now
        elif now - last_seen > wait_seconds:
            remote.client.close()
            raise RisklistError("The Dask cluster has no worker left. The next run resumes.")
    return remote
