"""Reads a sheet of an xlsx workbook as text, with a code's zeros in front as Excel shows them."""

import re
import warnings
from contextlib import closing
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from risklist.errors import SettingsError, suggest
from risklist.settings.study import ReadOptions

Cells = list[list[str]]


def is_workbook(file: Path) -> bool:
    return file.suffix.lower() in (".xlsx", ".xlsm")


def read_sheets(
    file: Path, options: ReadOptions, sheet: str | None, count: int | None = None
) -> dict[str, Cells]:
    """The first `count` rows of the named sheet, or of every sheet."""
    from openpyxl import load_workbook

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            names = [page.title for page in book.worksheets]
            sheets = {
                name: _cells(book[name], options.decimal_mark or ".", count)
                for name in names
                if sheet in (None, name)
            }
    except Exception as error:
        raise SettingsError(f"{file.name} cannot be read as an xlsx workbook: {error}.") from None
    if sheet and not sheets:
        hint = suggest(sheet, names)
        raise SettingsError(f"{file.name} has no sheet {sheet!r} (read.sheet). {hint}")
    return sheets


def _cells(sheet: Any, decimal: str, count: int | None) -> Cells:
    # Many programs state a sheet's size wrongly.
    sheet.reset_dimensions()
    rows = [[_text(cell, decimal) for cell in row] for row in islice(sheet.rows, count)]
    if count:  # Headings are trimmed here, and the cells below them as a text file's are.
        rows = [[cell.strip() for cell in row] for row in rows]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def _text(cell: Any, decimal: str) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if cell.data_type != "n":
        return str(value)
    if value != int(value):
        return repr(value).replace(".", decimal)
    if value < 0 or not (shown := _code_format(cell.number_format)):
        return str(int(value))
    prefix, digits = shown
    padded = str(int(value)).zfill(digits.count("0"))
    # As in Excel, digits that the format has no place for go in front.
    extra = len(padded) - digits.count("0")
    return prefix + padded[:extra] + digits.replace("0", "{}").format(*padded[extra:])


@cache
def _code_format(number_format: str) -> tuple[str, str] | None:
    """The prefix and the digits of a format that shows a number as a code: 0000123 or C-00-45."""
    positive = re.sub(r"\\|_.|;.*", "", number_format)
    found = re.fullmatch(r'(?:"([A-Za-z]+-?)")?(0[0-]*0)', positive)
    return (found[1] or "", found[2]) if found else None
