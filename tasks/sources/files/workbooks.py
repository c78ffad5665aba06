"""Reads a sheet of an xlsx workbook as text."""

import warnings
from pathlib import Path

from risklist.errors import SettingsError, suggest
from risklist.settings.study import ReadOptions

Cells = list[list[str]]


def is_workbook(file: Path) -> bool:
    return file.suffix.lower() in (".xlsx", ".xlsm")


def read_sheets(
    file: Path, options: ReadOptions, sheet: str | None, count: int | None = None
) -> dict[str, Cells]:
    """The first `count` rows of the named sheet, or of every sheet."""
    import pandas as pd

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            pd.ExcelFile(file, engine="openpyxl") as book,
        ):
            names = [str(name) for name in book.sheet_names]
            frames = {
                name: book.parse(name, header=None, dtype=object, na_filter=False, nrows=count)
                for name in names
                if sheet in (None, name)
            }
    except Exception as error:
        raise SettingsError(f"{file.name} cannot be read as an xlsx workbook: {error}.") from None
    if sheet and not frames:
        hint = suggest(sheet, names)
        raise SettingsError(f"{file.name} has no sheet {sheet!r} (read.sheet). {hint}")

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return "" if cell != cell else repr(cell).replace(".", options.decimal_mark or ".")
        return str(cell).strip()

    return {
        name: [[text(cell) for cell in row] for row in frame.to_numpy()]
        for name, frame in frames.items()
    }
