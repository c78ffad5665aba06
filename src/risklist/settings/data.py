"""[data] and [trial]: the sources, and the role of each column."""

from datetime import date
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator
from pydantic_core import PydanticKnownError

from risklist import limits
from risklist.settings.fields import (
    Goal,
    Label,
    LabelValues,
    Names,
    Rate,
    Section,
    Text,
    direction_of,
    require_distinct,
)


def _required_of_table(given: str | None, info: ValidationInfo) -> str | None:
    if given is None and not (info.context or {}).get("has_timeline", True):
        raise PydanticKnownError("missing")
    return given


OfTable = Annotated[Text | None, AfterValidator(_required_of_table), Field(validate_default=True)]


class Data(Section):
    history: OfTable = None
    population: Text | None = None
    outcomes: Text | None = None
    id: Text | None = None
    label: OfTable = None
    positive: Label | None = None
    negative: LabelValues = ()
    goal: Goal = "prevent"
    population_rate: Rate | None = None
    time: Text | None = None
    horizon_days: Annotated[int, Field(ge=0, le=36_500)] = 0
    holdout_from: date | None = None
    outcomes_through: date | None = None
    features: Annotated[Names, Field(min_length=1, max_length=limits.FEATURES)] | None = None
    categorical: Names = ()
    ignore: Names = ()
    carry: Names = ()
    person: Text | None = None
    audit: Annotated[Names, Field(max_length=limits.AUDITED_COLUMNS)] = ()

    @property
    def direction(self) -> int:
        return direction_of(self.goal)

    @property
    def set_aside(self) -> tuple[str, ...]:
        """The columns with another job, which are no features unless `features` lists them."""
        return (*self.ignore, *self.carry, *self.audit, *filter(None, [self.person]))

    @model_validator(mode="after")
    def _one_role_a_column(self, info: ValidationInfo) -> Self:
        is_dated = self.time or (info.context or {}).get("has_timeline", True)
        if not is_dated and (self.horizon_days or self.holdout_from or self.outcomes_through):
            raise ValueError("horizon_days, holdout_from and outcomes_through need data.time")
        roles = [name.casefold() for name in (self.id, self.label, self.time) if name]
        if len(set(roles)) < len(roles):
            raise ValueError("id, label and time must be different columns")
        grouping = [name.casefold() for name in (self.person, *self.audit) if name]
        if self.label and self.label.casefold() in grouping:
            raise ValueError("the label cannot be the person, or be audited")
        require_distinct("audited columns", (name.casefold() for name in self.audit))
        taken = {*roles, *(name.casefold() for name in self.ignore)}
        if both := [name for name in self.features or () if name.casefold() in taken]:
            raise ValueError(
                f"{both[0]!r} is in features and is also the id, label, time or ignored"
            )
        return self


class Trial(Section):
    arm: Text
    control: Label
