"""A study's latest backtest, for the terminal and the report."""

from dataclasses import dataclass
from itertools import groupby

from risklist.settings.study import Settings
from risklist.tasks.db import Record
from risklist.tasks.store.results_file import NoResultsError, latest, reading

SUMMED = ("people", "events", "listed", "found", "expected")
MOST_LINES = 36


@dataclass(frozen=True)
class Backtest:
    run: Record
    rows: list[Record]  # Of `backtests`.
    gains: list[Record]  # The rules', then random choice's.

    @property
    def others(self) -> list[str]:
        return [gain["ranking"] for gain in self.gains]

    @property
    def days(self) -> list[Record]:
        """The model's rows, each with what the other rankings found."""
        found = {(row["as_of"], row["ranking"]): row["found"] for row in self.rows}
        return [
            row | {"others": [found[row["as_of"], other] for other in self.others]}
            for row in sorted(self.rows, key=lambda row: row["as_of"])
            if row["ranking"] == "model"
        ]

    @property
    def lines(self) -> list[Record]:
        """The days or, if there are too many to read, the months."""
        if len(days := self.days) <= MOST_LINES:
            return days
        months = groupby(days, key=lambda day: day["as_of"].replace(day=1))
        return [_summed(list(rows)) | {"as_of": first, "is_month": True} for first, rows in months]

    @property
    def total(self) -> Record:
        return _summed(self.days)


def _summed(days: list[Record]) -> Record:
    others = [sum(found) for found in zip(*(day["others"] for day in days), strict=True)]
    return {name: sum(day[name] for day in days) for name in SUMMED} | {"others": others}


def read_backtest(study: Settings) -> Backtest | None:
    try:
        with reading(study) as con:
            runs = [run for run in latest(con, study, "runs") if run["flow"] == "backtest"]
            rows, gains = (latest(con, study, table) for table in ("backtests", "backtest_gains"))
    except NoResultsError:
        return None
    return (
        Backtest(runs[0], rows, sorted(gains, key=lambda gain: gain["position"])) if runs else None
    )
