"""Decides which features a timeline gives as of a day, from the rows known by then."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from risklist.models.data.recipes import Recipe, Statistic
from risklist.tasks.past.timeline.column_survey import EventColumn

COMMON_CATEGORIES = 5
FEW_CATEGORIES = 50
# A category must be this common, and this far from being every event, to have its own features.
LEAST_SHARE = 0.02
# A feature's name holds its category, which must not point to one person.
FEWEST_ENTITIES = 5


@dataclass(frozen=True)
class Offer:
    recipe: Recipe
    # Where there are too many features, lower ranks are kept. None: built only if it is named.
    rank: int | None


def offer_features(
    events: str,
    key: str | None,
    columns: Sequence[EventColumn],
    windows: Sequence[int],
    named_windows: Sequence[int],
) -> Iterator[Offer]:
    """Every feature of one event table. `key` is the column that its events belong to."""
    spans: dict[int | None, int | None] = dict.fromkeys(named_windows)
    # The longest window says the most, and is the last to be left out.
    spans |= {days: rank for rank, days in enumerate(sorted(windows, reverse=True))}
    spans[None] = 1 if windows else 0

    def recipe(
        statistic: Statistic,
        column: str | None = None,
        category: str | None = None,
        days: int | None = None,
    ) -> Recipe:
        return Recipe(statistic, events, column, category, days, key)

    def over_spans(
        statistic: Statistic,
        rank: int | None,
        column: str | None = None,
        category: str | None = None,
    ) -> Iterator[Offer]:
        for days, later in sorted(spans.items(), key=lambda span: span[0] or math.inf):
            total = None if rank is None or later is None else rank + later
            yield Offer(recipe(statistic, column, category, days), total)

    yield Offer(recipe("days_since_last"), 0)
    yield Offer(recipe("days_since_first"), 0)
    yield from over_spans("count", 0)
    yield from over_spans("active_days", 2)
    for column in columns:
        first = None if column.reason_to_leave_out else 2
        if column.kind == "category":
            # The last of thousands of products says little, and is easy to overfit.
            has_few = len(column.categories) <= FEW_CATEGORIES
            yield Offer(recipe("last_category", column.name), first if has_few else None)
            for place, category in enumerate(column.categories):
                is_common = LEAST_SHARE <= category.share_of_events <= 1 - LEAST_SHARE / 10
                is_common &= place < COMMON_CATEGORIES and category.entities >= FEWEST_ENTITIES
                rank = first + 1 + place if first and is_common else None
                yield Offer(recipe("days_since_last", column.name, category.category), rank)
                yield from over_spans("count", rank, column.name, category.category)
        elif column.kind != "date":
            yield Offer(recipe("last", column.name), first)
            yield from over_spans("mean", first, column.name)
            yield from over_spans("sum", first and first + 1, column.name)
            for extreme in ("min", "max"):
                is_useful = column.kind == "number"
                yield from over_spans(
                    extreme, first + 3 if first and is_useful else None, column.name
                )


@dataclass(frozen=True)
class Catalogue:
    """Recipes by the names of their features."""

    defaults: dict[str, Recipe]
    asked_for: dict[str, Recipe]  # Not by default, but the study names them or a model uses them.
    over_limit: tuple[str, ...]
    choices: tuple[str, ...]  # Every name that the study could use.

    @property
    def recipes(self) -> dict[str, Recipe]:
        return self.defaults | self.asked_for


def choose_features(
    offers: Iterable[Offer],
    *,
    room: int,
    named: Collection[str] = (),
    ignored: Collection[str] = (),
    stored: Mapping[str, Recipe] | None = None,
) -> Catalogue:
    """`named` and `ignored` are in lower case. `stored` are a model's, which keep their names."""
    names = {recipe: name for name, recipe in (stored or {}).items()}
    taken = {name.casefold() for name in names.values()}
    ranks = {offer.recipe: offer.rank for offer in offers}
    # The categories A+ and A- would share a name. By the alphabet, so that it stays with one.
    for recipe in sorted(ranks.keys() - names.keys(), key=repr):
        spellings = (recipe.name + (f"_{n}" if n > 1 else "") for n in count(1))
        names[recipe] = next(name for name in spellings if name.casefold() not in taken)
        taken.add(names[recipe].casefold())
    ranked = sorted(
        (r for r in ranks if ranks[r] is not None and names[r].casefold() not in ignored),
        key=lambda recipe: ranks[recipe] or 0,
    )
    kept = set(ranked[: max(room, 0)])
    defaults = {names[recipe]: recipe for recipe in ranks if recipe in kept}
    wanted = {names[recipe]: recipe for recipe in ranks if names[recipe].casefold() in named}
    return Catalogue(
        defaults,
        {name: r for name, r in (wanted | dict(stored or {})).items() if name not in defaults},
        tuple(names[recipe] for recipe in ranked if recipe not in kept),
        tuple(names[recipe] for recipe in ranks),
    )


def windows_in(names: Iterable[str]) -> list[int]:
    """The days that features such as visits_count_45d look back."""
    found = (re.search(r"_([1-9]\d{0,4})d$", name) for name in names)
    return sorted({int(window[1]) for window in found if window})
