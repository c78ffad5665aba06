"""Opens a timeline's tables. They are read once, and can then be seen as of any day."""

import secrets
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist.errors import RisklistError
from risklist.settings.study import Settings
from risklist.settings.timeline import Timeline
from risklist.tasks.db import Workspace, connect, write_parquet
from risklist.tasks.past.timeline.calendar import default_day
from risklist.tasks.past.timeline.entities import Stays, read_stays
from risklist.tasks.past.timeline.event_tables import EventTable, read_events


@dataclass(frozen=True)
class Tables:
    study: Settings
    timeline: Timeline
    workspace: Workspace
    folder: Path
    events: dict[str, EventTable]
    stays: Stays

    @property
    def predicted(self) -> EventTable:
        return self.events[self.timeline.predict]

    @property
    def default_day(self) -> date:
        tables = [self.stays.days, *(table.activity for table in self.events.values())]
        return default_day(tables, date.today())

    def new_file(self, what: str) -> Path:
        return self.folder / f"built-{what}-{secrets.token_hex(4)}.parquet"

    def write(self, query: str, **values: object) -> Path:
        with connect(self.workspace) as con:
            write_parquet(con, query, file := self.new_file("rows"), **values)
        return file

    def discard_built(self) -> None:
        for file in self.folder.glob("built-*"):
            file.unlink()


def open_tables(study: Settings, timeline: Timeline, workspace: Workspace) -> Tables:
    if workspace.scratch is None:
        raise ValueError("Opening a timeline needs a scratch folder.")
    folder = workspace.scratch / f"timeline-{secrets.token_hex(4)}"
    folder.mkdir()
    events = {name: read_events(study, workspace, name, folder) for name in study.events}
    predicted = events[timeline.predict]
    if not predicted.activity.events:
        keys = "source, id and time" + (", and where" if study.events[predicted.name].where else "")
        raise RisklistError(
            f"There are no {predicted.name} with an id and a time in "
            f"{predicted.source.location.title}, so there is nothing to predict. Check the {keys} "
            f"of [events.{predicted.name}]."
        )
    stays = read_stays(study, timeline, workspace, events, folder)
    return Tables(study, timeline, workspace.without_database(), folder, events, stays)
