"""A study's latest backtest, for the terminal and the report."""

from dataclasses import dataclass
from itertools import groupby

from risklist.settings.study import Settings
from risklist.tasks.db import Record
from risklist.tasks.past.event import Event
from risklist.tasks.store.results_file import NoResultsError, latest, reading
from risklist.tasks.store.summary import Summary
from risklist.wording import contests, nearest
from risklist.wording.backtest_sentences import (
    backtest_sentences,
    counted_again,
    side_of,
    two_tests_differ,
)

SUMMED = ("people", "events", "listed", "found", "expected")
MOST_LINES = 36


@dataclass(frozen=True)
class Backtest:
    run: Record
    rows: list[Record]  # Of `backtests`.
    gains: list[Record]  # The rules', then random choice's.
    event: Event | None = None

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
        """The months or, if they are too few to compare or have one list each, the days."""
        days = self.days
        if len(days) <= MOST_LINES and (self.months < 3 or self.months == len(days)):
            return days
        months = groupby(days, key=lambda day: day["as_of"].replace(day=1))
        return [_summed(list(rows)) | {"as_of": first, "is_month": True} for first, rows in months]

    @property
    def months(self) -> int:
        return len({row["as_of"].replace(day=1) for row in self.rows})

    def against_held_out(self, summary: Summary | None) -> list[str]:
        """A word on each rule on which the backtest and the held-out rows give other verdicts."""
        if not summary:
            return []
        names = {model["model_id"]: model["name"] for model in summary.models}
        own, top, said = summary.models[0]["name"], summary.headline_top, []
        for contest in contests(summary.tables["comparisons"], top, names):
            row = nearest(contest["rows"], top)
            side = side_of(row["lift_difference_low"], row["lift_difference_high"])
            sides = {(contest["model"], contest["other"]): side}
            sides[contest["other"], contest["model"]] = -side
            said += [
                two_tests_differ(gain, sides[own, gain["ranking"]], months=self.months)
                for gain in self.gains
                if (own, gain["ranking"]) in sides
            ]
        return list(filter(None, said))

    def sentences(self, summary: Summary | None) -> list[str]:
        *found, level = backtest_sentences(self.total, self.gains, self.lines)
        return [*filter(None, [self._again]), *found, *self.against_held_out(summary), level]

    @property
    def _again(self) -> str:
        days = sorted({row["as_of"] for row in self.rows})
        return counted_again(days, self.event.horizon_days if self.event else None)

    @property
    def total(self) -> Record:
        return _summed(self.days) | {"event": self.event, "overlaps": bool(self._again)}


def _summed(days: list[Record]) -> Record:
    others = [sum(found) for found in zip(*(day["others"] for day in days), strict=True)]
    totals = {name: sum(day[name] for day in days) for name in SUMMED}
    return totals | {"others": others, "lists": len(days)}


def read_backtest(study: Settings) -> Backtest | None:
    try:
        with reading(study) as con:
            runs = [run for run in latest(con, study, "runs") if run["flow"] == "backtest"]
            rows, gains = (latest(con, study, table) for table in ("backtests", "backtest_gains"))
    except NoResultsError:
        return None
    if not runs:
        return None
    gains.sort(key=lambda gain: gain["position"])
    return Backtest(runs[0], rows, gains, Event.of_run(runs[0]["settings"]))
