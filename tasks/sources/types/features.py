"""Chooses which columns become features, and codes rows by a model's features."""

import re
from collections.abc import Iterable, Mapping

from risklist import sql
from risklist.errors import SettingsError
from risklist.models.data.features import Feature
from risklist.tasks.db import Connection, rows
from risklist.tasks.sources.ids import count_missing
from risklist.tasks.sources.tables import Source
from risklist.tasks.sources.types.cells import as_text, stored_kind
from risklist.tasks.sources.types.columns import Column, read_columns

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uuid|index|no|nr|num|number))$|[a-z]I[Dd]$")
# These name an id even where it repeats, as a person's does in snapshots, or pandas' own index.
SURE_ID_NAME = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[Dd]$|^__index_level_\d+__$|^Unnamed: 0$")
FREE_TEXT_LENGTH = 50
# Codes that a column of numbers cannot hold: 00123, 250.10.
LOST_AS_NUMBER = re.compile(r"0\d+|\d+\.\d*0")


def reason_to_leave_out(con: Connection, relation: str, column: Column) -> str | None:
    cell = column.reading
    if column.kind == "number":
        cell = f"if(isfinite({cell}), {cell}, null)"
    seen = rows(con, sql.load("train/column_summary", cell=cell, source=relation))[0]
    filled, distinct = seen["filled"], seen["distinct_count"]
    if not filled:
        return "it is empty"
    if distinct == 1 and filled == seen["row_count"]:
        return "it has only one value"
    if distinct < 50:
        return None
    if column.kind == "category":
        if seen["mean_length"] > FREE_TEXT_LENGTH and distinct > 0.1 * filled:
            return "it looks like free text"
        return (
            "nearly every value is different, as in an id or free text"
            if distinct > 0.8 * filled
            else None
        )
    if column.kind == "number" and seen["is_whole"] and SURE_ID_NAME.search(column.name):
        return "it looks like an id"
    if column.kind == "number" and seen["is_whole"] and distinct > 0.99 * filled:
        least, greatest = seen["least_value"], seen["greatest_value"]
        # Amounts can be unique too, but they vary in width, and in a narrow range they collide.
        one_width = least >= 10**6 and len(f"{least:.0f}") == len(f"{greatest:.0f}")
        expected_collisions = filled**2 / 2 / (greatest - least + 1)
        if (
            ID_NAME.search(column.name)
            or one_width
            or (distinct == filled and expected_collisions > 10)
        ):
            return "it looks like an id"
    return None


def feature_readings(con: Connection, source: Source, features: Iterable[Feature]) -> list[str]:
    """Read a source by a model's schema, whatever the source's own types and spelling suggest."""
    names = {feature: source.origin.find(feature.name) for feature in features}
    if absent := [feature.name for feature, name in names.items() if name is None]:
        raise SettingsError(
            f"{source.origin.title} lacks the model's features: {', '.join(absent)}."
        )
    found: Mapping[str, Feature] = {str(name): feature for feature, name in names.items()}
    columns = read_columns(con, source, {name: feature.kind for name, feature in found.items()})
    for name, feature in found.items():
        _require_codes_intact(con, source, name, feature)
    return [columns[name].reading for name in found]


def _require_codes_intact(con: Connection, source: Source, name: str, feature: Feature) -> None:
    stored = source.origin.types[name]
    if stored_kind(stored) != "number" or stored.startswith("DECIMAL"):
        return
    lost = next(filter(LOST_AS_NUMBER.fullmatch, feature.categories), None)
    if lost and count_missing(con, source, as_text(source.origin, name)) < source.row_count:
        raise SettingsError(
            f"{name} in {source.origin.title} is a {stored}, which cannot hold the model's "
            f"category {lost!r}. Keep the column as text."
        )
