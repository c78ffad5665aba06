"""Lets a schedule go on after any stop, and tells Prefect of the runs that died.

Prefect's concurrency limit keeps a slot for good if its server restarts during a run. The system
frees a file lock however its holder ends, so locks beside the results file stand in for it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID

from filelock import FileLock, Timeout
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.states import Crashed

from risklist.settings.study import Settings
from risklist.tasks.runs.lock import make_study_folder

DIED = "Its process was stopped or killed. The next run goes on from any work that it left."
UNDER_WAY = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}


@contextmanager
def schedule_turn(study: Settings, deployment_id: UUID | None) -> Iterator[bool]:
    """Whether the deployment's last run is over. If so, the next must wait for this block."""
    with _if_free(make_study_folder(study) / f"schedule-{deployment_id}.lock") as free:
        yield free


@contextmanager
def marked_alive(study: Settings, flow_run_id: UUID) -> Iterator[None]:
    """A mark whose lock is free is that of a run which could not tell Prefect how it ended."""
    mark = _mark(study, flow_run_id)
    with FileLock(mark.with_suffix(".lock")):
        mark.touch()
        try:
            yield
        except Exception:
            _forget(mark)
            raise
        _forget(mark)


def mark_dead_runs(study: Settings, client: SyncPrefectClient) -> None:
    marks = list(make_study_folder(study).glob("flow-*.started"))
    _crash(study, client, [UUID(mark.stem.removeprefix("flow-")) for mark in marks])


def mark_dead_runs_of(study: Settings, client: SyncPrefectClient, deployment_id: UUID) -> None:
    """For a deployment that nothing is serving: also the runs that died while they started."""
    wanted = {"deployment_id": {"any_": [deployment_id]}, "state": UNDER_WAY}
    found = client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(wanted))
    _crash(study, client, [run.id for run in found])
    mark_dead_runs(study, client)


def _crash(study: Settings, client: SyncPrefectClient, flow_run_ids: Iterable[UUID]) -> None:
    for flow_run_id in flow_run_ids:
        mark = _mark(study, flow_run_id)
        with _if_free(mark.with_suffix(".lock")) as is_dead:
            if is_dead:
                wanted = {"id": {"any_": [flow_run_id]}, "state": UNDER_WAY}
                if client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(wanted)):
                    client.set_flow_run_state(flow_run_id, Crashed(message=DIED), force=True)
                _forget(mark)


def _mark(study: Settings, flow_run_id: UUID) -> Path:
    return make_study_folder(study) / f"flow-{flow_run_id}.started"


def _forget(mark: Path) -> None:
    for file in (mark, mark.with_suffix(".lock")):
        with suppress(OSError):
            file.unlink()


@contextmanager
def _if_free(file: Path) -> Iterator[bool]:
    lock = FileLock(file)
    with suppress(Timeout):
        lock.acquire(timeout=0)
    try:
        yield lock.is_locked
    finally:
        lock.release()
