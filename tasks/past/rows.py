"""History and the population: the two sets of rows that any kind of past gives the stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from risklist.models.data.recipes import Recipe
from risklist.models.data.settling import Shortfall
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, aliased, connect, write_parquet
from risklist.tasks.past.drawing import draw_of, draw_rows
from risklist.tasks.past.labels import Labels
from risklist.tasks.sources.identity.ids import IdFaults, find_id_faults
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source


@dataclass(frozen=True)
class Silence:
    """The days before a day on which an event table has nothing new."""

    events: str
    times_usual: float
    is_steady: bool  # Whether the table has had events often enough to be sure of what is usual.
    finding: str


@dataclass(frozen=True, kw_only=True)
class Rows(Source):
    """Rows as they were known on a day."""

    origin: str  # What the study calls their source.
    as_of: date | None
    recipes: Mapping[str, Recipe] = field(default_factory=dict)  # Of the columns that were built.
    inputs: Mapping[str, Source] = field(default_factory=dict)  # The tables they were built from.
    silences: tuple[Silence, ...] = ()
    optional_keys: tuple[str, ...] = ()  # A row may lack these, as a guest's order does.

    def person_id(self, person: str) -> str:
        """SQL for whose each row is. One that lacks an optional key is a person of its own."""
        cell = self.as_id(person, "data.person")
        if fold(person) not in map(fold, self.optional_keys):
            return cell
        return f"coalesce({cell}, 'row ' || {self.entity_id})"


@dataclass(frozen=True, kw_only=True)
class Population(Rows):
    """Everyone to be scored, with their features."""

    # If it is a snapshot of under half the one before: by what factor, and a sentence that says so.
    thinning: tuple[float, str] | None = None


@dataclass(frozen=True, kw_only=True)
class History(Rows):
    """The labelled rows. `columns` are the features, and the columns that rules rank by."""

    labels: Labels
    population_rate: float
    feature_names: tuple[str, ...]
    label_advice: str  # What to check if there are no cases, or no controls.
    observed_at: str | None = None  # SQL for the row's time.
    missing_times: int = 0
    shortfall: Shortfall | None = None  # Of events in the last periods whose labels count.
    is_settled: str = "true"  # SQL: whether the row's horizon has passed.
    # Rows that are dear to build are drawn first. `labels` still counts all that they stand for.
    is_drawn: bool = False
    leaks: Mapping[str, str] = field(default_factory=dict)  # Columns that know the future, and how.

    def id_faults(self, con: Connection) -> IdFaults:
        return find_id_faults(con, self, self.id_name, self.observed_at)

    def write_sample(self, study: Settings, cells: Mapping[str, str], to: Path) -> None:
        """The case/control sample in a random order: entity_id, observed_at, is_case, `cells`."""
        draw = draw_of(study.seed, *filter(None, [self.entity_id, self.observed_at]))
        keys = {"entity_id": self.entity_id, "observed_at": self.observed_at or "null::timestamp"}
        selected = aliased(keys | {"is_case": self.labels.is_case, "draw": draw} | dict(cells))
        rows = f"select {selected} from {self.relation} where {self.is_settled}"
        with connect(self.workspace) as con:
            if self.is_drawn:
                write_parquet(con, f"from ({rows}) order by draw, entity_id, observed_at", to)
            else:
                draw_rows(con, study.sample, self.labels, [rows], to, columns=len(cells))
        self.require_unchanged()
