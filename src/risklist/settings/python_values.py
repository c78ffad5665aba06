"""Settings given as Python values: plain data on one side, and the frames on the other."""

import os
from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from risklist.errors import SettingsError

FRAME = "the frame "
SOURCE_KEYS = {"history", "population", "outcomes", "exclude", "source", "entities"}


def set_frames_aside(keys: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the keys as JSON can hold them, and each frame by the title that takes its place."""
    frames: dict[str, Any] = {}

    def plain(value: Any, place: str, key: str) -> Any:
        if key in SOURCE_KEYS and hasattr(value, "__arrow_c_stream__"):
            # A reader gives its rows only once.
            frames[FRAME + place] = value.read_all() if hasattr(value, "read_all") else value
            return FRAME + place
        if isinstance(value, Mapping):
            given = {str(name): part for name, part in value.items() if part is not None}
            return {
                name: plain(part, f"{place}.{name}".lstrip("."), name)
                for name, part in given.items()
            }
        if hasattr(value, "tolist") and key not in SOURCE_KEYS:
            return plain(value.tolist(), place, key)
        if isinstance(value, list | tuple):
            return [plain(part, _place_of(part, place, j), key) for j, part in enumerate(value)]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, datetime) and value.time() == time():
            value = value.date()
        if isinstance(value, date | Decimal):
            return str(value)
        if value is None or isinstance(value, str | int | float):
            return value
        expected = "text, a number, a date, a list or a dict, as in a study file"
        if key in SOURCE_KEYS:
            expected = "a path, a table's name, a SELECT, or a pandas, Polars or Arrow table"
        raise SettingsError(f"{place} is a {type(value).__name__}; expected {expected}.")

    return plain(keys, "", ""), frames


def _place_of(item: Any, place: str, index: int) -> str:
    """By name where it has one, so that a frame keeps its title when the list is reordered."""
    if isinstance(item, Mapping) and isinstance(item.get("name"), str):
        return f"{place}.{item['name']}"
    return f"{place}[{index + 1}]" if index else place
