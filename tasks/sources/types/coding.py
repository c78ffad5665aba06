"""SQL that turns typed columns into a model's coded matrix."""

import math
import re
from collections.abc import Sequence

from risklist import sql
from risklist.models.data.features import Feature
from risklist.tasks.db import aliased


def coded_columns(
    features: Sequence[Feature], readings: Sequence[str], *, keep_infinity: bool = False
) -> str:
    """The select list of the whole matrix. NumPy is much quicker to find infinities than SQL."""
    cells = [
        (as_number if keep_infinity and not feature.is_category else coded)(feature, reading)
        for feature, reading in zip(features, readings, strict=True)
    ]
    return aliased({f"f{j}": cell for j, cell in enumerate(cells)})


def coded(feature: Feature, reading: str) -> str:
    """SQL for a feature's place in the coded matrix. NaN and infinity count as missing."""
    if feature.is_category:
        return _as_code(feature, reading)
    number = as_number(feature, reading)
    return f"if(isfinite({number}), {number}, null)"


def as_number(feature: Feature, reading: str) -> str:
    return f"(epoch({reading}) / 86400)" if feature.kind == "date" else f"{reading}::double"


def _as_code(feature: Feature, reading: str) -> str:
    """SQL for a category's number, which is NaN if it is missing.

    `reading` stands once, and under no condition, so DuckDB works it out once a distinct value.
    """
    listed = f"list_append({sql.literal(feature.categories)}::varchar[], null)"
    codes = [*range(feature.other), math.nan]
    if spellings := other_spellings(feature):
        listed = f"list_concat({listed}, {sql.literal(spellings)})"
        codes += [feature.categories.index(code) for code in spellings.values()]
    found = f"({sql.literal(codes)}::double[])[list_position({listed}, {reading})]"
    return f"coalesce({found}, {sql.literal(feature.other)})"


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
