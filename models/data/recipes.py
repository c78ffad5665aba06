"""How a timeline computes a feature, and what the feature is called in SQL and in words.

A model stores its features' recipes, so that it is given the same features on any later day,
whichever categories are common by then.
"""

import re
from dataclasses import dataclass
from typing import Literal

Statistic = Literal[
    "count",
    "active_days",
    "days_since_last",
    "days_since_first",
    "last",
    "last_category",
    "sum",
    "mean",
    "min",
    "max",
    "days_since",
]
ADJECTIVES = {"sum": "total", "mean": "average", "min": "lowest", "max": "highest"}
LONGEST_CATEGORY = 40


@dataclass(frozen=True)
class Recipe:
    statistic: Statistic
    events: str | None = None  # None for a date among the entities' columns.
    column: str | None = None
    category: str | None = None  # Only the events that have this value in the column count.
    window_days: int | None = None  # None for all earlier events.
    of: str | None = None  # The entities' column that the events belong to, if not their id.

    @property
    def name(self) -> str:
        if self.events is None:
            return f"days_since_{as_word(self.column or '')}"
        category = None if self.category is None else self.category[:LONGEST_CATEGORY]
        subject = [as_word(part) for part in (self.column, category) if part is not None]
        window = [f"{self.window_days}d"] if self.window_days else []
        return "_".join([self.events, *subject, self.statistic.removesuffix("_category"), *window])

    @property
    def description(self) -> str:
        """A phrase that `is 64` can follow."""
        column = (self.column or "").replace("_", " ")
        if self.events is None:
            return f"days since {column}"
        several = self.events.replace("_", " ")
        one = _singular(several)
        whose = f"the {_owner(self.of)}'s " if self.of else ""
        which = "" if self.category is None else f" with {column} {self.category}"
        when = {None: "so far", 1: "on the day before"}.get(
            self.window_days, f"in the last {self.window_days} days"
        )
        match self.statistic:
            case "count":
                return f"number of {whose}{several}{which} {when}"
            case "active_days":
                return f"days with {whose}{several} {when}"
            case "days_since_last":
                return f"days since {whose}last {one}{which}"
            case "days_since_first":
                return f"days since {whose}first {one}"
            case "last" | "last_category":
                return f"{column} of {whose}last {one}"
            case statistic:
                return f"{ADJECTIVES[statistic]} {column} of {whose}{several} {when}"


def as_word(text: str) -> str:
    """What can stand in a name that SQL takes without quotes."""
    return re.sub(r"\W+", "_", text).strip("_") or "x"


def _owner(key: str) -> str:
    """customer_id and CustomerID both name a customer."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", key).lower()
    return re.sub(r"(?<=\w) +(id|key|no|nr|nbr|num|number|code|ref)$", "", words)


def _singular(noun: str) -> str:
    for plural, singular in ((r"(?<=\w\w)ies$", "y"), (r"(?<=ss|ch|sh)es$|(?<=\w\w[^sui])s$", "")):
        if re.search(plural, noun):
            return re.sub(plural, singular, noun)
    return noun
