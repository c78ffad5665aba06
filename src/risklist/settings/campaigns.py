"""[[campaigns]]: what contact costs and does, and what bounds a list."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationInfo,
    model_validator,
)

from risklist import limits
from risklist.settings.fields import (
    Label,
    Money,
    Names,
    PositiveShare,
    Rise,
    Section,
    Text,
    require_distinct,
)

Count = Annotated[int, Field(ge=0, le=limits.LIST_PEOPLE)]


def _money_or_column(given: Any) -> Decimal | str:
    """Text names a column, unless it reads as a number or has no letter, as "1,000" has none."""
    if isinstance(given, str) and re.search(
        r"[^\W\d_]", re.sub(r"(?i)(?<=\d)e[+-]?\d+", "", given)
    ):
        return given.strip()
    return TypeAdapter[Decimal](Money).validate_python(given)


def _count_or_table(given: Any) -> int | dict[str, int]:
    kind: Any = dict[Label, Count] if isinstance(given, dict) else Count
    return TypeAdapter[int | dict[str, int]](kind).validate_python(given)


def _efficacy(given: Any, info: ValidationInfo) -> float | Literal["learnt"]:
    """The context has the goal of a study that is being read. A stored one was checked then."""
    if isinstance(given, str) and re.fullmatch(r"\D*", given):
        if given.strip().lower() not in ("learnt", "learned"):
            raise ValueError(f'{given!r} is not a number, or "learnt"')
        return "learnt"
    kind: Any = PositiveShare if (info.context or {}).get("goal") == "prevent" else Rise
    return TypeAdapter[float](kind).validate_python(given)


AS_IT_IS = PlainSerializer(lambda value: value)
MoneyOrColumn = Annotated[Decimal | str, PlainValidator(_money_or_column), AS_IT_IS]
Efficacy = Annotated[float | Literal["learnt"], PlainValidator(_efficacy), AS_IT_IS]
Quota = Annotated[int | dict[str, int], PlainValidator(_count_or_table), AS_IT_IS]


class Quotas(Section):
    by: Text
    most: Quota | None = None
    least: Quota | None = None
    source: Text | None = None

    @model_validator(mode="after")
    def _given_once(self) -> Self:
        if bool(self.source) == (self.most is not None or self.least is not None):
            raise ValueError("give most, least or both, or else a source that holds them")
        return self


class Intervention(Section):
    name: Label
    cost: MoneyOrColumn
    reach: PositiveShare = 1.0
    participation: PositiveShare = 1.0
    efficacy: Efficacy
    capacity: Annotated[int, Field(ge=0)] | None = None
    eligible: Text | None = None

    @property
    def cost_column(self) -> str | None:
        return self.cost if isinstance(self.cost, str) else None

    @property
    def fixed_cost(self) -> Decimal:
        if isinstance(self.cost, str):
            raise TypeError(f"{self.name} has a cost for each person.")
        return self.cost

    @property
    def is_learnt(self) -> bool:
        return self.efficacy == "learnt"

    @property
    def effect(self) -> float:
        if isinstance(self.efficacy, str):
            raise TypeError(f"{self.name} has an effect for each person.")
        return self.reach * self.participation * self.efficacy


class Campaign(Section):
    name: Text
    budget: Money | None = None
    contacts: Count | None = None
    recall: PositiveShare | None = None
    value: MoneyOrColumn | None = None
    interventions: Annotated[
        tuple[Intervention, ...], Field(min_length=1, max_length=limits.INTERVENTIONS)
    ]
    eligible: Text | None = None
    exclude: Names = ()
    cooldown_days: Annotated[int, Field(ge=0, le=36_500)] = 0
    control_share: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    control_days: Annotated[int, Field(ge=1, le=36_500)] | None = None
    learn: bool = False
    allow_overlap: bool = False
    quotas: Quotas | None = None
    reasons: Annotated[int, Field(ge=0, le=limits.REASONS)] = 3

    @property
    def value_column(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def fixed_value(self) -> Decimal | None:
        return None if isinstance(self.value, str) else self.value

    @property
    def is_bounded(self) -> bool:
        """By anything but its quotas."""
        return any(b is not None for b in (self.budget, self.contacts, self.recall, self.value))

    @property
    def columns(self) -> dict[str, str]:
        """The population's columns that it names, by what to call each setting."""
        named = {f"The value of {self.name}": self.value_column}
        named |= {f"The cost of {option.name}": option.cost_column for option in self.interventions}
        named["quotas.by"] = self.quotas.by if self.quotas else None
        return {setting: name for setting, name in named.items() if name}

    @property
    def is_tailored(self) -> bool:
        """Whether more than their risks sets people apart."""
        return bool(self.columns) or any(o.eligible or o.is_learnt for o in self.interventions)

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        require_distinct("interventions", (option.name for option in self.interventions))
        has_most = self.quotas and (self.quotas.source or self.quotas.most is not None)
        if not self.is_bounded and not has_most:
            raise ValueError("a campaign needs a bound: budget, contacts, recall or value")
        require_distinct("arms", (o.name.casefold() for o in self.interventions if o.is_learnt))
        if self.learn and not self.control_share:
            raise ValueError("learn needs a control arm to learn from: set control_share")
        if self.learn and all(option.is_learnt for option in self.interventions):
            raise ValueError("learn updates a typed efficacy, and every one here is from the trial")
        return self
