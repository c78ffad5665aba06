"""The features that raise each person's risk most, set against what is typical."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd

from risklist.models.data.arrays import Flags, Floats
from risklist.models.data.features import Feature
from risklist.models.reasons.shapley import Background
from risklist.wording import number_as_read, reason

# Below this, a contribution is rounding error.
SMALLEST = 1e-9
# A value that more than this share of people have sets no one apart.
MOST_SHARED = 2 / 3
EPOCH = date(1970, 1, 1)


def largest_reasons(
    features: Sequence[Feature],
    background: Background,
    matrix: Floats,
    parts: Floats,
    *,
    names: pd.DataFrame,
    is_sayable: Flags,
    most: int,
) -> pd.DataFrame:
    """One line a row and position. `names` has each category as it was typed, by its place."""
    is_reason = is_sayable & (parts > SMALLEST)
    for j, feature in enumerate(features):
        is_reason[:, j] &= ~_is_ordinary(feature, matrix[:, j], background.matrix[:, j])
    for alike in _of_one_column(features):
        largest = np.where(is_reason[:, alike], parts[:, alike], -np.inf).argmax(axis=1)
        is_reason[:, alike] &= np.arange(len(alike)) == largest[:, None]
    ranked = np.argsort(np.where(is_reason, -parts, np.inf), axis=1, kind="stable")[:, :most]
    rows, positions = np.nonzero(np.take_along_axis(is_reason, ranked, axis=1))
    chosen = ranked[rows, positions]
    values, texts = np.empty((2, len(rows)), dtype=object)
    for j in np.unique(chosen):
        feature, mine = features[j], np.flatnonzero(chosen == j)
        cells = matrix[rows[mine], j]
        keys = names[j].to_numpy()[rows[mine]] if feature.is_category else cells
        places, distinct = pd.factorize(keys, use_na_sentinel=False)
        coded = cells[np.unique(places, return_index=True)[1]]
        behind = background.matrix[:, j]
        typical = _typical(feature, behind)
        words = [
            _in_words(feature, *pair, behind, typical) for pair in zip(coded, distinct, strict=True)
        ]
        values[mine], texts[mine] = np.array(words, dtype=object)[places].T
    return pd.DataFrame(
        {
            "row": rows,
            "position": positions + 1,
            "feature": pd.array(np.array([f.name for f in features], dtype=object)[chosen], "str"),
            "value": pd.array(values, "str"),
            "contribution": parts[rows, chosen],
            "text": pd.array(texts, "str"),
            "code": matrix[rows, chosen],
        }
    )


def _of_one_column(features: Sequence[Feature]) -> list[list[int]]:
    """Places of features that can be one fact, as a last, an average and a highest value can."""
    places: dict[tuple[str, str], list[int]] = {}
    for j, feature in enumerate(features):
        if (recipe := feature.recipe) and recipe.events and recipe.column:
            places.setdefault((recipe.events, recipe.column), []).append(j)
    return list(places.values())


def _is_ordinary(feature: Feature, cells: Floats, behind: Floats) -> Flags:
    """Whether nearly everyone has the same value, or it is a measurement at the very middle."""
    if np.isnan(behind).mean() > MOST_SHARED:
        return np.asarray(np.isnan(cells))
    middle = median_of(behind)
    share = (behind == middle).mean()
    is_measured = feature.kind in ("number", "date") and len(np.unique(behind)) > 2
    return np.asarray((cells == middle) & (share > MOST_SHARED or (is_measured and share < 0.5)))


def median_of(cells: Floats) -> float:
    """A value that someone has. NaN if no one has any."""
    known = cells[~np.isnan(cells)]
    return float(np.quantile(known, 0.5, method="inverted_cdf")) if known.size else np.nan


def called(feature: Feature) -> str:
    return feature.description if feature.recipe else feature.name.replace("_", " ").strip()


def _in_words(
    feature: Feature, code: float, name: object, behind: Floats, typical: str | None
) -> tuple[str | None, str]:
    """The value as data, and the reason as a phrase."""
    if np.isnan(code):
        is_of_events = bool(feature.recipe and feature.recipe.events)
        share = float(np.isnan(behind).mean())
        return None, reason(called(feature), None, share=share, is_of_events=is_of_events)
    said = value = str(name) if feature.is_category else as_read(feature, code)
    if feature.kind == "number":
        value = f"{code:.15g}"
    elif feature.kind == "boolean":
        value = str(bool(code)).lower()
    if feature.is_category and code == feature.other:
        return value, reason(called(feature), said, share=None)
    if typical not in (None, said):
        return value, reason(called(feature), said, typical=typical)
    # A measurement at the median is shared by few, and is ordinary all the same.
    share = float((behind == code).mean())
    if typical and share < 0.5 and feature.kind in ("number", "date"):
        return value, reason(called(feature), said, typical=typical)
    return value, reason(called(feature), said, share=share)


def _typical(feature: Feature, behind: Floats) -> str | None:
    """The median, or the category of most people if there is one."""
    known, median = behind[~np.isnan(behind)], median_of(behind)
    if not known.size:
        return None
    if not feature.is_category:
        return as_read(feature, median)
    is_usual = median != feature.other and (known == median).mean() > 0.5
    return feature.categories[int(median)] if is_usual else None


def as_read(feature: Feature, code: float) -> str:
    if feature.kind == "boolean":
        return "yes" if code else "no"
    if feature.kind == "date":
        days = np.clip(np.floor(code), (date.min - EPOCH).days, (date.max - EPOCH).days)
        return str(EPOCH + timedelta(days=days))
    return number_as_read(code)
