"""Turns CSV, TSV and xlsx files into rows of text. Types are decided later, a column at a time."""

import csv
import re
from collections.abc import Collection
from pathlib import Path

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
from risklist.tasks.sources.files.layouts import ENCODING_FIX, UNREADABLE, Layout, open_text
from risklist.tasks.sources.files.workbooks import (
    read_sheets,
    require_calculated,
)
from risklist.tasks.sources.names import BLANKS, fold

# A wide table is given more memory, and its columns are slow to read from small row groups.
COLUMNS_A_SHARE, MOST_SHARES = 150, 4
MOST_REJECTS = 100_000
TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
STRAY_QUOTE = "has a quote that is out of place or never closed."
ESCAPE_FIX = (
    'If quotes inside cells follow a backslash, as Spark writes them, set read.escape = "\\\\".'
)
CUT_OFF = "ends in the middle of a line, as if it was cut off. Export or copy it again."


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
            open_text(file, options.encoding, "surrogateescape") as text,
            plain.open("w", encoding="utf-8", errors="surrogateescape", newline="") as copy,
        ):
            while lines := text.read(2**20) + text.readline(limits.LINE_BYTES):
                copy.write(lines)
                start = start or lines
                found |= _outer_blanks(lines, {*layout.blanks} - found, layout.delimiter or ",")
    except UNREADABLE as error:
        raise SettingsError(f"{file.name} cannot be read: {error}.") from None
    row_bytes = CELL_BYTES * len(raw_names) + len(start) // (start.count("\n") + 1)
    query = _filled_rows(f"(\n{sql.load('sources/csv')})", selected, found)
    try:
        write_parquet(
            con,
            query,
            to,
            row_bytes // min(len(raw_names) // COLUMNS_A_SHARE + 1, MOST_SHARES),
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
