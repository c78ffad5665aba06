"""The model that a scoring run uses."""

import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist.models.data.features import Feature
from risklist.models.data.profile import Profile
from risklist.tasks.digests import digest
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.models import (
    first_usable_day,
    require_champion,
    require_same_event,
    risk_model,
)


@dataclass(frozen=True, kw_only=True)
class Champion:
    model_id: str
    digest: str
    file: Path
    features: tuple[Feature, ...]
    stored_profiles: str  # As JSON, which Prefect passes on without walking through it.
    population_rate: float | None  # None if its risks were left at the sample's rate.
    first_usable_day: date

    def profiles(self) -> list[Profile]:
        return [Profile(**stored) for stored in json.loads(self.stored_profiles)]


@step
def load_champion(run: Run) -> Champion:
    stored, file = require_champion(run.study), run.scratch / "model.json"
    require_same_event(run.study, stored)
    file.write_text(stored["model"], encoding="utf-8")
    if not stored["has_skill"]:
        run.warn("NO SKILL: the champion was no better than a constant on held-out rows.")
    return Champion(
        model_id=stored["model_id"],
        digest=digest(stored["model"]),
        file=file,
        features=risk_model(run.study, stored).features,
        stored_profiles=stored["profile"],
        population_rate=None if stored["correction"] == "none" else stored["population_rate"],
        first_usable_day=first_usable_day(run.study, stored),
    )
