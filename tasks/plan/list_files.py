"""Writes a contact list as CSV, xlsx or Parquet."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import Any

from risklist import limits
from risklist.errors import SettingsError
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, write_parquet

FORMATS = (".csv", ".xlsx", ".parquet")
# A sheet's columns are sized for its first rows, up to so many characters.
MEASURED_ROWS, WIDEST = 10_000, 90
# Where a formula would start: in the cell or, as a spreadsheet that splits lines at semicolons
# reads it, after one. A signed number is none, so a phone number such as +4712345678 stays usable.
FORMULA = re.compile(
    r"\A(?=[\t\r])|(?:\A|(?<=;))(?=\s*(?:[=@\uff1d\uff20\uff0b\uff0d]|[+-](?!\d+(\.\d+)?\Z)))"
)


def check_list_file(study: Settings, file: Path) -> None:
    if file.suffix.lower() not in FORMATS:
        raise SettingsError(
            f"{file.name} has an unknown extension. Use one of {', '.join(FORMATS)}."
        )
    refuse_overwriting_input(study, file)


def refuse_overwriting_input(study: Settings, file: Path) -> None:
    data = study.data
    named = [study.results, study.database, data.history, data.population, data.outcomes]
    named += [
        study.timeline and study.timeline.entities,
        *(e.source for e in study.events.values()),
    ]
    named += [text for campaign in study.campaigns for text in campaign.exclude]
    named += [campaign.quotas.source for campaign in study.campaigns if campaign.quotas]
    if any(
        text and len(text) < 255 and study.locate(text).resolve() == file.resolve()
        for text in named
    ):
        raise SettingsError(f"{file.name} is one of the study's own files. Write to another.")
    if file.is_dir():
        raise SettingsError(f"{file} is a folder. Name a file.")
    if not file.parent.is_dir():
        raise SettingsError(f"The folder {file.parent} does not exist.")


def write_list(con: Connection, query: str, file: Path, people: int) -> None:
    if file.suffix.lower() == ".parquet":
        write_parquet(con, query, file)
    elif file.suffix.lower() == ".csv":
        # The byte-order mark is left out: it breaks more programs than it helps.
        with file.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerows(map(defused, _lines(con, query)))
    elif people > limits.SPREADSHEET_ROWS:
        raise SettingsError(
            f"The list has {people:,} people; a sheet holds {limits.SPREADSHEET_ROWS:,}. Use .csv."
        )
    else:
        _write_workbook(file, _lines(con, query), people)


def _lines(con: Connection, query: str) -> Iterator[Iterable[Any]]:
    result = con.execute(query)
    yield [column[0] for column in result.description]
    while chunk := result.fetchmany(10_000):
        yield from chunk


def defused(line: Iterable[Any]) -> list[Any]:
    """An apostrophe in front keeps a spreadsheet from running a CSV cell as a formula."""
    return [FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in line]


def _write_workbook(file: Path, lines: Iterator[Iterable[Any]], people: int) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("contacts")
    header, *first = map(list, islice(lines, MEASURED_ROWS))
    looks = [column_look(name, [line[j] for line in first]) for j, name in enumerate(header)]
    for number, (width, _) in enumerate(looks, start=1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{people + 1}"

    def as_cell(content: Any, number_format: str = "@") -> Any:
        if content is None:
            return None
        is_text = isinstance(content, str)
        cell = WriteOnlyCell(
            sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", content) if is_text else content
        )
        cell.number_format = number_format
        if is_text:
            cell.data_type = "s"
        return cell

    titles = [as_cell(name) for name in header]
    for cell in titles:
        cell.font, cell.fill = (
            Font(name="Calibri", size=11, bold=True),
            PatternFill("solid", "E6E9ED"),
        )
    sheet.append(titles)
    for line in chain(first, lines):
        sheet.append([as_cell(content, look[1]) for content, look in zip(line, looks, strict=True)])
    book.save(file)


def column_look(name: str, cells: Sequence[Any]) -> tuple[int, str]:
    """A column's width and number format, from its first cells. The only float is the risk."""
    filled = [cell for cell in cells if cell is not None]
    widest, number_format = max(map(len, map(str, filled)), default=0), "@"
    first = next(iter(filled), "")
    if isinstance(first, float):
        # The lowest risk still shows two digits.
        places = min(max(-math.floor(math.log10(min(filled) or 1)) - 1, 1), 6)
        widest, number_format = places + 5, f"0.{'0' * places}%"
    elif isinstance(first, int):
        widest, number_format = 7, "#,##0"
    elif isinstance(first, date):
        number_format = "yyyy-mm-dd"
    # The header shares its cell with the filter's button.
    return min(max(widest + 2, len(name) + 5), WIDEST), number_format
