"""Chooses the kind of past that a study has."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from risklist.settings.study import Settings
from risklist.tasks.db import Workspace
from risklist.tasks.past.past import Past
from risklist.tasks.past.plain_table import TablePast
from risklist.tasks.past.snapshots import SnapshotPast
from risklist.tasks.past.timeline.timeline_past import TimelinePast


@dataclass
class _Shared:
    scratch: Path
    past: TimelinePast | None = None


_shared: ContextVar[_Shared | None] = ContextVar("shared_timeline", default=None)


def open_past(study: Settings, scratch: Path | None = None) -> Past:
    """Nothing is read yet. Without a `scratch` folder, only settings and headers can be."""
    if not study.timeline:
        return (SnapshotPast if study.data.time else TablePast)(study, Workspace.of(study, scratch))
    if not scratch or not (shared := _shared.get()):
        return TimelinePast(study, study.timeline, Workspace.of(study, scratch))
    if not shared.past or not shared.past.still_serves(study):
        shutil.rmtree(shared.scratch, ignore_errors=True)
        shared.scratch.mkdir(parents=True)
        shared.past = TimelinePast(study, study.timeline, Workspace.of(study, shared.scratch))
    return shared.past


@contextmanager
def reading_once(scratch: Path) -> Iterator[None]:
    """The flows that are called within share one reading of a timeline's tables."""
    token = _shared.set(_Shared(scratch / "timeline"))
    try:
        yield
    finally:
        _shared.reset(token)
