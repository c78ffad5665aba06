"""Finds the one way to read a column of dates, or refuses to guess."""

import re
from collections.abc import Iterable
from itertools import chain, combinations

from risklist import sql
from risklist.errors import SettingsError
from risklist.settings.reading import UNIX_FORMATS
from risklist.tasks.db import Connection, fetch_value
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.date_formats import (
    TIMES,
    ZONE,
    as_given,
    is_formatted,
    parsed,
    without_zone,
)
from risklist.tasks.sources.types.shapes import MARKS, Census, as_text

DATE_SHAPES = {"formatted_date", "iso_date", "written_date"}
# A spreadsheet's days from 1927 to 2064, as it shows them in a cell that has lost its format.
SERIAL = re.compile(r"[1-5]\d{4}([.,]\d+)?")


def unread(con: Connection, table: Table, name: str, reading: str) -> str | None:
    """A cell that the reading would lose."""
    slots = {"column_name": sql.name(name), "cell": as_text(table.location, name)}
    query = sql.load("sources/unread", reading=reading, source=table.only(name), **slots)
    example: str | None = fetch_value(con, query, marks=MARKS)
    return example


def read_dates(con: Connection, table: Table, name: str, census: Census) -> str:
    where = f"{name} in {table.location.title}"
    cell = without_zone(as_text(table.location, name))
    # Unguarded, the cast takes 01/02/24 for a day in the year 1.
    iso = f"if(regexp_matches({cell}, '^\\d{{4}}[-/]'), try_cast({cell} as timestamp), null)"
    given = _given_formats(con, table, name, census)
    is_mixed = len(given) > 1 or "iso_date" in census
    ways = {written: as_given(cell, written, is_mixed=is_mixed) for written in given}
    if not ways and "written_date" in census:
        formats = _formats(re.sub(ZONE, r"\1\2", census["written_date"].example))
        ways = {forms[0]: parsed(cell, forms) for forms in formats}
    # The formats that are given may each read some cells. One that is found must read them all.
    groups = [list(ways)] if given or not ways else [[written] for written in ways]

    def reading(group: Iterable[str]) -> str:
        return (
            f"coalesce({', '.join([*(ways[written] for written in group), f'{iso}::timestamp'])})"
        )

    lost = [unread(con, table, name, reading(group)) for group in groups]
    whole = [group for group, example in zip(groups, lost, strict=True) if example is None]
    if not whole:
        # A cell that no reading takes, or else one that contradicts the others' order.
        odd = unread(con, table, name, reading(ways)) or min(map(str, lost))
        raise _no_date(where, odd, in_two_digits=any("%y" in written for written in ways))
    for one, other in combinations(chain(*whole), 2):
        differ = f"{ways[one]} != {ways[other]}"
        cells = f"(select distinct {sql.name(name)} from {table.only(name)})"
        if example := fetch_value(con, f"select min({cell}) from {cells} where {differ}"):
            doubt = "fits two formats" if given else "could be day-first or month-first"
            raise SettingsError(
                f"{where} has {example!r}, which {doubt}. "
                f'Set read.date_format to "{one}" or "{other}".'
            )
    return reading(whole[0])


def _given_formats(con: Connection, table: Table, name: str, census: Census) -> list[str]:
    """Those of read.date_format. Small numbers are no Unix times, unless they stand beside some."""
    given, cell = table.location.options.date_format or (), as_text(table.location, name)
    if UNIX_FORMATS.keys().isdisjoint(given):
        return list(given)
    if "formatted_date" not in census:
        return [written for written in given if written not in UNIX_FORMATS]

    def is_used(written: str) -> bool:
        query = f"select true from {table.only(name)} where {is_formatted(cell, (written,))}"
        return bool(fetch_value(con, f"{query} limit 1"))

    return list(filter(is_used, given) if given[1:] else given)


def _no_date(where: str, cell: str, *, in_two_digits: bool) -> SettingsError:
    finding = f"{where} has {cell[:40]!r}, which is not a date like the others."
    if SERIAL.fullmatch(cell):
        return SettingsError(
            f"{finding} If it is a spreadsheet's number for a day, format the column as dates "
            "there and save it again. If it means missing, add it to read.missing."
        )
    if unix := re.fullmatch(r"1\d{9}(\d{3})?(\.\d+)?", cell):
        unit, written = ("milliseconds", "%s%g") if unix[1] else ("seconds", "%s")
        return SettingsError(
            f'{finding} If it is {unit} since 1970, set read.date_format = "{written}", or add '
            "that to the formats that it lists."
        )
    return SettingsError(
        f"{finding} Set read.date_format, which may list several formats, or, if it means missing, "
        f"add it to read.missing.{' Write years in four digits.' * in_two_digits}"
    )


def _formats(example: str) -> list[list[str]]:
    """Each way to read dates like this one, with and without a time of day."""
    day = re.split(r"[ T:](?=\d\d?:)", example)[0]
    year = "%Y" if re.search(r"\d{4}", day) else "%y"
    if re.search("[A-Za-z]", day):
        # The last number is the year, and any other the day.
        form = re.sub(r"\d+", "%d", re.sub(r"\d+$", year, re.sub("[A-Za-z]+", "%b", day)))
        return [[form.replace("%b", month) + time for month in ("%b", "%B") for time in TIMES]]
    mark = re.findall(r"[-/. ]", day)[0]
    if re.match(r"\d{4}", day):
        orders = [["%Y", "%m", "%d"][: day.count(mark) + 1]]
    else:
        orders = [["%d", "%m", year], ["%m", "%d", year]]
    return [[mark.join(order) + time for time in TIMES] for order in orders]
