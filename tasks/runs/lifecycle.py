"""Begins and ends runs: one at a time for a study, and always with a record."""

import errno
import json
import logging
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from risklist.errors import CheckError, RisklistError
from risklist.settings.study import Settings
from risklist.tasks.db import LockedError, patience
from risklist.tasks.runs.run import Run, discard, study_folder, versions, write_json
from risklist.tasks.store.publishing import publish_status
from risklist.tasks.store.results_file import staging_folder

log = logging.getLogger(__name__)

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def open_run(study: Settings, flow: str, prefect_run_id: str | None = None) -> Iterator[Run]:
    with study_lock(study):
        run = Run(study, flow, secrets.token_hex(6))
        _clear_stale(run)
        run.scratch.mkdir()
        record = {
            "run_id": run.run_id,
            "study": study.name,
            "flow": flow,
            "started_at": datetime.now(UTC).replace(tzinfo=None),
            "settings": study.model_dump_json(),
            "versions": json.dumps(versions()),
            "prefect_run_id": prefect_run_id,
            "warnings": [],
            "checks": [],
        }
        write_json(run.record_file, record)
        try:
            # With the file held, the opening row is not worth a wait or a copy.
            with suppress(LockedError):
                publish_status(run, "running", patient=False)
            yield run
        except BaseException as error:
            _fail(run, error)
            raise
        else:
            discard(run.stage)
        finally:
            shutil.rmtree(run.scratch, ignore_errors=True)


def reason(error: BaseException) -> str:
    if not isinstance(error, Exception):
        return "The run was interrupted."
    if is_disk_full(error):
        return "The disk is full. Free some space beside the results file, and run again."
    return str(error) if isinstance(error, RisklistError) else f"{type(error).__name__}: {error}"


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in DISK_FULL


def _fail(run: Run, error: BaseException) -> None:
    if not run.record_file.exists():
        return  # It was published.
    shutil.rmtree(run.scratch, ignore_errors=True)
    if isinstance(error, CheckError) or is_disk_full(error):
        discard(run.stage)
    # If this fails too, the record stays in staging and the next run enters it.
    with suppress(RisklistError, OSError):
        run.note(error=reason(error))
        patient = isinstance(error, Exception) and not isinstance(error, LockedError)
        publish_status(run, "failed", patient=patient)


def _clear_stale(run: Run) -> None:
    """Remove what dead runs left, except whole stages and finished batches."""
    shutil.rmtree(run.scratch, ignore_errors=True)
    for partial in study_folder(run.study).glob("*.partial"):
        partial.unlink()
    for stage in study_folder(run.study).glob("stage-*"):
        if not (stage / "sealed.json").exists() and not (stage / "scores").exists():
            discard(stage)


@contextmanager
def study_lock(study: Settings) -> Iterator[None]:
    """Queue behind the study's other runs. The system frees the lock of a run that is killed."""
    study_folder(study).mkdir(parents=True, exist_ok=True)
    # Reading a source that is also the results file would block another study's publish.
    shared = study.results_path == study.database_path
    folder = staging_folder(study) if shared else study_folder(study)
    lock, holder = FileLock(folder / "run.lock"), folder / "holder.txt"
    for _ in patience(study.wait_seconds, Path("another run")):
        with suppress(Timeout):
            lock.acquire(timeout=0)
            break
    else:
        who = holder.read_text(encoding="utf-8") if holder.exists() else "another run"
        raise LockedError(f"{who} is still running. Try again later, or raise wait_seconds.")
    try:
        holder.write_text(f"A run of {study.name} (PID {os.getpid()})", encoding="utf-8")
        yield
    finally:
        lock.release()
