"""[[campaigns]]: what contact costs and does, and what bounds a list."""

from typing import Annotated, Self

from pydantic import (
    Field,
    model_validator,
)

from risklist import limits
from risklist.settings.fields import (
    Money,
    Names,
    PositiveShare,
    Section,
    Text,
    require_distinct,
)


class Intervention(Section):
    name: Text
    cost: Money
    reach: PositiveShare = 1.0
    participation: PositiveShare = 1.0
    efficacy: PositiveShare
    capacity: Annotated[int, Field(ge=0)] | None = None

    @property
    def effect(self) -> float:
        return self.reach * self.participation * self.efficacy


class Campaign(Section):
    name: Text
    budget: Money | None = None
    contacts: Annotated[int, Field(ge=0, le=limits.LIST_PEOPLE)] | None = None
    recall: PositiveShare | None = None
    value: Money | None = None
    interventions: Annotated[
        tuple[Intervention, ...], Field(min_length=1, max_length=limits.INTERVENTIONS)
    ]
    eligible: Text | None = None
    exclude: Names = ()
    cooldown_days: Annotated[int, Field(ge=0, le=36_500)] = 0
    control_share: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    control_days: Annotated[int, Field(ge=1, le=36_500)] | None = None
    allow_overlap: bool = False

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        require_distinct("interventions", (option.name for option in self.interventions))
        if all(bound is None for bound in (self.budget, self.contacts, self.recall, self.value)):
            raise ValueError("a campaign needs a bound: budget, contacts, recall or value")
        return self
