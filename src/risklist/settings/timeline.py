"""[timeline] and [events.*]: history that is built from entities and their dated events."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from risklist import limits
from risklist.errors import suggest
from risklist.settings.data import Data
from risklist.settings.fields import Names, Section, Text, listed, require_distinct
from risklist.settings.reading import ReadOptions

Every = Literal["month", "week", "day"]
Days = Annotated[int, Field(ge=0, le=36_500)]
Windows = Annotated[
    tuple[Annotated[int, Field(ge=1, le=36_500)], ...],
    BeforeValidator(listed),
    Field(max_length=limits.WINDOWS),
    AfterValidator(lambda windows: tuple(sorted(set(windows)))),
]

# The keys of [data] that are about a labelled table.
TABLE_KEYS: tuple[str, ...] = ("history", "label", "time", "population", "outcomes")
TABLE_KEYS += ("positive", "negative", "population_rate", "outcomes_through")


class Events(Section):
    source: Text
    time: Text
    of: Text | None = None
    id: Text | None = None
    where: Text | None = None
    known: Text | None = None
    delay_days: Days | None = None
    ignore: Names = ()
    read: ReadOptions | None = None


class Timeline(Section):
    entities: Text | None = None
    enters: Text | None = None
    leaves: Text | None = None
    after: Text | None = None
    stay_days: Annotated[int, Field(ge=1, le=36_500)] = 1
    predict: Text
    absent: bool = False
    once: bool = False
    active_days: Days | None = None
    fixed: Names = ()
    every: Every = "month"
    windows: Windows = (7, 30, 90)
    history_from: date | None = None
    read: ReadOptions | None = None

    @model_validator(mode="before")
    @classmethod
    def _daily_if_after(cls, given: Any) -> Any:
        return {"every": "day"} | given if isinstance(given, dict) and given.get("after") else given

    def days_active(self, horizon_days: int) -> int:
        """For how long an event keeps someone at risk, or 0 for no limit."""
        if self.active_days is not None:
            return self.active_days
        # With `once` or `after`, those at risk need never have had the event.
        return horizon_days if self.absent and not (self.once or self.after) else 0


def label_of_events(predict: str, horizon_days: int | None, *, absent: bool) -> str:
    return f"{'no_' * absent}{predict}_within_{horizon_days}d"


def require_consistent(timeline: Timeline | None, events: Mapping[str, Events], data: Data) -> None:
    if timeline is None:
        if events:
            raise ValueError("[events] needs a [timeline] that says which of them to predict")
        return
    mistakes = [
        f"events.{name} starts the names of features, so use only letters, digits and _ in it"
        for name in events
        if not re.fullmatch(r"[^\W\d]\w*", name)
    ]
    require_distinct("event tables", (name.casefold() for name in events))
    if timeline.predict not in events:
        hint = suggest(timeline.predict, events).removesuffix(".")
        mistakes.append(f"timeline.predict needs an [events.{timeline.predict}] section. {hint}")
    if replaced := [f"data.{key}" for key in TABLE_KEYS if getattr(data, key)]:
        mistakes.append(
            "a study with [timeline] builds its history, labels, population and outcomes from "
            f"events; remove {', '.join(replaced)}"
        )
    if not data.horizon_days:
        mistakes.append("a timeline needs data.horizon_days, the number of days to look ahead")
    if not data.id:
        mistakes.append("a timeline needs data.id, the column that says whose event a row is")
    columns = (timeline.enters, timeline.leaves, timeline.after, timeline.fixed)
    if (any(columns) or any(table.of for table in events.values())) and not timeline.entities:
        mistakes.append(
            "enters, leaves, after, fixed and of are columns of timeline.entities, so set that"
        )
    if timeline.after and (timeline.enters or timeline.leaves):
        mistakes.append("timeline.after takes the place of enters and leaves, so remove those")
    if timeline.stay_days > 1 and not timeline.after:
        mistakes.append("timeline.stay_days counts from timeline.after, so set that")
    if mistakes:
        raise ValueError("; ".join(mistakes))
