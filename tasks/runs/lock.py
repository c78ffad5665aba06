"""One run of a study at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from risklist.settings.study import Settings
from risklist.tasks.db import LockedError, patience
from risklist.tasks.digests import digest
from risklist.tasks.store.results_file import make_staging, staging_folder


def study_folder(study: Settings) -> Path:
    """Where the study's lock and its runs' unpublished work are."""
    return staging_folder(study) / f"study-{digest(study.name)}"


def make_study_folder(study: Settings) -> Path:
    return make_staging(study, study_folder(study))


def lock_file(study: Settings) -> Path:
    # Reading a source that is also the results file would block another study's publish.
    shared = study.results_path == study.database_path
    return (staging_folder(study) if shared else study_folder(study)) / "run.lock"


@contextmanager
def study_lock(study: Settings) -> Iterator[None]:
    """Queue behind the study's other runs. The system frees the lock of a run that is killed."""
    make_study_folder(study)
    lock, holder = FileLock(lock_file(study)), lock_file(study).with_name("holder.txt")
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
