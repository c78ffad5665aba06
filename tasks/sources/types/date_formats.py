"""SQL that reads a cell by a format of dates. A time counts as its writer's clock showed it."""

import re
from datetime import date

from risklist import sql
from risklist.settings.reading import UNIX_FORMATS

TIMES: tuple[str, ...] = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", ":%H:%M:%S")
TIMES += (" %H:%M:%S.%f", ":%H:%M:%S.%f")
YEARS_AHEAD = 5
# What may follow a time of day: Z, an offset, or a zone's abbreviation or name (but not AM or PM).
# It is dropped, so no one need guess whether IST is India's, Ireland's or Israel's. There may be
# two, as in "+1100 AEDT", and the year may come after them.
OFFSET = r"[Zz]|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?"
ZONE_NAME = r"[A-Z]{3,5}|[A-Za-z]{1,4}[Tt]|utc|[A-Z][A-Za-z]+/[\w/+-]+|(?:[A-Z][\w.]* )+Time"
MARK = rf" ?[\[(]?(?:{OFFSET}|{ZONE_NAME})[\])]?"
ZONE = rf"((?:\d:\d\d|T\d{{6}})(?:\.\d+)?(?: ?[AaPp][Mm])?)(?:{MARK}){{1,2}}( \d{{4}})?$"
# The same in read.date_format, where a zone may also be spelt out.
ZONE_FORMAT = rf"(%[MSfgnp])(?: ?(?:GMT|UTC)?[\[(]?%[zZ][\])]?|{MARK})+( %Y)?$"
# A number is taken for a Unix time, where no date is asked for, only from this year on.
FIRST_UNIX_YEAR = 1990
# With a zero in front, it is a code such as a phone number.
UNIX_TIME = r"^-?(0|[1-9]\d{0,13})(\.\d+)?$"


def without_zone(cell: str) -> str:
    return f"regexp_replace({cell}, {sql.literal(ZONE)}, '\\1\\2')"


def with_times(written: str) -> list[str]:
    """A format of read.date_format without its zone, then with each kind of time of day."""
    if written in UNIX_FORMATS:
        return [written]
    return [re.sub(ZONE_FORMAT, r"\1\2", written) + time for time in TIMES]


def parsed(cell: str, formats: list[str]) -> str:
    """NULL if the century is in doubt: %Y takes 24 for the year 24, and %y takes 55 for 2055."""
    if per_second := UNIX_FORMATS.get(formats[0]):
        number = f"try_cast(regexp_extract({cell}, {sql.literal(UNIX_TIME)}) as double)"
        time = f"try(make_timestamp(try_cast({number} * {10**6 // per_second} as bigint)))"
    else:
        time = f"try_strptime({cell}, {sql.literal(formats)})::timestamp"
    last = date.today().year + YEARS_AHEAD if "%y" in formats[0] else 9999
    return f"if(year({time}) between 1000 and {last}, {time}, null)"


def as_given(cell: str, written: str, *, is_mixed: bool) -> str:
    """By a format of read.date_format. `is_mixed` if the column has dates in other forms too.

    Any small number is a Unix time in 1970, so it is read as one only where nothing else is meant.
    """
    time = parsed(cell, with_times(written))
    if written not in UNIX_FORMATS:
        return time
    if is_mixed:
        return f"if({is_formatted(cell, (written,))}, {time}, null)"
    # Seconds among milliseconds. A birthday in January 1970 has as few digits, but ends in 000.
    is_seconds = f"{is_formatted(cell, ('%s',))} and not suffix({cell}, '000')"
    return time if written == "%s" else f"if({is_seconds}, null, {time})"


def is_formatted(cell: str, formats: tuple[str, ...]) -> str:
    """Whether a cell is a date by one of read.date_format. Not every number is a Unix time."""
    tests = [
        f"year({parsed(cell, [written])}) "
        f"between {FIRST_UNIX_YEAR} and {date.today().year + YEARS_AHEAD}"
        if written in UNIX_FORMATS
        else f"try_strptime({without_zone(cell)}, {sql.literal(with_times(written))}) is not null"
        for written in formats
    ]
    return " or ".join(tests) or "false"
