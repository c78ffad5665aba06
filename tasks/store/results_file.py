"""Reads and writes the results file while other people have it open."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from risklist import sql
from risklist.errors import RisklistError
from risklist.settings.study import Settings
from risklist.tasks.db import (
    Connection,
    LockedError,
    Record,
    Workspace,
    attach,
    connect,
    fetch_all,
    fetch_value,
    patience,
)
from risklist.tasks.store import schema
from risklist.tasks.store.access import close_to_outsiders, take_access

log = logging.getLogger(__name__)

# A reader that is about to leave is cheaper to wait for than to copy around.
READER_GRACE_SECONDS = 1.0
NEW_FILE = "storage_version 'v1.0.0'"


class NoResultsError(RisklistError):
    """The results file does not hold what was asked for."""


def staging_folder(study: Settings) -> Path:
    return study.results_path.with_name(f"{study.results_path.name}.staging")


def make_staging(study: Settings, folder: Path) -> Path:
    """Make the staging folder, or one inside it, and be sure that it can be written to."""
    staging = staging_folder(study)
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    for path in (
        (nearest, *nearest.glob("*.lock")) if nearest.is_relative_to(staging) else [nearest]
    ):
        if not os.access(path, os.W_OK) and path.exists():
            fix = "Set results to a file in a folder that you can write to."
            if path.is_relative_to(staging):
                fix = (
                    f"Another user's run made it. They can share it with `chmod -R g+rwX "
                    f"{staging}` and `umask 002`, or delete it while no run is going."
                )
            raise RisklistError(f"You cannot write to {path}, where runs keep their work. {fix}")
    folder.mkdir(parents=True, exist_ok=True)
    if study.results_path.exists():
        close_to_outsiders(staging, of=study.results_path)
    return folder


@contextmanager
def reading(study: Settings, scratch: Path | None = None) -> Iterator[Connection]:
    """A read-only connection in the results schema. Waits out a publish."""
    path = study.results_path
    absent = NoResultsError(f"{path.name} holds no results yet. Run `risklist run` first.")
    if not path.is_file():
        raise absent
    with connect(Workspace.of(study, scratch).without_database()) as con:
        attach(con, path, "results", wait_seconds=study.wait_seconds)
        version = schema.stored_version(con)
        if not version:
            raise absent
        if version == schema.newest_version():
            schema.enter(con)
            yield con
            return
    with writing(study):
        pass  # Opening the file for writing migrates it.
    with reading(study, scratch) as con:
        yield con


def lookup(study: Settings, query: str, **values: object) -> list[Record]:
    """A query's rows for this study; none if there are no results yet."""
    try:
        with reading(study) as con:
            return fetch_all(con, query, study=study.name, **values)
    except NoResultsError:
        return []


def is_published(study: Settings, run_id: str) -> bool:
    found = lookup(study, sql.load("store/runs"), run_id=run_id)
    return any(run["status"] == "succeeded" for run in found)


def latest(con: Connection, study: Settings, table: str) -> list[Record]:
    return fetch_all(con, sql.load("store/latest"), view_name=f"latest_{table}", study=study.name)


@contextmanager
def writing(study: Settings, *, patient: bool = True) -> Iterator[Connection]:
    """One transaction on the results file. Unless `patient`, it gives way to any holder."""
    with (
        turn_to_publish(study, study.wait_seconds if patient else 0) as scratch,
        connect(Workspace.of(study, scratch).without_database()) as con,
        _writable(con, study, scratch, patient),
    ):
        con.execute("begin")
        schema.migrate(con)
        yield con
        con.execute("commit")


def compact(study: Settings) -> str | None:
    """Rewrite the results file without its free space. Returns why not, if it cannot be."""
    path = study.results_path
    with (
        turn_to_publish(study, study.wait_seconds) as scratch,
        # One thread keeps the rows' order without buffering them.
        connect(Workspace.of(study, scratch).without_database(), threads=1) as con,
    ):
        attach(con, path, "held", wait_seconds=study.wait_seconds)
        if obstacle := _why_irreplaceable(con, study, scratch):
            return obstacle
        attach(con, copy := scratch / "copy.duckdb", "results", options=NEW_FILE)
        con.execute("copy from database held to results")
        _close(con)
        if copy.stat().st_size < path.stat().st_size:
            swap(copy, path)
    return None


@contextmanager
def turn_to_publish(study: Settings, wait_seconds: float) -> Iterator[Path]:
    """Yield an empty folder beside the results file."""
    staging = make_staging(study, staging_folder(study))
    try:
        turn = FileLock(staging / "publish.lock").acquire(timeout=wait_seconds)
    except Timeout:
        raise LockedError(
            f"Another run is publishing to {study.results_path.name}. Try again, or raise "
            "wait_seconds."
        ) from None
    scratch = staging / "publish"
    with turn:
        _clear(study, scratch, wait_seconds)
        scratch.mkdir()
        try:
            yield scratch
        finally:
            _clear(study, scratch, wait_seconds)


@contextmanager
def _writable(con: Connection, study: Settings, scratch: Path, patient: bool) -> Iterator[None]:
    """Attach the file itself if nobody holds it, or else a copy that will take its place."""
    path, copy = study.results_path, scratch / "copy.duckdb"
    wait_seconds, obstacle = study.wait_seconds if patient else 0, None
    if not path.exists():
        # Built aside, so that no reader and no crash ever meets a half-made file.
        attach(con, copy, "results", options=NEW_FILE)
        yield
        _close(con)
        _log_of(path).unlink(missing_ok=True)
        copy.replace(path)
        return
    for waited in patience(wait_seconds, path):
        try:
            attach(con, path, "results", options="read_write")
        except LockedError as error:
            held = error
        else:
            yield
            return
        if patient and not obstacle and waited >= min(READER_GRACE_SECONDS, wait_seconds / 2):
            try:
                # Held to the end, which keeps writers out.
                attach(con, path, "held")
            except LockedError:
                continue
            if obstacle := _why_irreplaceable(con, study, scratch):
                con.execute("use memory; detach held")
                continue
            with _replacing(con, path, copy):
                yield
            log.warning(
                "Another program has %s open. It will see the old results until it has closed "
                "every connection to the file, and then connects again.",
                path.name,
            )
            return
    if obstacle:
        raise LockedError(f"{held} A copy cannot take its place, since {obstacle}.")
    raise held


def _why_irreplaceable(con: Connection, study: Settings, scratch: Path) -> str | None:
    path, probe = study.results_path, scratch / "probe"
    # Whoever reads those would go on with a file that is gone, and might write to it.
    if path == study.database_path or fetch_value(con, sql.load("store/other_tables")):
        return "it holds other tables than results, and may be a source"
    if not os.access(path, os.W_OK):
        return "you may not write to it"
    probe.touch()
    if not take_access(probe, of=path):
        return "it has hard links, or a group that you cannot give to a file"
    return None


@contextmanager
def _replacing(con: Connection, path: Path, copy: Path) -> Iterator[None]:
    """Write to a copy and rename it over the file. Its readers keep their snapshot."""
    with ExitStack() as files:
        for original, duplicate in ((path, copy), (_log_of(path), _log_of(copy))):
            if original.exists():
                # Left open: closing any handle on a file drops this process's lock on it.
                source = files.enter_context(original.open("rb"))
                with duplicate.open("wb") as target:
                    take_access(duplicate, of=path)
                    shutil.copyfileobj(source, target, 2**22)
        attach(con, copy, "results", options="read_write")
        yield
        _close(con)
        swap(copy, path)


def swap(copy: Path, path: Path) -> None:
    take_access(copy, of=path)
    # A killed writer's log is now in the copy, and must not be replayed onto it again.
    ready = copy.replace(copy.with_name(_ready_name(path)))
    _log_of(path).unlink(missing_ok=True)
    ready.replace(path)


def _clear(study: Settings, scratch: Path, wait_seconds: float) -> None:
    """Remove a publish's files, first completing a replacement that was cut off at its rename."""
    path = study.results_path
    if any(scratch.glob("replaces-*.duckdb")) and path.exists():
        with connect(Workspace.of(study).without_database()) as con:
            attach(con, path, "held", wait_seconds=wait_seconds)
            # While the old file has its log, or once it has changed, it is the one to keep.
            if (scratch / _ready_name(path)).exists() and not _log_of(path).exists():
                (scratch / _ready_name(path)).replace(path)
    shutil.rmtree(scratch, ignore_errors=True)


def _ready_name(path: Path) -> str:
    return f"replaces-{path.stat().st_ino}-{path.stat().st_mtime_ns}.duckdb"


def _close(con: Connection) -> None:
    con.execute("checkpoint results; use memory; detach results")


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.wal")
