"""The kinds of value that settings take, and the base of every section."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
)

from risklist import limits

MOST_MONEY = 10**14
DEFAULT_STRATA = tuple(
    [Decimal(n) / 1000 for n in range(1, 10)] + [Decimal(n) / 100 for n in range(1, 101)]
)


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _with_everyone(strata: tuple[Decimal, ...]) -> tuple[Decimal, ...]:
    return tuple(sorted({*strata, Decimal(1)}))


def direction_of(goal: str) -> int:
    """The sign of a change in the event rate that helps."""
    return 1 if goal == "cause" else -1


def require_distinct(what: str, names: Iterable[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"two {what} are named {twice[0]!r}; give each its own name")


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[tuple[Text, ...], BeforeValidator(listed)]
Marks = Annotated[tuple[Annotated[str, BeforeValidator(_as_text)], ...], BeforeValidator(listed)]
Label = Annotated[Text, BeforeValidator(_as_text)]
LabelValues = Annotated[tuple[Label, ...], BeforeValidator(listed)]
Share = Annotated[float, Field(ge=0, le=1)]
PositiveShare = Annotated[float, Field(gt=0, le=1)]
# A wanted event may more than double. Past this, a percentage is the likelier meaning.
Rise = Annotated[float, Field(gt=0, le=5)]
Goal = Literal["prevent", "cause"]
Rate = Annotated[float, Field(gt=0, lt=1)]
Money = Annotated[Decimal, Field(ge=0, lt=MOST_MONEY, decimal_places=4)]
Strata = Annotated[
    tuple[Annotated[Decimal, Field(gt=0, le=1, decimal_places=6)], ...],
    Field(max_length=limits.STRATA),
    AfterValidator(_with_everyone),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
