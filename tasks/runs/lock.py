"""One run of a study at a time."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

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


@contextmanager
def lasting_scratch(study: Settings) -> Iterator[Path]:
    """A folder for work that several runs share, and that outlasts each one's hold on the lock."""
    folder = make_study_folder(study) / f"shared-{secrets.token_hex(4)}"
    # Locked before it exists, so that it is never taken for a dead run's.
    (lock := FileLock(folder.with_suffix(".lock"))).acquire()
    try:
        folder.mkdir()
        yield folder
    finally:
        _remove(folder, lock)


def clear_dead_scratch(study: Settings) -> None:
    for folder in filter(Path.is_dir, study_folder(study).glob("shared-*")):
        with suppress(Timeout):
            (lock := FileLock(folder.with_suffix(".lock"))).acquire(timeout=0)
            _remove(folder, lock)


def _remove(folder: Path, lock: BaseFileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)
