"""Finds the delimiter, sheet and header of a CSV, TSV or xlsx file from its first rows."""

import csv
import gzip
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from risklist import limits
from risklist.errors import SettingsError
from risklist.settings.study import ReadOptions
from risklist.tasks.sources.files.workbooks import (
    Cells,
    is_workbook,
    read_sheets,
)
from risklist.tasks.sources.names import BLANKS, fold

DELIMITERS = ",;\t|"
HEAD_ROWS = 60
UNREADABLE = (EOFError, UnicodeError, gzip.BadGzipFile, zlib.error)
ENCODING_FIX = 'Set read.encoding: Excel saves CSV as "cp1252", and Unicode text as "utf-16".'


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header_row: int
    delimiter: str | None
    sheet: str | None
    above: tuple[str, ...] = ()  # The filled cells above the header.
    blanks: str = BLANKS  # What is trimmed from each cell below it.


def find_layout(file: Path, options: ReadOptions, wanted: Collection[str]) -> Layout:
    """Find the header, below any title. `wanted` are columns that it is expected to name."""
    skip, folded = options.skip or 0, {fold(name) for name in wanted}
    heads: dict[str | None, Cells]
    sheet = None
    if is_workbook(file):
        sheets = read_sheets(file, options, options.sheet, skip + HEAD_ROWS)
        sheet = _choose_sheet(file, sheets, folded)
        heads = {None: sheets[sheet]}
    else:
        heads = _csv_heads(file, options, skip + HEAD_ROWS)
    if not any(any(row) for head in heads.values() for row in head[skip:]):
        raise SettingsError(f"{file.name} is empty{' below read.skip' if skip else ''}.")

    def fit(delimiter: str | None) -> tuple[bool, bool, float, int]:
        head = heads[delimiter]
        header, *body = head[_header_row(head, folded, options.skip) :]
        widths = [len(row) == len(header) for row in body if any(row)]
        even = sum(widths) / len(widths) if widths else 1
        return not folded.isdisjoint(map(fold, header)), len(header) > 1, even, len(header)

    delimiter = max(heads, key=fit)
    row = _header_row(heads[delimiter], folded, options.skip)
    names = [name or f"column{place + 1}" for place, name in enumerate(heads[delimiter][row])]
    if len(names) > limits.COLUMNS:
        raise SettingsError(
            f"{file.name} has {len(names):,} columns; the limit is {limits.COLUMNS:,}."
        )
    if garbled := [name for name in names if "\ufffd" in name]:
        raise SettingsError(
            f"{file.name} has the heading {garbled[0][:20]!r}, which is not valid text. "
            + ENCODING_FIX
        )
    above = tuple(cell for cells in heads[delimiter][:row] for cell in cells if cell)
    return Layout(names, row, delimiter, sheet, above)


def _choose_sheet(file: Path, sheets: dict[str, Cells], wanted: set[str]) -> str:
    """The only sheet with cells, or the only one that names every wanted column, or several."""
    filled = [name for name, head in sheets.items() if any(map(any, head))] or [*sheets][:1]
    named = [name for name in filled if any(wanted <= set(map(fold, row)) for row in sheets[name])]
    found = {name: wanted & {fold(cell) for row in sheets[name] for cell in row} for name in filled}
    # Some wanted columns are alternatives, as entity_id is to the study's own id.
    if not named and len(some := [name for name in filled if found[name]]) == 1:
        named = some if len(found[some[0]]) > 1 else []
    if len(named or filled) > 1:
        raise SettingsError(f"{file.name} has the sheets {', '.join(filled)}. Set read.sheet.")
    return (named or filled)[0]


def _header_row(head: Cells, wanted: set[str], skip: int | None) -> int:
    filled = [sum(map(bool, row)) for row in head]
    if skip is not None:
        return next((i for i in range(skip, len(head)) if filled[i]), 0)
    wide = [i for i, count in enumerate(filled) if count > max(filled) / 2] or [0]
    named = [i for i, row in enumerate(head) if not wanted.isdisjoint(map(fold, row))]
    return next(iter([i for i in named if i in wide] or named or wide))


def open_text(file: Path, encoding: str | None, errors: str) -> IO[str]:
    opener: Any = gzip.open if file.suffix.lower() == ".gz" else open
    encoding = "utf-8-sig" if encoding in (None, "utf-8") else encoding
    text: IO[str] = opener(file, "rt", encoding=encoding, errors=errors)
    return text


def _csv_heads(file: Path, options: ReadOptions, count: int) -> dict[str | None, Cells]:
    try:
        # Bad bytes pass here, so that the full read can name their column.
        with open_text(file, options.encoding, "replace") as text:
            lines = list(islice(text, count))
    except (OSError, *UNREADABLE) as error:
        raise SettingsError(f"{file.name} cannot be read: {error}.") from None
    # UTF-16 has zeros too, but never so many together.
    if "\0" * 4 in "".join(lines)[:1000].rstrip("\0"):
        raise SettingsError(
            f"{file.name} is not a text file, and its format is not read. Use CSV, TSV, Parquet or "
            "xlsx, with a name that ends in .csv, .tsv, .parquet or .xlsx."
        )
    heads: dict[str | None, Cells] = {}
    # The full read holds a line to the limit, wherever it is.
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    for delimiter in options.delimiter or DELIMITERS:
        try:
            parsed = csv.reader(
                lines,
                delimiter=delimiter,
                escapechar=None if options.escape == '"' else options.escape,
                skipinitialspace=delimiter != " ",
            )
            heads[delimiter] = [[cell.strip(BLANKS) for cell in row] for row in parsed]
        except csv.Error as error:
            raise SettingsError(f"{file.name} cannot be read as CSV: {error}.") from None
    return heads
