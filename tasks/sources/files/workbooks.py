"""Reads a sheet of an xlsx workbook as text, with a code's zeros in front as Excel shows them."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from risklist.errors import SettingsError, suggest
from risklist.settings.study import ReadOptions

Cells = list[list[str]]

# Strict Open XML differs in its namespaces, and openpyxl knows only the usual ones.
STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
USUAL = rb"http://schemas.openxmlformats.org/\1/2006/"
FORMULA = re.compile(rb"<(\w+:)?f[ >]")
# How a workbook writes the characters that XML cannot hold, such as _x000D_.
ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")


def is_workbook(file: Path) -> bool:
    return file.suffix.lower() in (".xlsx", ".xlsm")


def read_sheets(
    file: Path, options: ReadOptions, sheet: str | None, count: int | None = None
) -> dict[str, Cells]:
    """The first `count` rows of the named sheet, or of every sheet."""
    with _opened(file, data_only=True) as book:
        names = [page.title for page in book.worksheets]
        sheets = {
            name: _cells(book[name], options.decimal_mark or ".", count)
            for name in names
            if sheet in (None, name)
        }
    if sheet and not sheets:
        hint = suggest(sheet, names)
        raise SettingsError(f"{file.name} has no sheet {sheet!r} (read.sheet). {hint}")
    return sheets


def require_calculated(file: Path, sheet: str, first_row: int) -> None:
    """A program that writes a formula does not work it out. It stores nothing for it, or a zero."""
    with ZipFile(file) as parts:
        names = parts.namelist()
        if not any(FORMULA.search(parts.read(name)) for name in names if "worksheets/" in name):
            return
        books = (parts.read(name) for name in names if name.endswith("workbook.xml"))
        unset = (None, 0) if any(b'fullCalcOnLoad="1"' in book for book in books) else (None,)
    with _opened(file, data_only=False) as typed, _opened(file, data_only=True) as stored:
        pages = typed[sheet], stored[sheet]
        for page in pages:
            page.reset_dimensions()
        formulas = [
            (cell.coordinate, result.value if result.data_type == "n" else "")
            for cells, results in islice(
                zip(*(p.rows for p in pages), strict=True), first_row, None
            )
            for cell, result in zip(cells, results, strict=True)
            if cell.data_type == "f"
        ]
    # A zero among other results is a result.
    is_unworked = all(result in unset for _, result in formulas)
    if lacking := [place for place, result in formulas if result is None or is_unworked]:
        raise SettingsError(
            f"{file.name} has no stored value for {len(lacking):,} of its formulas, such as the "
            f"one in {lacking[0]}. Open it in a spreadsheet, let it calculate, and save it."
        )


@contextmanager
def _opened(file: Path, *, data_only: bool) -> Iterator[Any]:
    from openpyxl import load_workbook

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(_as_usual(file), read_only=True, data_only=data_only)) as book,
        ):
            yield book
    except Exception as error:
        raise SettingsError(f"{file.name} cannot be read as an xlsx workbook: {error}.") from None


def _as_usual(file: Path) -> Path | BytesIO:
    with ZipFile(file) as parts:
        names = parts.namelist()
        if not any(STRICT.search(parts.read(name)) for name in names if name.endswith(".rels")):
            return file
        with ZipFile(usual := BytesIO(), "w") as copy:
            for name in names:
                copy.writestr(name, STRICT.sub(USUAL, parts.read(name)))
    return usual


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
    if isinstance(value, str) and "_x00" in value:
        value = ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
        # As in a text file, a line ends in one way.
        value = re.sub(r"\r\n?", "\n", value)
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
