"""Chooses the kind of past that a study has."""

from pathlib import Path

from risklist.settings.study import Settings
from risklist.tasks.db import Workspace
from risklist.tasks.past.past import Past
from risklist.tasks.past.plain_table import TablePast
from risklist.tasks.past.snapshots import SnapshotPast
from risklist.tasks.past.timeline.timeline_past import TimelinePast


def open_past(study: Settings, scratch: Path | None = None) -> Past:
    """Nothing is read yet. Without a `scratch` folder, only settings and headers can be."""
    workspace = Workspace.of(study, scratch)
    if study.timeline:
        return TimelinePast(study, study.timeline, workspace)
    return (SnapshotPast if study.data.time else TablePast)(study, workspace)
