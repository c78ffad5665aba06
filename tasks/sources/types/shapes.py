"""SQL for a column's cells as text, and the census of the shapes that such text takes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from risklist import sql
from risklist.models.data.features import Kind
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Connection, fetch_all, fetch_value
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.names import BLANKS
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.date_formats import is_formatted, without_zone

# Missing in a column of numbers, dates or labels. In a column of text, NA may be Namibia.
MARKS = ["na", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "nan", "nat", "?", "-", ".", "\\n"]
# SAS and Stata tag a missing value with its reason.
MARKS += [f".{tag}" for tag in f"{ascii_lowercase}_"]
TIME_OF_DAY = r"([ T:]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?)?"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DAYS = (
    r"\d\d?[-/]\d\d?[-/]\d\d(\d\d)?",
    r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d|\d{4}\.\d\d\.\d\d",
    r"(19|20)\d\d-(0\d|1[0-2])",
    rf"\d\d?[-/ ]?{MONTH}[-/ ]?\d\d(\d\d)?|{MONTH}( \d\d?,?)?[- ]\d{{4}}",
)
WRITTEN_DATE = f"(?i)({'|'.join(DAYS)}){TIME_OF_DAY}"
SIGNS = r"[-+−(\s\p{Zs}\p{Sc}']*"
DRESSED_NUMBER = rf"{SIGNS}(\d{{1,3}}([.,'’\p{{Zs}}]\d\d\d)+|\d+)([.,]\d+)?[-)%\s\p{{Zs}}\p{{Sc}}]*"
INTEGER = re.compile(r"U?(TINY|SMALL|BIG)?INT(EGER)?")
MANY_ROWS = 500_000
SHORT_BYTES = 200
CELLS_AT_ONCE, COLUMNS_AT_ONCE = 1_000_000, 10


@dataclass(frozen=True)
class Shape:
    row_count: int
    distinct_count: int
    example: str
    currencies: str | None  # The signs that its numbers have; None if all are plain.


Census = Mapping[str, Shape]


def count(census: Census, shapes: Collection[str], *, distinct: bool = False) -> int:
    found = [census[shape] for shape in shapes if shape in census]
    return sum(shape.distinct_count if distinct else shape.row_count for shape in found)


def stored_kind(type_name: str) -> Kind | None:
    """The kind that a DuckDB type holds; None for lists, structs, blobs and the like."""
    if type_name.endswith("]"):
        return None
    if INTEGER.fullmatch(type_name) or re.match(
        r"U?HUGEINT|BIGNUM|DECIMAL|DOUBLE|FLOAT", type_name
    ):
        return "number"
    if re.match("DATE|TIMESTAMP", type_name):
        return "date"
    if re.match('VARCHAR|ENUM|UUID|"?NULL', type_name):
        return "category"
    return "boolean" if type_name == "BOOLEAN" else None


def as_text(location: Location, name: str, *, marks: bool = True, tabs: bool = False) -> str:
    """The cell as it was typed, without outer spaces; NULL if blank or one of read.missing.

    With `tabs`, outer tabs and line ends go too, as they have from a text file. That takes longer.
    """
    cell, type_name = sql.name(name), location.types[name]
    if type_name in ("DOUBLE", "FLOAT"):
        # A code or id that a missing value once turned into a float is still 123, not 123.0.
        cell = f"nullif(regexp_replace({cell}::varchar, '\\.0$', ''), 'nan')"
    elif stored_kind(type_name) != "category":
        cell = f"{cell}::varchar"
    elif location.kind != "text" and tabs:
        ends = [
            f"unicode({end}({cell}::varchar, 1)) between 33 and 127" for end in ("left", "right")
        ]
        trimmed = f"nullif(trim(trim({cell}::varchar, {sql.literal(BLANKS)})), '')"
        cell = f"if({' and '.join(ends)}, {cell}::varchar, {trimmed})"
    elif location.kind != "text":
        cell = f"nullif(trim({cell}::varchar), '')"
    if marks and location.options.missing:
        given = [mark.strip().lower() for mark in location.options.missing]
        # A column with decimals writes -999 as -999.0.
        whole = [mark for mark in given if re.fullmatch(r"-?\d+", mark)]
        zeros = [mark + end for mark in whole for end in (".0", ".00", ",0", ",00")]
        missing = sql.literal(given + zeros)
        return f"if(list_contains({missing}, lower({cell})), null, {cell})"
    return cell


def as_category(location: Location, name: str, *, tabs: bool = False) -> str:
    """Text that looks the same is one category, however its accents and spaces are encoded."""
    cell = as_text(location, name, tabs=tabs)
    if stored_kind(location.types[name]) != "category":
        return cell
    return f"nfc_normalize(replace({cell}, '\u00a0', ' '))"


def stripped(cell: str, options: ReadOptions) -> str:
    """The cell with a plain minus sign, and without the characters of read.strip."""
    cell = f"replace({cell}, '−', '-')"
    for symbol in options.strip:
        if symbol in (".", ","):
            # Only where it can mark thousands: 12,5 must not become 125.
            cell = f"regexp_replace({cell}, '[{symbol}](\\d{{3}})\\b', '\\1', 'g')"
        elif symbol.isspace():
            cell = f"regexp_replace({cell}, '\\p{{Zs}}', '', 'g')"
        else:
            cell = f"replace({cell}, {sql.literal(symbol)}, '')"
    return f"trim({cell}, ' \u00a0\u202f')" if options.strip else cell


def undressed(cell: str) -> str:
    """A number without its currency sign and spacing, and with (5) or 5- as -5."""
    cell = rf"regexp_replace({cell}, '[\p{{Sc}}\p{{Zs}}''’]', '', 'g')"
    return rf"regexp_replace({cell}, '^\(([\d.,]+)\)$|^([\d.,]+)-$', '-\1\2')"


def take_census(con: Connection, table: Table, name: str) -> Census:
    return take_censuses(con, table, [name])[name]


def take_censuses(con: Connection, table: Table, names: Sequence[str]) -> dict[str, Census]:
    """Of several columns a query, since in a small table planning takes longer than counting."""
    options, censuses = table.location.options, {name: dict[str, Shape]() for name in names}
    patterns = {"written_date": WRITTEN_DATE, "dressed_number": DRESSED_NUMBER}
    step = max(min(CELLS_AT_ONCE // max(table.row_count, 1), COLUMNS_AT_ONCE), 1)
    for first in range(0, len(names), step):
        some = enumerate(names[first : first + step], first)
        cells = " union all ".join(_counted_cells(con, table, name, place) for place, name in some)
        query = sql.load(
            "sources/shapes",
            cells=f"({cells})",
            stripped=stripped("cell", options),
            undressed=undressed("stripped"),
            is_formatted=is_formatted("cell", options.date_format or ()),
            without_zone=without_zone("cell"),
        )
        for row in fetch_all(con, query, marks=MARKS, currency=r"\p{Sc}", **patterns):
            name, shape = names[row.pop("place")], row.pop("shape")
            censuses[name][shape] = Shape(**row)
    return {**censuses}


def _counted_cells(con: Connection, table: Table, name: str, place: int) -> str:
    source, rows = table.only(name), "1"
    if table.row_count > MANY_ROWS and _is_short(con, source, name):
        # Counting cells as they are stored, and cleaning each once, is ten times as quick.
        rows = "risklist_rows"
        source = f"(select {sql.name(name)}, count(*) as {rows} from {source} group by all)"
    cell = as_text(table.location, name)
    query = sql.load("sources/counted_cells", place=str(place), cell=cell, source=source, rows=rows)
    return f"(\n{query})"


def _is_short(con: Connection, source: str, name: str) -> bool:
    longest = fetch_value(con, f"select max(strlen({sql.name(name)}::varchar)) from {source}")
    return (longest or 0) <= SHORT_BYTES
