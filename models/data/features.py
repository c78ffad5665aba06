"""What a model expects of each column.

Models see a coded matrix of floats. Numbers are themselves, booleans 0 or 1, dates days since
1970, and a category is its place in `Feature.categories`, or one past the last if it is rare or
unseen. Missing is NaN.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from risklist.models.data.recipes import Recipe

Kind = Literal["number", "boolean", "date", "category"]

MAX_CATEGORIES = 5_000
# The most that go to scikit-learn as they are: its trees take 255, and a dense design is wide.
MAX_PLAIN_CATEGORIES = 250
FEWEST_ROWS_A_CATEGORY = 5


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    recipe: Recipe | None = None  # How a timeline computes it.

    @classmethod
    def from_data(cls, stored: dict[str, Any]) -> Self:
        recipe = Recipe(**stored["recipe"]) if stored["recipe"] else None
        return cls(stored["name"], stored["kind"], tuple(stored["categories"]), recipe)

    @property
    def description(self) -> str:
        """What to call it in a sentence."""
        return self.recipe.description if self.recipe else self.name

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @property
    def other(self) -> int:
        """The code of every rare or unseen category."""
        return len(self.categories)

    def plain(self) -> Self:
        """With only its commonest categories, which come first."""
        return replace(self, categories=self.categories[:MAX_PLAIN_CATEGORIES])
