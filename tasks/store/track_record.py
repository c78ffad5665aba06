"""What a study has done over time, and what its model was made from. No row is about a person."""

import json
from dataclasses import dataclass

from risklist import sql
from risklist.models.data.features import Feature
from risklist.tasks.db import Connection, Record, fetch_all, fetch_value
from risklist.tasks.store.health_records import (
    LearntLabels,
    bearing_on,
    labels_of,
    read_health,
    standing_alarm,
)


@dataclass(frozen=True, kw_only=True)
class TrackRecord:
    health: list[Record]  # From the oldest on.
    alarm: Record | None  # The verdict of worse that stands against the current model, if one does.
    spending: dict[str, Record]  # By list.
    people_contacted: int
    promotions: list[Record]  # From the newest back.
    labels: LearntLabels  # This and the rest are the current model's.
    features: list[Feature]
    held_out_rows: int
    held_out_cases: int

    @property
    def has_moved(self) -> bool:
        """Whether the newest outcomes may call for other risks than the model's own."""
        return bool(self.health) and self.health[-1]["verdict"] in ("worse", "rate moved")


def read_track_record(con: Connection, study: str, model: Record) -> TrackRecord:
    health = read_health(con, study, model_id := model["model_id"])
    (facts,) = fetch_all(con, sql.load("store/model_facts"), model_id=model_id)
    features = json.loads(facts.pop("features"))
    spending = fetch_all(con, sql.load("store/list_spending"), study=study)
    return TrackRecord(
        health=health,
        alarm=standing_alarm(bearing_on(con, health, model_id)),
        spending={row["list_id"]: row for row in spending},
        people_contacted=fetch_value(con, sql.load("store/people_contacted"), study=study),
        promotions=fetch_all(con, sql.load("store/promotions"), study=study),
        labels=labels_of(con, model["run_id"]),
        # Model format 1 has no recipes.
        features=[Feature.from_data({"recipe": None} | stored) for stored in features],
        **facts,
    )
