"""What a stage may ask of a study's past. It never asks which kind of past it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist.models.data.features import Feature
from risklist.models.data.settling import Shortfall
from risklist.settings.study import Settings
from risklist.tasks.db import Workspace
from risklist.tasks.past.event import Event
from risklist.tasks.past.rows import History, Population
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source

Finder = Callable[[], Location]


@dataclass(frozen=True)
class LabelledDays:
    """The days on which people were at risk whose labels are now known."""

    days: tuple[date, ...] = ()
    warnings: tuple[str, ...] = ()
    shortfall: Shortfall | None = None


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """The days for which the predicted events are on record."""

    source: str
    first_day: date
    complete_before: date
    as_of: date  # Nothing that became known from this day on is seen.


class Past(ABC):
    """Its tables are read once, when first needed, and can then be seen as of any day.

    With an `as_of` of None, the day is the latest that the tables cover.
    """

    is_dated = False
    records_events = False  # Whether outcomes can be read from it, and need no source of their own.

    def __init__(self, study: Settings, workspace: Workspace) -> None:
        self.study, self.workspace, self.event = study, workspace, Event.of(study)
        self.origin = study.data.history or "the timeline"  # As `runs.source` names it.

    @abstractmethod
    def finders(self, *roles: str) -> dict[str, Finder]:
        """By name, the tables behind "history", "population" or both. Finding one reads no row."""

    @abstractmethod
    def history(self, as_of: date | None, also: Collection[str] = ()) -> History:
        """The labelled rows. `also` names columns to have beside those that the study names."""

    @abstractmethod
    def population(
        self, as_of: date | None, features: Sequence[Feature] = (), also: Collection[str] = ()
    ) -> Population:
        """Who is at risk, with those of a model's `features` that can be had."""

    def whole_population(self, as_of: date | None, features: Sequence[Feature]) -> Population:
        """The same, with every column that a model could be offered on the day."""
        return self.population(as_of)

    def labelled_days(self) -> LabelledDays:
        return LabelledDays()

    def labelled_on(self, day: date, features: Sequence[Feature]) -> tuple[Population, str]:
        """Who was at risk on a labelled day, and SQL for whether each turned out to be a case."""
        raise ValueError("A past with no dates has no labelled days.")

    def coverage(self, as_of: date | None) -> Coverage | None:
        """None unless it has recorded events by then."""
        return None

    def what_happened(self, first_day: date, horizon_days: int, as_of: date) -> Path:
        """A file of each entity_id that has a predicted event in so many days from `first_day`."""
        raise ValueError("This past records no events.")

    def followed(self) -> Path | None:
        """A file of each entity_id whose events would be on record. None if everyone's would."""
        return None

    def gone_before(self, day: date, as_of: date | None = None) -> Path | None:
        """A file of each entity_id that is known to be no longer at risk by a day."""
        return None

    @property
    def scores_known_cases(self) -> bool:
        """Whether its population may hold people whose event has already happened."""
        return False

    def known_cases(self, population: Source, day: date) -> Path | None:
        """A file of each entity_id in the population whose event is known to precede a list."""
        return None

    def persons(self) -> Path | None:
        """A file of entity_id and person_id, if it knows of rows that may never be scored."""
        return None

    def leaks(self) -> dict[str, str]:
        """The columns that are found to know the future, each with what gave it away."""
        return {}

    def allows(self, features: Iterable[Feature]) -> bool:
        """Whether the study still lets a model learn from these features."""
        data, used = self.study.data, {fold(feature.name) for feature in features}
        if data.features:
            return used <= set(map(fold, data.features))
        return used.isdisjoint(map(fold, filter(None, (data.id, data.time, *data.set_aside))))
