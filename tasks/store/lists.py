"""The lists that were put to use, and the scoring runs behind them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from itertools import count

from risklist import sql
from risklist.settings.study import Campaign, Settings
from risklist.tasks.db import Connection, execute, fetch_all, fetch_value
from risklist.tasks.store.results_file import lookup


@dataclass(frozen=True, kw_only=True)
class UsedList:
    """A row of the view `lists`, and what its plan was made under."""

    list_id: str
    campaign: str
    listed_on: date
    planned_for: date
    plan_run_id: str
    scores_run_id: str
    contacts: int = 0
    controls: int = 0
    seed: int = 0
    person: str | None = None
    arm_draw: int = 0
    allows_overlap: bool = False
    outcomes_run_id: str | None = None
    known_people: int | None = None
    events: int | None = None
    unknown_people: int | None = None

    @property
    def awaits_outcomes(self) -> bool:
        return self.outcomes_run_id is None or bool(self.unknown_people)

    def is_of_round(self, *, scores_run_id: str, day: date) -> bool:
        """Whether a plan for this day on these scores makes the list again, and no new one."""
        return scores_run_id == self.scores_run_id and day in (self.listed_on, self.planned_for)


@dataclass(frozen=True, kw_only=True)
class ScoringRun:
    run_id: str
    finished_at: datetime
    model_id: str
    people: int
    has_scores: bool = True
    is_current: bool = False  # Whether a current result uses it.
    outcomes_run_id: str | None = None
    unknown_people: int | None = None


@dataclass(frozen=True, kw_only=True)
class Use:
    """What using one of a plan's lists comes to."""

    campaign: str
    list_id: str
    listed_on: date
    is_new: bool  # Else the list is in use already, from this plan or one just like it.
    is_recorded: bool  # For this plan.


def used_lists(study: Settings) -> tuple[UsedList, ...]:
    """In the order of their use."""
    return tuple(UsedList(**row) for row in lookup(study, sql.load("store/used_lists")))


def scoring_runs(study: Settings) -> tuple[ScoringRun, ...]:
    """From the newest back."""
    return tuple(ScoringRun(**row) for row in lookup(study, sql.load("store/scoring_runs")))


def fetch_lists(con: Connection, study: str) -> tuple[UsedList, ...]:
    found = fetch_all(con, sql.load("store/used_lists"), study=study)
    return tuple(UsedList(**row) for row in found)


def name_lists(
    con: Connection, study: str, plan_run_id: str, day: date, campaign: str | None = None
) -> Iterator[Use]:
    """Give a plan's lists their ids. A list that is in use keeps its id and its day."""
    used = {other.list_id: other for other in fetch_lists(con, study)}
    numbers = count(len(used) + 1)
    for row in fetch_all(con, sql.load("store/plan_lists"), run_id=plan_run_id):
        if campaign not in (None, name := row["campaign"]):
            continue
        same = (
            other
            for other in used.values()
            if other.campaign == name
            and other.is_of_round(scores_run_id=row["scores_run_id"], day=day)
            and _has_same_people(con, plan_run_id, other)
        )
        known = used.get(row["list_id"]) or next(same, None)
        yield Use(
            campaign=name,
            list_id=known.list_id if known else f"L{next(numbers)}",
            listed_on=known.listed_on if known else day,
            is_new=not known,
            is_recorded=bool(row["list_id"]),
        )


def record_uses(con: Connection, plan_run_id: str, uses: Iterable[Use]) -> None:
    for use in [use for use in uses if not use.is_recorded]:
        values = {"campaign": use.campaign, "list_id": use.list_id, "used_on": use.listed_on}
        execute(con, sql.load("store/insert_used_list"), run_id=plan_run_id, **values)


def redrawn_arms(study: Settings, campaign: Campaign, used: Iterable[UsedList]) -> str:
    """A warning, if the campaign's next list would not keep the arms of its last."""
    trials = [other for other in used if other.campaign == campaign.name and other.controls]
    if not campaign.control_share or not trials:
        return ""
    if ((last := trials[-1]).person or "").casefold() != (study.data.person or "").casefold():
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


def _has_same_people(con: Connection, plan_run_id: str, other: UsedList) -> bool:
    plans = {"run_id": plan_run_id, "other_run_id": other.plan_run_id}
    return bool(fetch_value(con, sql.load("store/same_targets"), campaign=other.campaign, **plans))
