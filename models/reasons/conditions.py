"""Plain conditions on one column, which say in the users' terms what sets some people apart."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from risklist.models.data.arrays import Flags, Floats
from risklist.models.data.features import Feature
from risklist.models.reasons.common import value_in_words
from risklist.models.reasons.largest import as_read, called
from risklist.wording import has_value, number_as_read

STEPS = 20
MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Condition:
    text: str
    holds: Flags  # For each row.
    strength: float  # The sum of the pulls of the rows for which it holds.


def best_condition(feature: Feature, cells: Floats, pulls: Floats) -> Condition:
    """The condition that takes in the most pull. `pulls` has a number a row, and sums to 0."""
    found = (
        Condition(text, holds, float(pulls[holds].sum()))
        for text, holds in _conditions(feature, cells)
    )
    # Rounding error must not prefer "is not a" to "is b".
    return max(found, key=lambda condition: round(condition.strength, 12))


def _conditions(feature: Feature, cells: Floats) -> Iterator[tuple[str, Flags]]:
    is_known, name = ~np.isnan(cells), called(feature)
    values, counts = np.unique(cells[is_known], return_counts=True)
    if feature.is_category or len(values) <= 2:
        common = values[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]].tolist()
        for code in common:
            yield value_in_words(feature, code), cells == code
        for code in (code for code in common if feature.is_category and code != feature.other):
            yield (
                has_value(name, f"not {feature.categories[int(code)]}"),
                is_known & (cells != code),
            )
    else:
        more, less = ("later", "earlier") if feature.kind == "date" else ("more", "less")
        for cut in np.unique(
            np.quantile(cells[is_known], np.arange(STEPS + 1) / STEPS, method="lower")
        ):
            # A cut is where its words put it, so that the shares can be checked.
            if feature.kind == "date":
                read, cut, cells = as_read(feature, cut), np.floor(cut), np.floor(cells)
            else:
                cut = float((read := number_as_read(cut)).replace(",", ""))
            yield has_value(name, f"{read} or {more}"), cells >= cut
            yield has_value(name, f"{read} or {less}"), cells <= cut
    yield value_in_words(feature, None), ~is_known
    yield has_value(name, "known"), is_known
