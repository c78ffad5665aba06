"""What a study predicts. Figures are compared or pooled only where this is equal."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Self

from risklist.settings.fields import Goal
from risklist.settings.study import Settings
from risklist.settings.timeline import label_of_events
from risklist.tasks.past.labels import canonical
from risklist.tasks.sources.names import fold

# What makes a case in a timeline: any of the predicted events within the horizon, or none.
ANY, NONE = "any event", "no event"


@dataclass(frozen=True, kw_only=True)
class Event:
    """It is the same for every spelling of one event."""

    name: str  # The label's column, or a timeline's predicted events.
    case: str  # The label of a case or, in a timeline, ANY or NONE.
    goal: Goal
    horizon_days: int | None  # None if the study does not say how far a label looks ahead.

    @classmethod
    def of(cls, study: Settings) -> Self:
        return cls._of(study.model_dump(include={"data", "timeline"}))

    @classmethod
    def of_run(cls, settings: str) -> Self:
        """From `runs.settings`."""
        return cls._of(json.loads(settings))

    @classmethod
    def _of(cls, settings: Mapping[str, Any]) -> Self:
        data, timeline = settings["data"], settings.get("timeline")
        if timeline:
            name, case = timeline["predict"], NONE if timeline["absent"] else ANY
        else:
            name, case = data["label"], canonical(data["positive"] or "1")
        goal, horizon_days = data.get("goal", "prevent"), data["horizon_days"] or None
        return cls(name=fold(name), case=case, goal=goal, horizon_days=horizon_days)

    @property
    def is_of_events(self) -> bool:
        """Whether cases are found in a table of events, and not in a column of labels."""
        return self.case in (ANY, NONE)

    @property
    def label(self) -> str:
        """The name of a column that holds it."""
        if not self.is_of_events:
            return self.name
        return label_of_events(self.name, self.horizon_days, absent=self.case == NONE)

    @property
    def in_words(self) -> str:
        return self.label if self.is_of_events else f"{self.name} = {self.case!r}"

    def known_on(self, day: date) -> date:
        """The first day on which the label of a row of `day` can be known."""
        return day + timedelta(days=self.horizon_days or 1)

    def last_known(self, as_of: date) -> date:
        """The last day whose labels can be known on `as_of`."""
        return as_of - (self.known_on(as_of) - as_of)
