"""A study's settings. docs/reference/study.md explains each key."""

import os
import unicodedata
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from risklist import limits
from risklist.settings.campaigns import Campaign, Intervention
from risklist.settings.checks import Checks, Drift
from risklist.settings.contacts import ContactWords
from risklist.settings.data import Data, Trial
from risklist.settings.databases import locate_database
from risklist.settings.fields import DEFAULT_STRATA, Label, Section, Text, require_distinct
from risklist.settings.model import (
    BUILT_IN,
    Candidate,
    Correction,
    Model,
    SampleSettings,
    ScoringSettings,
)
from risklist.settings.reading import Read, ReadOptions, Role
from risklist.settings.timeline import Events, Timeline, label_of_events, require_consistent

__all__ = [
    "BUILT_IN",
    "DEFAULT_STRATA",
    "Campaign",
    "Candidate",
    "Correction",
    "Data",
    "Drift",
    "Intervention",
    "ReadOptions",
    "Role",
    "Settings",
    "Trial",
]


class Settings(Section):
    # Results are filed under the name, and macOS spells a file name's accents in its own way.
    name: Annotated[Label, AfterValidator(lambda name: unicodedata.normalize("NFC", name))]
    description: Annotated[str, Field(max_length=10_000)] = ""
    currency: Annotated[str, Field(max_length=8), AfterValidator(str.strip)] = ""
    database: Text | None = None
    results: Text = "results.duckdb"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    wait_seconds: Annotated[float, Field(ge=0, le=86_400)] = 60
    data: Data
    trial: Trial | None = None
    timeline: Timeline | None = None
    events: dict[str, Events] = Field(default_factory=dict, max_length=limits.EVENT_TABLES)
    read: Read = Read()
    sample: SampleSettings = SampleSettings()
    checks: Checks = Checks()
    model: Model = Model()
    scoring: ScoringSettings = ScoringSettings()
    campaigns: Annotated[tuple[Campaign, ...], Field(max_length=limits.CAMPAIGNS)] = ()
    contacts: ContactWords = ContactWords()
    # Set by load_study, never by the file.
    folder: Path = Field(exclude=True)
    frames: Path | None = Field(None, exclude=True)  # Holds the frames of a risklist.Study.

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_consistent(self.timeline, self.events, self.data)
        require_distinct("campaigns", (campaign.name for campaign in self.campaigns))
        if not self.data.id and any(c.cooldown_days or c.exclude for c in self.campaigns):
            raise ValueError(
                "cooldown_days and exclude need data.id: a row's number does not identify a person"
            )
        return self

    @model_validator(mode="after")
    def _trial_fits(self) -> Self:
        if not self.trial:
            if any(option.is_learnt for c in self.campaigns for option in c.interventions):
                raise ValueError('efficacy = "learnt" needs [trial], with its arm and control')
            return self
        if self.timeline:
            raise ValueError("[trial] needs data.history with each row's arm, and not a [timeline]")
        data, candidates = self.data, self.model.candidates
        taken = (data.id, data.label, data.time, data.person, *(data.features or ()))
        taken += tuple(candidate.rank_by for candidate in candidates)
        if self.trial.arm.casefold() in (name.casefold() for name in taken if name):
            raise ValueError(
                f"{self.trial.arm!r} is trial.arm, so it cannot also be a feature, a rule, or the "
                "id, label, time or person"
            )
        if any((c.correction or self.model.correction) == "none" for c in candidates):
            raise ValueError('[trial] needs true risks, which correction = "none" does not give')
        return self

    @property
    def label(self) -> str:
        """The label's column. A timeline names its own."""
        if not self.timeline:
            return str(self.data.label)
        timeline = self.timeline
        return label_of_events(timeline.predict, self.data.horizon_days, absent=timeline.absent)

    def key_of(self, events: str) -> str | None:
        """The entities' column that some events belong to; None if that is data.id."""
        key = self.events[events].of
        return None if not key or key.casefold() == str(self.data.id).casefold() else key

    @property
    def results_path(self) -> Path:
        return self.locate(self.results).resolve()

    @property
    def database_path(self) -> Path | None:
        """The database, if it is a DuckDB file."""
        return locate_database(self.database, self.folder)[0]

    @property
    def database_url(self) -> str | None:
        """The database, if it is SQLite or PostgreSQL."""
        return locate_database(self.database, self.folder)[1]

    def locate(self, path: str) -> Path:
        return self.folder / os.path.expanduser(path)
