"""[checks]: what the data must satisfy."""

from typing import Annotated, Literal

from pydantic import (
    ConfigDict,
    Field,
    field_validator,
)

from risklist.settings.fields import (
    Names,
    Section,
    Share,
    Text,
)

DriftAction = Literal["auto", "fail", "warn", "off"]


class Drift(Section):
    prevalence: DriftAction = "auto"
    recent_events: DriftAction = "auto"
    population_size: DriftAction = "auto"
    missing_share: DriftAction = "auto"
    unseen_categories: DriftAction = "auto"
    distribution: DriftAction = "auto"
    mean_risk: DriftAction = "auto"
    stalled_events: DriftAction = "auto"
    exclusions: DriftAction = "auto"


class Expect(Section):
    """Its other keys are the expectation's arguments, which Great Expectations checks."""

    model_config = ConfigDict(extra="allow")

    type: Text
    on: Names = ()
    severity: Literal["critical", "warning", "info"] = "critical"


class Checks(Section):
    prevalence: tuple[Share, Share] | None = None
    # Five folds, each with its own early-stopping split, need this many to hold a case each.
    min_cases: Annotated[int, Field(ge=10)] = 50
    drift: Drift = Drift()
    suite: Text | None = None
    expect: tuple[Expect, ...] = ()

    @field_validator("prevalence")
    @classmethod
    def _low_then_high(cls, band: tuple[float, float] | None) -> tuple[float, float] | None:
        if band and band[0] >= band[1]:
            raise ValueError("the band is [low, high], and low must be below high")
        return band
