"""Finds the one way to read a column of numbers written as text, or refuses to guess."""

import json
from collections.abc import Iterable

from risklist.errors import SettingsError
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.types.shapes import Census, as_text, count, stripped, undressed

PLAIN = {"whole", "padded", "exponent"}
SHOWING = {".": {"point", "grouped_point"}, ",": {"comma", "grouped_comma"}}
DOUBTFUL = {".": "point_or_thousands", ",": "comma_or_thousands"}
OTHER_MARK = {".": ",", ",": "."}
BY_DECIMAL = {mark: {*SHOWING[mark], DOUBTFUL[mark]} for mark in SHOWING}
NUMBER_SHAPES = {*PLAIN, *BY_DECIMAL["."], *BY_DECIMAL[","], "dressed"}
IF_CODES = "If the column holds codes, list it in data.categorical."


def read_numbers(location: Location, name: str, census: Census, others: Iterable[Census]) -> str:
    """`others` are the source's columns of numbers, which may show its decimal mark."""
    options, where = location.options, f"{name} in {location.title}"
    shown = [options.decimal_mark] if options.decimal_mark else _marks_shown([census], [*others])
    # Semicolons separate cells where the comma is the decimal mark, and a point marks thousands.
    usual = "" if any(layout.delimiter == ";" for layout in location.layouts) else "."
    decimal = shown[0] if shown else usual
    readable = {"mark", *PLAIN, *BY_DECIMAL.get(decimal, ())}
    # A workbook's own numbers have points, whatever has been typed as text beside them.
    is_mixed = shown == [","] and any(layout.sheet for layout in location.layouts)
    if len(shown) == 1 and (options.decimal_mark or not is_mixed):
        readable.add(DOUBTFUL[OTHER_MARK[decimal]])
    for shape in sorted(set(census) - readable):
        example = census[shape].example[:40]
        if shape != "formatted_date" or not example.replace(".", "", 1).isdigit():
            raise SettingsError(f"{where} has {example!r}{_fault(shape, example, options.strip)}")
    cell = stripped(as_text(location, name), options)
    if dressed := [shape.currencies for shape in census.values() if shape.currencies is not None]:
        if len(signs := sorted(set("".join(dressed)))) > 1:
            raise SettingsError(
                f"{where} has amounts in {' and '.join(signs)}. Convert them to one currency or, "
                f"to compare them as they are, set read.strip = {_listed(*options.strip, *signs)}."
            )
        cell = undressed(cell)
    if census.keys() & {"grouped_point", "grouped_comma", DOUBTFUL[OTHER_MARK[decimal or "."]]}:
        cell = f"replace({cell}, '{OTHER_MARK[decimal]}', '')"
    if decimal == ",":
        cell = f"replace({cell}, ',', '.')"
    return f"try_cast({cell} as double)"


def _marks_shown(*evidence: list[Census]) -> list[str]:
    """The decimal marks of the first columns to show any, commonest first. 1,234 shows none."""
    for columns in evidence:
        rows = {mark: sum(count(column, SHOWING[mark]) for column in columns) for mark in SHOWING}
        if shown := sorted(filter(rows.get, rows), key=lambda mark: -rows[mark]):
            return shown
    return []


def _listed(*symbols: str) -> str:
    return json.dumps(list(dict.fromkeys(symbols)), ensure_ascii=False)


def _fault(shape: str, example: str, dropped: tuple[str, ...]) -> str:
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
    if "%" in example:
        listed = _listed(*dropped, "%")
        return f", which is not a plain number. To read 12% as 12, set read.strip = {listed}."
    return f", which is not a plain number. If it means missing, add it to read.missing. {IF_CODES}"
