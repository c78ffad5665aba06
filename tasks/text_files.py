"""Turns CSV, TSV and xlsx files into rows of text. Types are decided later, a column at a time."""

import csv
import gzip
import shutil
import unicodedata
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from risklist import limits, sql
from risklist.errors import SettingsError, suggest
from risklist.study import ReadOptions
from risklist.tasks.warehouse import Connection, QueryError, exactly, rows, write_parquet

DELIMITERS = ",;\t|"
HEAD_ROWS = 60
BLANKS = " \t\r\n\u00a0\u200b\ufeff"
MOST_REJECTS = 100_000
Cells = list[list[str]]


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header_row: int
    delimiter: str | None


def fold(name: str) -> str:
    """Names match whatever their letter case, outer spaces and way of writing accents."""
    return unicodedata.normalize("NFC", name).strip(BLANKS).casefold()


def is_workbook(file: Path) -> bool:
    return file.suffix.lower() in (".xlsx", ".xlsm")


def find_layout(file: Path, options: ReadOptions, wanted: Collection[str]) -> Layout:
    """Find the header, below any title. `wanted` are columns that it is expected to name."""
    skip, folded = options.skip or 0, {fold(name) for name in wanted}
    heads: dict[str | None, Cells]
    if is_workbook(file):
        heads = {None: _sheet(file, options, skip + HEAD_ROWS)}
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
    return Layout(names, row, delimiter)


def _header_row(head: Cells, wanted: set[str], skip: int | None) -> int:
    filled = [sum(map(bool, row)) for row in head]
    if skip is not None:
        return next((i for i in range(skip, len(head)) if filled[i]), 0)
    wide = [i for i, count in enumerate(filled) if count > max(filled) / 2] or [0]
    named = [i for i, row in enumerate(head) if not wanted.isdisjoint(map(fold, row))]
    return next(iter([i for i in named if i in wide] or named or wide))


def _open_text(file: Path, encoding: str | None, errors: str) -> IO[str]:
    opener: Any = gzip.open if file.suffix.lower() == ".gz" else open
    text: IO[str] = opener(file, "rt", encoding=encoding or "utf-8-sig", errors=errors)
    return text


def _csv_heads(file: Path, options: ReadOptions, count: int) -> dict[str | None, Cells]:
    try:
        # Bad bytes pass here, so that the full read can name their column.
        with _open_text(file, options.encoding, "replace") as text:
            lines = list(islice(text, count))
    except (OSError, EOFError, UnicodeError) as error:
        raise SettingsError(f"{file.name} cannot be read: {error}.") from None
    if any("\0" in line for line in lines):
        raise SettingsError(
            f"{file.name} is not {options.encoding or 'UTF-8'} text. If it was saved as Unicode "
            'text, set read.encoding = "utf-16".'
        )
    heads: dict[str | None, Cells] = {}
    for delimiter in options.delimiter or DELIMITERS:
        try:
            parsed = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
            heads[delimiter] = [[cell.strip(BLANKS) for cell in row] for row in parsed]
        except csv.Error as error:
            raise SettingsError(f"{file.name} cannot be read as CSV: {error}.") from None
    return heads


def _sheet(file: Path, options: ReadOptions, count: int | None = None) -> Cells:
    import pandas as pd

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            pd.ExcelFile(file, engine="openpyxl") as book,
        ):
            sheets = [str(name) for name in book.sheet_names]
            if options.sheet and options.sheet not in sheets:
                hint = suggest(options.sheet, sheets)
                raise SettingsError(
                    f"{file.name} has no sheet {options.sheet!r} (read.sheet). {hint}"
                )
            filled = [
                name for name in sheets if len(book.parse(name, header=None, nrows=HEAD_ROWS))
            ]
            if not options.sheet and len(filled) > 1:
                raise SettingsError(
                    f"{file.name} has the sheets {', '.join(filled)}. Set read.sheet."
                )
            chosen = options.sheet or (filled or sheets)[0]
            frame = book.parse(chosen, header=None, dtype=object, na_filter=False, nrows=count)
    except SettingsError:
        raise
    except Exception as error:
        raise SettingsError(f"{file.name} cannot be read as an xlsx workbook: {error}.") from None

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return "" if cell != cell else repr(cell).replace(".", options.decimal or ".")
        return str(cell).strip(BLANKS)

    return [[text(cell) for cell in row] for row in frame.to_numpy()]


def copy_cells(
    con: Connection, file: Path, layout: Layout, options: ReadOptions, names: list[str], to: Path
) -> None:
    """Write the rows below the header to Parquet, as c0, c1, … in the order of `names`."""
    own = [f"raw{place}" for place in range(len(layout.names))]
    places = {fold(name): column for name, column in zip(layout.names, own, strict=True)}
    selected = ", ".join(f"{places[fold(name)]} as c{place}" for place, name in enumerate(names))
    slots = {"selected": selected, "every_column": ", ".join(own)}
    if is_workbook(file):
        import pyarrow as pa

        cells = _sheet(file, options)[layout.header_row + 1 :]
        if any(any(row[len(own) :]) for row in cells):
            raise SettingsError(f"{file.name} has cells to the right of its header. Remove them.")
        columns = {
            name: pa.array([row[i] for row in cells], "string") for i, name in enumerate(own)
        }
        con.register("sheet_cells", pa.table(columns))
        query = sql.load("sources/filled_rows", cells="sheet_cells", **slots)
        write_parquet(con, query, to, blanks=BLANKS)
        return
    # Through Python's text layer, which knows every encoding and every line ending.
    plain = to.with_suffix(".csv")
    try:
        with (
            _open_text(file, options.encoding, "surrogateescape") as text,
            plain.open("w", encoding="utf-8", errors="surrogateescape", newline="") as copy,
        ):
            shutil.copyfileobj(text, copy, 2**20)
    except (EOFError, UnicodeError, gzip.BadGzipFile) as error:
        raise SettingsError(f"{file.name} cannot be read: {error}.") from None
    query = sql.load("sources/filled_rows", cells=f"(\n{sql.load('sources/csv')})", **slots)
    try:
        write_parquet(
            con,
            query,
            to,
            blanks=BLANKS,
            file=exactly(plain),
            skip=layout.header_row + 1,
            delimiter=layout.delimiter,
            types=dict.fromkeys(own, "varchar"),
            rejects_limit=MOST_REJECTS,
        )
    except QueryError as error:
        if "CSV" not in str(error):
            raise
        raise SettingsError(
            f"{file.name} has a quote that is out of place or never closed."
        ) from None
    plain.unlink()
    _refuse_rejects(con, file, layout)


def _refuse_rejects(con: Connection, file: Path, layout: Layout) -> None:
    rejects = rows(con, sql.load("sources/csv_rejects"))
    delimiter = layout.delimiter or ","
    for reject in rejects:
        line = reject["csv_line"].strip("\n")
        if not line.strip(BLANKS + delimiter):
            continue
        where = f"{file.name}, line {reject['line']:,}"
        cells = next(csv.reader([line[:100_000].replace("\n", " ")], delimiter=delimiter))
        if reject["error_type"] == "INVALID ENCODING":
            place = min(reject["column_idx"], len(cells), len(layout.names)) - 1
            raise SettingsError(
                f"{where}: {layout.names[place]} has {cells[place][:40]!r}, which is not valid "
                'text. Set read.encoding to the file\'s; from Excel it is usually "cp1252".'
            )
        if "COLUMNS" in reject["error_type"]:
            raise SettingsError(
                f"{where} has {len(cells)} cells, but the header has {len(layout.names)}. Mend or "
                "remove the line, or set read.delimiter or read.skip."
            )
        raise SettingsError(f"{where} has a quote that is out of place or never closed.")
    if len(rejects) >= MOST_REJECTS:
        raise SettingsError(f"{file.name} has over {MOST_REJECTS:,} lines of blanks. Remove them.")
