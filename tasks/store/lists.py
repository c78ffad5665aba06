"""The record of each list that was put to use, and the scoring runs behind them."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Self

from risklist import sql
from risklist.settings.study import Campaign, Settings
from risklist.tasks.db import Connection, Record, fetch_all
from risklist.tasks.past.event import Event
from risklist.tasks.store.results_file import lookup, reading


@dataclass(frozen=True, kw_only=True)
class ListRecord:
    """What a list was for. Its members are in `list_members`."""

    study: str
    list_id: str
    campaign: str
    event: Event
    listed_on: date
    planned_for: date
    plan_run_id: str
    scores_run_id: str
    id_column: str | None
    person_column: str | None = None
    contacts: int = 0
    controls: int = 0
    seed: int = 0
    arm_draw: int = 0
    allows_overlap: bool = False
    assumed_rate: float | None = None
    assumed_rate_drop: float | None = None


@dataclass(frozen=True, kw_only=True)
class UsedList(ListRecord):
    """A row of the view `lists`: the record, and what has become of it."""

    cancelled_at: datetime | None = None
    outcomes_run_id: str | None = None
    counted_from: date | None = None
    unknown_people: int | None = None
    is_counted: bool = False
    has_statuses: bool = False
    redraws_arms: bool = False  # Whether statuses change who may return, which they do in one arm.

    @classmethod
    def of(cls, row: Record) -> Self:
        own = {field.name: row[field.name] for field in fields(cls) if field.name != "event"}
        return cls(**own, event=event_of_row(row))

    @property
    def is_measured(self) -> bool:
        """For its own event, and from its own day."""
        return self.counted_from == self.listed_on

    @property
    def awaits_outcomes(self) -> bool:
        return not self.is_measured or bool(self.unknown_people)

    def is_planned_again_on(self, day: date) -> bool:
        """Whether a plan for this day is for this list, as when a job is tried again.

        Once statuses have come back the list has been worked, and any plan is for the next.
        """
        is_its_day = day == self.listed_on or day == self.planned_for < self.listed_on
        return is_its_day and not self.has_statuses


@dataclass(frozen=True, kw_only=True)
class ScoringRun:
    run_id: str
    finished_at: datetime
    model_id: str
    people: int
    settings: str
    as_of: date | None = None
    has_scores: bool = True
    is_current: bool = False  # Whether a current result uses it.
    outcomes_run_id: str | None = None
    unknown_people: int | None = None

    @property
    def day(self) -> date:
        return self.as_of or self.finished_at.date()

    @property
    def event(self) -> Event:
        return Event.of_run(self.settings)


def event_of_row(row: Record) -> Event:
    name, case, days = row["event_name"], row["event_case"], row["horizon_days"]
    return Event(name=name, case=case, goal=row["goal"], horizon_days=days)


def fetch_lists(con: Connection) -> tuple[UsedList, ...]:
    """Those of every study in the file, cancelled or not, in the order of their use."""
    return tuple(map(UsedList.of, fetch_all(con, sql.load("store/list_records"))))


def all_lists(study: Settings) -> tuple[UsedList, ...]:
    with reading(study) as con:
        return fetch_lists(con)


def standing(lists: Iterable[UsedList], study: str) -> tuple[UsedList, ...]:
    """A study's own that are not cancelled."""
    return tuple(used for used in lists if used.study == study and not used.cancelled_at)


def used_lists(study: Settings) -> tuple[UsedList, ...]:
    return standing(all_lists(study), study.name)


def scoring_runs(study: Settings) -> tuple[ScoringRun, ...]:
    """From the newest back."""
    return tuple(ScoringRun(**row) for row in lookup(study, sql.load("store/scoring_runs")))


def redrawn_arms(study: Settings, campaign: Campaign, used: Iterable[UsedList]) -> str:
    """A warning, if the campaign's next list would not keep the arms of its last."""
    trials = [other for other in used if other.campaign == campaign.name and other.controls]
    if not campaign.control_share or not trials:
        return ""
    last = trials[-1]
    if (last.person_column or "").casefold() != (study.data.person or "").casefold():
        return (
            f"data.person has changed since the arms of {campaign.name} were drawn. The next list "
            "draws them anew in the middle of the trial, so most controls can be contacted."
        )
    if last.seed == study.seed:
        return ""
    return (
        f"seed is {study.seed}, and the arms of {campaign.name} were drawn with {last.seed}. A "
        "list with the new seed draws them anew in the middle of the trial, so most controls can "
        f"be contacted. To keep the arms, set seed = {last.seed} and plan again."
    )
