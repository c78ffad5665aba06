"""Brings a stored model forward, so that no other code meets an earlier format.

Format 2 added the ranges of numbers, encoded categories, recipes and the background.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from risklist.models.data.features import Feature
from risklist.models.data.profile import FAR_FROM_RANGE, Profile
from risklist.models.data.ranges import Range
from risklist.models.reasons.shapley import BACKGROUND_ROWS, Background, even_steps

# With no range on record, a value is far out when it lies this many widths beyond the middle 90%.
FAR_FROM_MIDDLE = 1_000


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """A row of `models` in format 2. It gives the same risks, with no value held to a range."""
    model = json.loads(stored["model"]) | {"format": 2}
    model["features"] = [feature | {"recipe": None} for feature in model["features"]]
    if "linear" in model:
        model["linear"]["ranges"] = None
    elif "forest" in model:
        model["forest"]["encodings"] = []
    else:
        model["custom"]["design"]["ranges"] = [None] * len(model["features"])
    profiles = [
        profile | {"range": _assumed_range(profile["edges"]), "barely_kept": 0.0}
        for profile in json.loads(stored["profile"])
    ]
    features = list(map(Feature.from_data, model["features"]))
    background = background_from(features, [Profile(**profile) for profile in profiles])
    return stored | {
        "model": json.dumps(model),
        "features": json.dumps(model["features"]),
        "profile": json.dumps(profiles),
        "background": background.to_json(),
    }


def _assumed_range(edges: list[float]) -> Range:
    """The range beyond which `far_out` finds the values that are FAR_FROM_MIDDLE."""
    if not edges:
        return None
    # The first edge is the float just below the lowest cut.
    low, high = edges[1], edges[-1]
    margin = (high - low) * (FAR_FROM_MIDDLE - FAR_FROM_RANGE) / (1 + 2 * FAR_FROM_RANGE)
    return [low - margin, high + margin]


def background_from(features: Sequence[Feature], profiles: Sequence[Profile]) -> Background:
    """Rows that have each feature's profile. It takes the features as independent."""
    rng, columns = np.random.default_rng(0), []
    for feature, profile in zip(features, profiles, strict=True):
        column = np.full(BACKGROUND_ROWS, np.nan)
        steps = even_steps(round(BACKGROUND_ROWS * (1 - profile.missing)))
        if steps.size and feature.is_category:
            column[: steps.size] = np.searchsorted(np.cumsum(profile.shares), steps)
        elif steps.size:
            # Edges come in pairs, a hair apart, and the upper one is the real value.
            edges, above = np.array(profile.edges), np.nextafter(profile.edges, np.inf)
            edges = np.where(np.isin(above, edges), above, edges)
            column[: steps.size] = np.interp(steps, profile.shares[:-1], edges)
        columns.append(rng.permutation(column))
    return Background(np.column_stack(columns))
