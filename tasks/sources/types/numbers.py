"""Finds the one way to read a column of numbers written as text, or refuses to guess."""

import json
import re
from collections.abc import Iterable

from risklist.errors import SettingsError
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.types.shapes import Census, bare, count

PLAIN = {"whole", "padded", "exponent"}
BY_DECIMAL = {".": {"point", "point_or_thousands"}, ",": {"comma", "comma_or_thousands"}}
NUMBER_SHAPES = {*PLAIN, *BY_DECIMAL["."], *BY_DECIMAL[","], "dressed"}
IF_CODES = "If the column holds codes, list it in data.categorical."


def read_numbers(location: Location, name: str, census: Census, others: Iterable[Census]) -> str:
    """`others` are the source's columns of numbers, which may show its decimal mark."""
    decimal = location.options.decimal_mark or _decimal_mark(location, census, list(others))
    for shape in sorted(set(census) - {"mark", *PLAIN, *BY_DECIMAL.get(decimal or "", ())}):
        example = census[shape].example[:40]
        if shape != "formatted_date" or not example.isdigit():
            fault = _fault(shape, example, location.options.strip)
            raise SettingsError(f"{name} in {location.title} has {example!r}{fault}")
    cell = bare(location, name)
    if decimal == ",":
        cell = f"replace({cell}, ',', '.')"
    return f"try_cast({cell} as double)"


def _decimal_mark(location: Location, census: Census, others: list[Census]) -> str | None:
    """The mark that the column, or else the file, shows beyond doubt. 1,234 shows nothing."""
    for evidence in ([census], others):
        points = sum(count(column, {"point"}) for column in evidence)
        commas = sum(count(column, {"comma"}) for column in evidence)
        if points or commas:
            return "." if points >= commas else ","
    # Semicolons separate cells where the comma is the decimal mark, and a point marks thousands.
    return None if any(layout.delimiter == ";" for layout in location.layouts) else "."


def _fault(shape: str, example: str, stripped: tuple[str, ...]) -> str:
    if shape not in NUMBER_SHAPES:
        return f" among numbers. If it means missing, add it to read.missing. {IF_CODES}"
    if shape.endswith("thousands"):
        mark = "," if "," in example else "."
        return (
            f', where {mark!r} could mark decimals or thousands. Set read.decimal = "{mark}" for '
            f'decimals, or read.strip = ["{mark}"] for thousands.'
        )
    if shape != "dressed":
        return ", whose decimal mark is not the expected one. Use one mark, and check read.decimal."
    if re.search(r"[()]|\d.*-", example):
        return f", which is not a plain number. A negative one starts with a minus. {IF_CODES}"
    symbols = [" " if c.isspace() else c for c in re.sub(r"[-+−\d.,]", "", example)]
    marks = re.findall("[.,]", example)
    # Of two marks the first is for thousands. One alone may be either, and is asked about later.
    symbols += marks[:1] if len(marks) > 1 else []
    listed = json.dumps(list(dict.fromkeys([*stripped, *symbols])), ensure_ascii=False)
    return f", which is not a plain number. Set read.strip = {listed}. {IF_CODES}"
