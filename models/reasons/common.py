"""The reasons that many on a list share, each with its value."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from risklist.models.data.features import Feature
from risklist.models.reasons.largest import as_read, called, median_of
from risklist.models.reasons.shapley import Background
from risklist.wording import has_value, is_far_out

# A summary of fewer people would be nearly a row of the data.
FEWEST_PEOPLE = 5


class Given(NamedTuple):
    feature: str
    code: float | None  # None if the value is missing.


@dataclass(frozen=True)
class CommonReason:
    feature: str
    text: str
    people: int


def count_given(reasons: pd.DataFrame) -> Counter[Given]:
    """`reasons` are lines of `largest_reasons`."""
    pairs = zip(reasons["feature"].tolist(), reasons["code"].tolist(), strict=True)
    return Counter(Given(name, None if math.isnan(code) else code) for name, code in pairs)


def common_reasons(
    features: Sequence[Feature], background: Background, given: Counter[Given]
) -> list[CommonReason]:
    """The commonest first. Numbers on the same side of the typical one are one reason."""
    codes: dict[str, dict[float | None, int]] = {feature.name: {} for feature in features}
    for reason, people in given.items():
        codes[reason.feature][reason.code] = people
    found = [
        CommonReason(feature.name, text, people)
        for feature, behind in zip(features, background.matrix.T, strict=True)
        for text, people in _grouped(feature, codes[feature.name], median_of(behind))
        if people >= FEWEST_PEOPLE
    ]
    return sorted(found, key=lambda reason: (-reason.people, reason.text))


def value_in_words(feature: Feature, code: float | None) -> str:
    """As "plan is gold", for a coded value."""
    if code is None:
        is_of_events = bool(feature.recipe and feature.recipe.events)
        return has_value(called(feature), None, is_of_events=is_of_events)
    if feature.is_category:
        return has_value(called(feature), (*feature.categories, "rare or new")[int(code)])
    return has_value(called(feature), as_read(feature, code))


def _grouped(
    feature: Feature, people: dict[float | None, int], typical: float
) -> Iterator[tuple[str, int]]:
    sides: dict[bool, dict[float, int]] = {True: {}, False: {}}
    for code, count in people.items():
        if code is None or code == typical or feature.kind in ("category", "boolean"):
            yield value_in_words(feature, code), count
        else:
            sides[not code < typical][code] = count
    for is_high, side in sides.items():
        if len(side) == 1:
            yield value_in_words(feature, min(side)), sum(side.values())
        elif side:
            middle = as_read(feature, median_of(np.repeat([*side], [*side.values()])))
            usual = None if math.isnan(typical) else as_read(feature, typical)
            way = (("low", "high"), ("early", "late"))[feature.kind == "date"][is_high]
            yield is_far_out(called(feature), way, middle, usual), sum(side.values())
