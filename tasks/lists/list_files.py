"""Writes a contact list as CSV, xlsx or Parquet."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from risklist import limits
from risklist.errors import SettingsError
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, write_parquet

FORMATS = (".csv", ".xlsx", ".parquet")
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
        study.timeline.entities if study.timeline else None,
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


def write_list(
    con: Connection, query: str, file: Path, people: int, choices: Sequence[str] = ()
) -> None:
    """A workbook offers the `choices` in its last column."""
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
        from risklist.tasks.lists.list_sheets import write_workbook

        write_workbook(file, _lines(con, query), people, choices)


def _lines(con: Connection, query: str) -> Iterator[Iterable[Any]]:
    result = con.execute(query)
    yield [column[0] for column in result.description]
    while chunk := result.fetchmany(10_000):
        yield from chunk


def defused(line: Iterable[Any]) -> list[Any]:
    """An apostrophe in front keeps a spreadsheet from running a CSV cell as a formula."""
    return [FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in line]
