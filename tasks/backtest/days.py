"""Which days a backtest lists on, and on which of them it trains."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from statistics import fmean, median

from risklist.errors import CheckError, SettingsError
from risklist.tasks.checks.enforcing import enforce
from risklist.tasks.checks.settling_checks import settling_checks
from risklist.tasks.past.event import Event
from risklist.tasks.past.past import Past
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.lists import UsedList
from risklist.tasks.store.records import CheckResult

DEFAULT_DAYS = 12
NAMED_DAYS = 5
# Lists that are less than a week apart are taken a month at a time.
DEFAULT_MONTHS, MONTH_DAYS = 3, 30


@step
def find_days(run: Run, past: Past) -> tuple[date, ...]:
    labelled = past.labelled_days()
    for text in labelled.warnings:
        run.warn(text)
    enforce(run, "days", settling_checks(run.study, labelled.shortfall, has_flag=False))
    return labelled.days


def choose_days(labelled: Sequence[date], *, first: date | None, last: date | None) -> list[date]:
    """Without `first`, the latest few."""
    if first and last and first > last:
        raise SettingsError(f"--from {first} is after --to {last}.")
    days = [day for day in labelled if (first or date.min) <= day <= (last or date.max)]
    if not labelled:
        raise SettingsError("No day's horizon has passed yet, so there is nothing to replay.")
    if not days:
        raise SettingsError(
            f"There is no day to replay between --from and --to. The days whose outcomes are known "
            f"run from {labelled[0]} to {labelled[-1]}."
        )
    return days if first else days[-max(DEFAULT_DAYS, DEFAULT_MONTHS * lists_a_model(days)) :]


def lists_a_model(days: Sequence[date]) -> int:
    """By default a model serves for one list or, if lists are daily, for about a month of them."""
    gaps = [(later - earlier).days for earlier, later in pairwise(days)]
    if not gaps or median(gaps) >= 7:
        return 1
    return max(round(MONTH_DAYS / fmean(min(gap, 7) for gap in gaps)), 1)


def untrained_days(failures: Mapping[date, str], *, first_listed: date | None) -> Iterator[str]:
    """Warnings of the days on which training failed. If all did, it is an error."""
    if first_listed is None:
        raise CheckError(f"As of {max(failures)}: {failures[max(failures)]}")
    if early := [day for day in failures if day < first_listed]:
        yield (
            f"The days up to {early[-1]} are left out, as no model could be trained. "
            f"{failures[early[-1]]}"
        )
    if late := [day for day in failures if day > first_listed]:
        named = ", ".join(map(str, late[:NAMED_DAYS])) + " and later" * (len(late) > NAMED_DAYS)
        yield (
            f"No model could be trained as of {named}, so the one before it "
            f"served. {failures[late[-1]]}"
        )


@dataclass(frozen=True)
class QuietRun(Run):
    """For the earlier days of a backtest, whose warnings would repeat those of its last."""

    def warn(self, text: str) -> None:
        pass

    def record_checks(self, checks: Iterable[CheckResult]) -> None:
        pass


@contextmanager
def without_details() -> Iterator[None]:
    """Hides the steps of each day's training, so that progress is one line a day."""
    loggers = [
        logging.getLogger(f"risklist.tasks.{stage}") for stage in ("sources", "past", "train")
    ]
    for logger in loggers:
        if not logger.isEnabledFor(logging.DEBUG):
            logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        for logger in loggers:
            logger.setLevel(logging.NOTSET)


def lists_within(used: Sequence[UsedList], days: Sequence[date], event: Event) -> str:
    """A warning if the study's own contacts may have changed the events that are counted."""
    near = [
        one
        for one in used
        if any(event.last_known(day) < one.listed_on < event.known_on(day) for day in days)
    ]
    if not near:
        return ""
    return (
        f"{len(near):,} of this study's lists were used on the days that are replayed, the first "
        f"on {min(one.listed_on for one in near)}. Events are counted as they were, after contact."
    )
