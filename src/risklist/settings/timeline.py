"""[timeline] and [events.*]: history that is built from entities and their dated events."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from risklist import limits
from risklist.errors import suggest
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

# The column of history that holds the day on which a row was observed.
DAY_COLUMN = "as_of"
REPLACED_KEYS = ("history", "label", "time", "population", "outcomes")
INAPPLICABLE_KEYS = ("positive", "population_rate", "outcomes_through")


class Events(Section):
    source: Text
    time: Text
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
    predict: Text
    absent: bool = False
    once: bool = False
    every: Every = "month"
    windows: Windows = (7, 30, 90)
    history_from: date | None = None
    read: ReadOptions | None = None


def with_implied_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    """A study's keys, with the history, label and time that its [timeline] stands for."""
    timeline, data = given.get("timeline"), given.get("data", {})
    if not isinstance(data, Mapping) or not (timeline is not None or given.get("events")):
        return dict(given)
    chosen = dict(timeline) if isinstance(timeline, Mapping | Timeline) else {}
    no = "no_" if chosen.get("absent") else ""
    label = f"{no}{chosen.get('predict')}_within_{data.get('horizon_days')}d"
    implied = {"history": "the timeline", "label": label, "time": DAY_COLUMN}
    # Stored settings hold the implied keys, and are read back.
    stated = {key: value for key, value in data.items() if value not in (None, implied.get(key))}
    if replaced := [key for key in (*REPLACED_KEYS, *INAPPLICABLE_KEYS) if key in stated]:
        keys = ", ".join(f"data.{key}" for key in replaced)
        raise ValueError(
            f"a study with [timeline] or [events] builds its history, labels, population and "
            f"outcomes from events; remove {keys}"
        )
    if timeline is not None and not data.get("horizon_days"):
        raise ValueError("a timeline needs data.horizon_days, the number of days to look ahead")
    return {**given, "data": {**data, **implied}}


def require_consistent(
    timeline: Timeline | None, events: Mapping[str, Events], id_name: str | None
) -> None:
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
    if not id_name:
        mistakes.append("a timeline needs data.id, the column that says whose event a row is")
    if (timeline.enters or timeline.leaves) and not timeline.entities:
        mistakes.append("timeline.enters and leaves are columns of timeline.entities, so set that")
    if mistakes:
        raise ValueError("; ".join(mistakes))
