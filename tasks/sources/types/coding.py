"""SQL that turns typed columns into a model's coded matrix."""

import math
import re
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
    given = [*known, missing]
    if spellings := other_spellings(feature):
        listed = f"list_concat({listed}, {sql.literal(spellings)})"
        given += [known[feature.categories.index(code)] for code in spellings.values()]
    found = f"({sql.literal(given)}::double[])[list_position({listed}, {reading})]"
    return f"coalesce({found}, {sql.literal(other)})"


def other_spellings(feature: Feature) -> dict[str, str]:
    """The category that each of 3.0 and TRUE means, where the model knows it as 3 or true."""
    # Beside 250.1, the code 250.0 is not 250.
    has_decimals = any(re.fullmatch(r"-?\d*\.\d*[1-9]\d*", code) for code in feature.categories)
    spellings: dict[str, str] = {}
    for code in feature.categories:
        if code.lower() in ("true", "false"):
            spellings = dict.fromkeys((code.lower(), code.title(), code.upper()), code) | spellings
        elif not has_decimals and (whole := re.fullmatch(r"(0|-?[1-9]\d*)(\.0+)?", code)):
            spellings = {whole[1] + zeros: code for zeros in ("", ".0", ".00")} | spellings
    return {other: code for other, code in spellings.items() if other not in feature.categories}
