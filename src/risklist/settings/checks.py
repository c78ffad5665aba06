"""[checks]: what the data must satisfy."""

from typing import Annotated, Literal

from pydantic import (
    Field,
    field_validator,
)

from risklist.settings.fields import (
    Section,
    Share,
)

DriftAction = Literal["auto", "fail", "warn", "off"]


class Drift(Section):
    prevalence: DriftAction = "auto"
    population_size: DriftAction = "auto"
    missing_share: DriftAction = "auto"
    unseen_categories: DriftAction = "auto"
    distribution: DriftAction = "auto"
    mean_risk: DriftAction = "auto"
    stalled_events: DriftAction = "auto"


class Checks(Section):
    prevalence: tuple[Share, Share] | None = None
    # Five folds, each with its own early-stopping split, need this many to hold a case each.
    min_cases: Annotated[int, Field(ge=10)] = 50
    drift: Drift = Drift()

    @field_validator("prevalence")
    @classmethod
    def _low_then_high(cls, band: tuple[float, float] | None) -> tuple[float, float] | None:
        if band and band[0] >= band[1]:
            raise ValueError("the band is [low, high], and low must be below high")
        return band
