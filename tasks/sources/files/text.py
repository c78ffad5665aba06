"""Turns CSV, TSV and xlsx files into rows of text. Types are decided later, a column at a time."""

import csv
import gzip
import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from risklist import limits, sql
from risklist.errors import SettingsError
from risklist.settings.study import ReadOptions
from risklist.tasks.db import (
    CELL_BYTES,
    Connection,
    MalformedInput,
    exactly,
    fetch_all,
    fetch_value,
    write_parquet,
)
from risklist.tasks.sources.files.workbooks import (
    Cells,
    is_workbook,
    read_sheets,
    require_calculated,
)
from risklist.tasks.sources.names import BLANKS, fold

DELIMITERS = ",;\t|"
HEAD_ROWS = 60
MOST_REJECTS = 100_000
TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
UNREADABLE = (EOFError, UnicodeError, gzip.BadGzipFile, zlib.error)
ENCODING_FIX = 'Set read.encoding: Excel saves CSV as "cp1252", and Unicode text as "utf-16".'
STRAY_QUOTE = "has a quote that is out of place or never closed."
ESCAPE_FIX = (
    'If quotes inside cells follow a backslash, as Spark writes them, set read.escape = "\\\\".'
)
CUT_OFF = "ends in the middle of a line, as if it was cut off. Export or copy it again."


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
    """The only sheet with cells, or the only one that names every wanted column."""
    filled = [name for name, head in sheets.items() if any(map(any, head))] or [*sheets][:1]
    named = [name for name in filled if any(wanted <= set(map(fold, row)) for row in sheets[name])]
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


def _open_text(file: Path, encoding: str | None, errors: str) -> IO[str]:
    opener: Any = gzip.open if file.suffix.lower() == ".gz" else open
    encoding = "utf-8-sig" if encoding in (None, "utf-8") else encoding
    text: IO[str] = opener(file, "rt", encoding=encoding, errors=errors)
    return text


def _csv_heads(file: Path, options: ReadOptions, count: int) -> dict[str | None, Cells]:
    try:
        # Bad bytes pass here, so that the full read can name their column.
        with _open_text(file, options.encoding, "replace") as text:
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


def copy_cells(
    con: Connection, file: Path, layout: Layout, options: ReadOptions, names: list[str], to: Path
) -> None:
    """Write the rows below the header to Parquet, as c0, c1, … in the order of `names`."""
    raw_names = [f"raw{place}" for place in range(len(layout.names))]
    places = {fold(name): column for name, column in zip(layout.names, raw_names, strict=True)}
    selected = ", ".join(f"{places[fold(name)]} as c{place}" for place, name in enumerate(names))
    if layout.sheet is None:
        _copy_lines(con, file, layout, options, raw_names, selected, to)
    else:
        import pyarrow as pa

        require_calculated(file, layout.sheet, layout.header_row)
        cells = read_sheets(file, options, layout.sheet)[layout.sheet][layout.header_row + 1 :]
        if any("".join(row[len(raw_names) :]).strip(BLANKS) for row in cells):
            raise SettingsError(f"{file.name} has cells to the right of its header. Remove them.")
        columns = {
            name: pa.array([row[i] or None for row in cells], "string")
            for i, name in enumerate(raw_names)
        }
        con.register("sheet_cells", pa.table(columns))
        query = _filled_rows("sheet_cells", selected, layout.blanks)
        write_parquet(con, query, to, CELL_BYTES * len(raw_names), blanks=layout.blanks)
    # Scored as a person, a row of sums would head the list.
    last = fetch_value(con, sql.load("sources/last_row"), file=exactly(to))
    if last and TOTAL.fullmatch(last):
        raise SettingsError(f"{file.name} ends with a row of totals, {last!r}. Remove it.")


def _copy_lines(
    con: Connection,
    file: Path,
    layout: Layout,
    options: ReadOptions,
    raw_names: list[str],
    selected: str,
    to: Path,
) -> None:
    # Through Python's text layer, which knows every encoding and every line ending.
    plain, start, found = to.with_suffix(".csv"), "", set[str]()
    try:
        with (
            _open_text(file, options.encoding, "surrogateescape") as text,
            plain.open("w", encoding="utf-8", errors="surrogateescape", newline="") as copy,
        ):
            while lines := text.read(2**20) + text.readline(limits.LINE_BYTES):
                copy.write(lines)
                start = start or lines
                found |= _outer_blanks(lines, {*layout.blanks} - found, layout.delimiter or ",")
    except UNREADABLE as error:
        raise SettingsError(f"{file.name} cannot be read: {error}.") from None
    query = _filled_rows(f"(\n{sql.load('sources/csv')})", selected, found)
    try:
        write_parquet(
            con,
            query,
            to,
            CELL_BYTES * len(raw_names) + len(start) // (start.count("\n") + 1),
            blanks=layout.blanks,
            file=exactly(plain),
            skip=layout.header_row + 1,
            delimiter=layout.delimiter,
            escape=options.escape or '"',
            longest_line=limits.LINE_BYTES,
            types=dict.fromkeys(raw_names, "varchar"),
            rejects_limit=MOST_REJECTS,
        )
    except MalformedInput:
        is_cut = _unended_line(plain).count('"') % 2
        fault = CUT_OFF if is_cut else _stray_quote(start, options)
        raise SettingsError(f"{file.name} {fault}") from None
    _refuse_rejects(con, file, layout, options, _unended_line(plain))
    plain.unlink()


def _outer_blanks(lines: str, blanks: set[str], delimiter: str) -> set[str]:
    """Those that may begin or end a cell in some whole lines. Most files have none."""
    found = {blank for blank in blanks if blank in lines}
    if '"' not in lines:
        found -= {"\n", delimiter}
    edge = f'["\n{re.escape(delimiter)}]'
    if " " in found and not re.search(rf" (?:{edge}|$|(?<={edge} )|(?<=^ ))", lines):
        found.remove(" ")
    return found


def _filled_rows(cells: str, selected: str, blanks: Collection[str]) -> str:
    tests = (
        f"{end}(columns(*), {sql.literal(blank)})"
        for blank in sorted(blanks)
        for end in ("prefix", "suffix")
    )
    is_untidy = " or ".join(tests) or "false"
    return sql.load("sources/filled_rows", cells=cells, selected=selected, is_untidy=is_untidy)


def _unended_line(plain: Path) -> str:
    """Whatever follows the last line break."""
    with plain.open("rb") as copy:
        copy.seek(max(plain.stat().st_size - limits.LINE_BYTES, 0))
        return copy.read().rpartition(b"\n")[2].decode(errors="replace")


def _stray_quote(text: str, options: ReadOptions) -> str:
    is_escaped = '\\"' in text and not options.escape
    return f"{STRAY_QUOTE} {ESCAPE_FIX if is_escaped else 'Inside a quoted cell, write it twice.'}"


def _refuse_rejects(
    con: Connection, file: Path, layout: Layout, options: ReadOptions, unended: str
) -> None:
    rejects = fetch_all(con, sql.load("sources/csv_rejects"))
    delimiter = layout.delimiter or ","
    for reject in rejects:
        line = reject["csv_line"].strip("\n")
        if not line.strip(BLANKS + delimiter):
            continue
        where = f"{file.name}, line {reject['line']:,}"
        if "LINE SIZE" in reject["error_type"]:
            raise SettingsError(
                f"{where} is longer than the limit of {limits.LINE_BYTES:,} bytes a row. Shorten "
                "its longest cell, or use Parquet."
            )
        if '\\"' in line and reject["error_type"] != "INVALID ENCODING" and not options.escape:
            raise SettingsError(f"{where} {_stray_quote(line, options)}")
        is_short = reject["error_type"] in ("MISSING COLUMNS", "UNQUOTED VALUE")
        if (
            is_short
            and unended
            and reject["line"] == rejects[-1]["line"]
            and line.endswith(unended)
        ):
            raise SettingsError(f"{file.name} {CUT_OFF} Or remove line {reject['line']:,}.")
        cells = next(csv.reader([line[:100_000].replace("\n", " ")], delimiter=delimiter))
        if reject["error_type"] == "INVALID ENCODING":
            place = min(reject["column_idx"], len(cells), len(layout.names)) - 1
            raise SettingsError(
                f"{where}: {layout.names[place]} has {cells[place][:40]!r}, which is not valid "
                f"text. {ENCODING_FIX}"
            )
        if "COLUMNS" in reject["error_type"]:
            raise SettingsError(
                f"{where} does not have the header's {len(layout.names)} cells, but {len(cells)}. "
                "Fix or remove the line, or set read.delimiter or read.skip."
            )
        raise SettingsError(f"{where} {_stray_quote(line, options)}")
    if len(rejects) >= MOST_REJECTS:
        raise SettingsError(f"{file.name} has over {MOST_REJECTS:,} lines of blanks. Remove them.")
