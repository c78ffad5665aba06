"""Writes a list as an xlsx workbook.

openpyxl makes the workbook, its styles and its header. The rows are added to the sheet as text,
since a cell object for each takes several times as long.
"""

import io
import logging
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from html import escape
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.datavalidation import DataValidation

log = logging.getLogger(__name__)

# A sheet's columns are sized for its first rows, up to so many characters.
MEASURED_ROWS, WIDEST = 10_000, 90
CELL_CHARACTERS = 32_767
PROGRESS_ROWS = 100_000
SHEET, END_OF_ROWS = "xl/worksheets/sheet1.xml", "</sheetData>"
# XML cannot hold these at all.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_workbook(
    file: Path, lines: Iterator[Iterable[Any]], people: int, choices: Sequence[str] = ()
) -> None:
    """`lines` start with the header. The last column offers any `choices` in a drop-down."""
    header, *first = map(list, islice(lines, MEASURED_ROWS))
    looks = [_column_look(name, [line[j] for line in first]) for j, name in enumerate(header)]
    if choices:
        looks[-1] = _column_look(header[-1], [f"{choice}   " for choice in choices])
    blank, columns = _blank_workbook(header, looks, people, choices)
    with ZipFile(blank) as parts, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as book:
        for name in parts.namelist():
            if name != SHEET:
                book.writestr(name, parts.read(name))
        above, below = parts.read(SHEET).decode().split(END_OF_ROWS)
        rows = file.with_suffix(".xml")
        with rows.open("w", encoding="utf-8", newline="") as sheet:
            sheet.write(above)
            for number, line in enumerate(chain(first, lines), start=2):
                cells = [
                    f'<c r="{letter}{number}" s="{style}"{_content(cell)}</c>'
                    for (letter, style), cell in zip(columns, line, strict=True)
                    if cell is not None
                ]
                sheet.write(f'<row r="{number}">{"".join(cells)}</row>')
                if number % PROGRESS_ROWS == 1:
                    log.info("Wrote %s of %s rows", f"{number - 1:,}", f"{people:,}")
            sheet.write(END_OF_ROWS + below)
        # From a file, whose size tells whether it needs Zip64, which not every program reads.
        book.write(rows, SHEET)
        rows.unlink()


def _blank_workbook(
    header: list[str], looks: list[tuple[int, str]], people: int, choices: Sequence[str]
) -> tuple[io.BytesIO, list[tuple[str, int]]]:
    """Also return each column's letter, and the number of its cells' style."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet("contacts")
    columns, titles = [], []
    for place, (name, (width, number_format)) in enumerate(zip(header, looks, strict=True), 1):
        letter, cell = get_column_letter(place), WriteOnlyCell(sheet)
        sheet.column_dimensions[letter].width, cell.number_format = width, number_format
        columns.append((letter, cell.style_id))
        title = WriteOnlyCell(sheet, NOT_XML.sub("\ufffd", name))
        title.number_format, title.data_type = "@", "s"
        title.font = Font(name="Calibri", size=11, bold=True)
        title.fill = PatternFill("solid", "E6E9ED")
        titles.append(title)
    sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
    sheet.auto_filter.ref = f"A1:{columns[-1][0]}{people + 1}"
    if choices and people:
        offered, last = f'"{",".join(choices)}"', columns[-1][0]
        cells = f"{last}2:{last}{people + 1}"
        sheet.data_validations.append(
            DataValidation("list", offered, allow_blank=True, showErrorMessage=True, sqref=cells)
        )
    sheet.append(titles)
    book.save(blank := io.BytesIO())
    return blank, columns


@lru_cache(maxsize=4096, typed=True)
def _content(cell: Any) -> str:
    """A cell's type and value. Text is never a formula."""
    if isinstance(cell, bool):
        return f' t="b"><v>{cell:d}</v>'
    if isinstance(cell, int | float) and math.isfinite(cell):
        return f"><v>{cell!r}</v>"
    # Spreadsheets disagree on the numbers of earlier days.
    if isinstance(cell, date) and cell.year > 1900:
        return f"><v>{to_excel(cell)}</v>"  # type: ignore[no-untyped-call]
    text = escape(str(cell)[:CELL_CHARACTERS], quote=False)
    if not text.isprintable():
        text = NOT_XML.sub("\ufffd", text).replace("\r", "&#13;")
    return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'


def _column_look(name: str, cells: Sequence[Any]) -> tuple[int, str]:
    """A column's width and number format, from its first cells."""
    filled = [cell for cell in cells if cell is not None]
    widest, number_format = max(map(len, map(str, filled)), default=0), "@"
    first = next(iter(filled), "")
    if isinstance(first, float) and name == "risk" and 0 <= min(filled) <= max(filled) <= 1:
        # The lowest risk still shows two digits.
        places = min(max(-math.floor(math.log10(min(filled) or 1)) - 1, 1), 6)
        widest, number_format = places + 5, f"0.{'0' * places}%"
    elif isinstance(first, bool | float):
        widest, number_format = min(widest, 10), "General"
    elif isinstance(first, int):
        widest, number_format = max(widest * 4 // 3, 7), "#,##0"
    elif isinstance(first, date):
        number_format = "yyyy-mm-dd"
    # The header shares its cell with the filter's button.
    return min(max(widest + 2, len(name) + 5), WIDEST), number_format
