"""SQL that turns typed columns into a model's coded matrix."""

import math
from collections.abc import Sequence

from risklist import sql
from risklist.models.data.features import Feature
from risklist.tasks.db import aliased


def coded_columns(features: Sequence[Feature], readings: Sequence[str]) -> str:
    """The select list of the whole matrix."""
    pairs = enumerate(zip(features, readings, strict=True))
    return aliased({f"f{j}": coded(feature, reading) for j, (feature, reading) in pairs})


def coded(feature: Feature, reading: str) -> str:
    """SQL for a feature's place in the coded matrix. NaN and infinity count as missing."""
    if feature.is_category:
        return by_category(feature, reading, [*range(feature.other + 1), math.nan])
    number = as_number(feature, reading)
    return f"if(isfinite({number}), {number}, null)"


def as_number(feature: Feature, reading: str) -> str:
    return f"(epoch({reading}) / 86400)" if feature.kind == "date" else f"{reading}::double"


def by_category(feature: Feature, reading: str, values: Sequence[float]) -> str:
    """SQL for a row's value among those of each category, then of any other, then of missing.

    `reading` stands once, and under no condition, so DuckDB works it out once a distinct value.
    """
    *known, other, missing = values
    listed = f"list_append({sql.literal(feature.categories)}::varchar[], null)"
    found = f"({sql.literal([*known, missing])}::double[])[list_position({listed}, {reading})]"
    return f"coalesce({found}, {sql.literal(other)})"
