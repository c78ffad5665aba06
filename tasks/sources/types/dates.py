"""Finds the one way to read a column of dates, or refuses to guess."""

import re
from datetime import date

from risklist import sql
from risklist.errors import SettingsError
from risklist.tasks.db import Connection, fetch_value
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.shapes import MARKS, Census, as_text

DATE_SHAPES = {"formatted_date", "iso_date", "written_date"}
TIMES: tuple[str, ...] = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", ":%H:%M:%S")
TIMES += (" %H:%M:%S.%f", ":%H:%M:%S.%f")
YEARS_AHEAD = 5
# What may follow a time of day: Z, an offset, or a zone's name or abbreviation (but not AM or PM).
# There may be two, as in "+1100 AEDT", and the year may come after them.
MARK = r" ?[\[(]?(?:[Zz]|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|[A-Z]{3,5}|[A-Z][a-z]+/[\w/+-]+)[\])]?"
ZONE = rf"((?:\d:\d\d|T\d{{6}})(?:\.\d+)?(?: ?[AaPp][Mm])?)(?:{MARK}){{1,2}}( \d{{4}})?$"
# The same in read.date_format, where a zone may also be spelt out.
ZONE_FORMAT = rf"(%[MSfgnp])(?: ?[\[(]?%[zZ][\])]?|{MARK})+( %Y)?$"


def unread(con: Connection, table: Table, name: str, reading: str) -> str | None:
    """A cell that the reading would lose."""
    slots = {"column_name": sql.name(name), "cell": as_text(table.location, name)}
    query = sql.load("sources/unread", reading=reading, source=table.only(name), **slots)
    example: str | None = fetch_value(con, query, marks=MARKS)
    return example


def read_dates(con: Connection, table: Table, name: str, census: Census) -> str:
    """A time is read as its writer's clock showed it, so that it keeps its day."""
    where, written = f"{name} in {table.location.title}", as_text(table.location, name)
    cell = f"regexp_replace({written}, {sql.literal(ZONE)}, '\\1\\2')"
    # Unguarded, the cast takes 01/02/24 for a day in the year 1.
    iso = f"if(regexp_matches({cell}, '^\\d{{4}}[-/]'), try_cast({cell} as timestamp), null)"
    given = re.sub(ZONE_FORMAT, r"\1\2", table.location.options.date_format or "")
    formats = [[given + time for time in TIMES]] if given else []
    if not formats and "written_date" in census:
        formats = _formats(census["written_date"].example)
    readings = {
        forms[0]: f"coalesce({_parsed(cell, forms)}, {iso}::timestamp)" for forms in formats
    }
    readings = readings or {"": f"{iso}::timestamp"}
    lost = {written: unread(con, table, name, reading) for written, reading in readings.items()}
    whole = [written for written, example in lost.items() if example is None]
    if not whole:
        # A cell that no reading takes, or else one that contradicts the others' order.
        any_way = f"coalesce({', '.join(readings.values())})"
        odd = unread(con, table, name, any_way) or min(map(str, lost.values()))
        years = " Write years in four digits." if any("%y" in form for form in readings) else ""
        raise SettingsError(
            f"{where} has {odd[:40]!r}, which is not a date like the others. Set read.date_format "
            f"or, if it means missing, add it to read.missing.{years}"
        )
    if len(whole) > 1:
        differ = f"{readings[whole[0]]} != {readings[whole[1]]}"
        if example := fetch_value(
            con, f"select min({cell}) from {table.only(name)} where {differ}"
        ):
            raise SettingsError(
                f"{where} has {example!r}, which could be day-first or month-first. Set "
                f'read.date_format to "{whole[0]}" or "{whole[1]}".'
            )
    return readings[whole[0]]


def _parsed(cell: str, formats: list[str]) -> str:
    """NULL if the century is in doubt: %Y takes 24 for the year 24, and %y takes 55 for 2055."""
    parsed = f"try_strptime({cell}, {sql.literal(formats)})::timestamp"
    last = date.today().year + YEARS_AHEAD if "%y" in formats[0] else 9999
    return f"if(year({parsed}) between 1000 and {last}, {parsed}, null)"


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
