"""Begins and ends runs. A run that fails publishes its status, warnings and checks, and no more."""

import errno
import json
import logging
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from prefect.logging.handlers import APILogHandler
from prefect.runtime import flow_run

from risklist.errors import CheckError, RisklistError
from risklist.settings.study import Settings
from risklist.tasks.db import LockedError
from risklist.tasks.runs.artifacts import leave_artifacts
from risklist.tasks.runs.lock import clear_dead_scratch, study_folder, study_lock
from risklist.tasks.runs.prefect_events import emit_events
from risklist.tasks.runs.redaction import redacted
from risklist.tasks.runs.run import Run, discard, read_record, versions
from risklist.tasks.runs.step import step
from risklist.tasks.store.publishing import Status, publish_run
from risklist.tasks.store.records import Results, RunRecord

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def open_run(study: Settings, flow: str) -> Iterator[Run]:
    with _logging_to_prefect(), _full_disk_explained(), study_lock(study):
        run = Run(study, flow, secrets.token_hex(6))
        _clear_stale(run)
        run.scratch.mkdir()
        record = RunRecord(
            run_id=run.run_id,
            study=study.name,
            flow=flow,
            started_at=datetime.now(UTC).replace(tzinfo=None),
            settings=study.model_dump_json(),
            versions=json.dumps(versions()),
            prefect_run_id=flow_run.get_id(),
        )
        run.save(record)
        try:
            # With the file held, the opening row is not worth a wait or a copy.
            with suppress(LockedError):
                _publish(run, "running", patient=False)
            yield run
        except BaseException as error:
            _fail(run, error)
            raise
        else:
            discard(run.stage)
        finally:
            shutil.rmtree(run.scratch, ignore_errors=True)


@step
def publish(run: Run, results: Results) -> None:
    run.seal(results)
    record = run.record()
    try:
        _publish(run, "succeeded", results)
    except LockedError as error:
        kept = f"The work is kept, and the next `risklist {run.flow}` will publish it."
        raise LockedError(f"{error} {kept}") from None
    leave_artifacts(run, results)
    emit_events(record, results)


def _publish(
    run: Run, status: Status, results: Results | None = None, *, patient: bool = True
) -> None:
    files = set(study_folder(run.study).glob("run-*.json")) - {run.record_file}
    earlier = sorted(map(read_record, files), key=lambda record: record.started_at)
    publish_run(run.study, run.record(), status, results, unpublished=earlier, patient=patient)
    for file in files if status == "running" else [*files, run.record_file]:
        file.unlink()


def _fail(run: Run, error: BaseException) -> None:
    if not run.record_file.exists():
        return  # It was published.
    shutil.rmtree(run.scratch, ignore_errors=True)
    if isinstance(error, CheckError) or _is_disk_full(error):
        discard(run.stage)
    # If this fails too, the record stays in staging and the next run enters it.
    with suppress(RisklistError, OSError):
        emit_events(run.record(), None)
        run.save(replace(run.record(), error=_reason(error)))
        patient = isinstance(error, Exception) and not isinstance(error, LockedError)
        _publish(run, "failed", patient=patient)


def _reason(error: BaseException) -> str:
    if not isinstance(error, Exception):
        return "The run was interrupted."
    if _is_disk_full(error):
        return "The disk is full. Free some space beside the results file, and run again."
    return str(error) if isinstance(error, RisklistError) else f"{type(error).__name__}: {error}"


def _is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in DISK_FULL


def _clear_stale(run: Run) -> None:
    """Remove what dead runs left, except whole stages and finished batches."""
    shutil.rmtree(run.scratch, ignore_errors=True)
    clear_dead_scratch(run.study)
    for partial in study_folder(run.study).glob("*.partial"):
        partial.unlink()
    for stage in study_folder(run.study).glob("stage-*"):
        if not (stage / "sealed.json").exists() and not (stage / "scores").exists():
            discard(stage)


@contextmanager
def _full_disk_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not _is_disk_full(error):
            raise
        raise RisklistError(_reason(error)) from None


class _ToPrefect(APILogHandler):
    def format(self, record: logging.LogRecord) -> str:
        return redacted(record.getMessage())

    def emit(self, record: logging.LogRecord) -> None:
        # A thread outside the flow run has nowhere to send it.
        if flow_run.get_id():
            super().emit(record)


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    logger, handler = logging.getLogger("risklist"), _ToPrefect()
    logger.setLevel(logger.level or logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
