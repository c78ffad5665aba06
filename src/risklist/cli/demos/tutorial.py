"""The gym of the tutorial: its raw tables, and each month of calls that follows a list."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from risklist.cli.demos.gym import gym
from risklist.errors import SettingsError

MEMBERS, BOREDOM = 3_000, 0.002
FILES = ("members.csv", "visits.parquet", "cancellations.csv")
# Fixed, so that everyone sees the figures that the tutorial shows. A month is init's horizon.
DAYS = [date(2024, 7, 1) + timedelta(31 * month) for month in range(4)]
STATUSES = {"took part": 0.5, "reached": 0.12, "not reached": 0.35, "refused": 0.03}
TRIED = 0.9


def write_tables(folder: Path) -> date:
    """Returns the day of the first list."""
    for name in FILES:
        if (folder / name).exists():
            raise SettingsError(f"{folder / name} exists. Name an empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    _save(folder, before=DAYS[0])
    return DAYS[0]


def play_month(folder: Path) -> tuple[Path, date]:
    """Returns the list whose statuses were filled in, and the day of the next list."""
    day = _day_reached(folder)
    if day == DAYS[-1]:
        raise SettingsError("All three months of the tutorial have been played.")
    if not (file := _list_file(folder, day)).exists():
        raise SettingsError(f"The team has no list to call. Export it as {file} first.")
    sheet, rng = pd.read_csv(file, dtype=str), np.random.default_rng(day.toordinal())
    said = rng.choice(list(STATUSES), len(sheet), p=list(STATUSES.values()))
    # The team calls from the top until the month is out.
    said[round(TRIED * len(sheet)) :] = "not tried"
    sheet.assign(status=said).to_csv(file, index=False)
    _save(folder, before=(following := DAYS[DAYS.index(day) + 1]))
    return file, following


def _list_file(folder: Path, day: date) -> Path:
    return folder / f"list-{day}.csv"


def _day_reached(folder: Path) -> date:
    """Only the tutorial's own tables are ever written over, so these must be just those."""
    if all((folder / name).exists() for name in FILES):
        visits = pd.read_parquet(folder / "visits.parquet")
        if list(visits) == ["member_id", "arrived_at", "activity", "minutes"]:
            day: date = visits["arrived_at"].max().date() + timedelta(1)
            if day in DAYS:
                return day
    raise SettingsError(
        f"{folder.absolute()} does not hold the tutorial's tables. Name the folder that "
        "`risklist demo --tables` wrote."
    )


def _save(folder: Path, *, before: date) -> None:
    """The same calls give the same past, so each month only adds rows."""
    sheets = {day: pd.read_csv(_list_file(folder, day)) for day in DAYS if day < before}
    won_back = {
        day: sheet["entity_id"][sheet["status"] == "took part"] for day, sheet in sheets.items()
    }
    tables = gym(count=MEMBERS, until=DAYS[-1], boredom=BOREDOM, won_back=won_back)
    for name, time in zip(FILES, ("joined_on", "arrived_at", "cancelled_on"), strict=True):
        table = tables[(file := folder / name).stem]
        write = pd.DataFrame.to_csv if file.suffix == ".csv" else pd.DataFrame.to_parquet
        write(table[pd.to_datetime(table[time]) < pd.Timestamp(before)], file, index=False)
