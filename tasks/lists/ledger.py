"""The rules of the record: which list a name means, and when a plan's list is a new one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from filelock import FileLock, Timeout

from risklist import sql
from risklist.errors import RisklistError, SettingsError, suggest
from risklist.settings.study import Settings
from risklist.tasks.db import LockedError, execute
from risklist.tasks.runs.lock import study_lock
from risklist.tasks.store.findings import renew_pools
from risklist.tasks.store.lists import UsedList, all_lists
from risklist.tasks.store.results_file import reading, staging_folder, writing

# A day of contact further than this from its scores is a slip of the keyboard.
FARTHEST_DAYS = 366


def usual_day(scored_for: date | None, today: date) -> date:
    """The day of contact if none is given: today, unless the scores are for another time."""
    return (
        scored_for if scored_for and not 0 <= (today - scored_for).days <= FARTHEST_DAYS else today
    )


def require_plausible(day: date, *, scored_for: date | None, planned_for: date) -> None:
    """Scores of rows with no dates are taken to be for the day of their plan."""
    if scored_for and day < scored_for:
        raise SettingsError(
            f"The scores are for {scored_for}, so they cannot have chosen a list for {day}. Give "
            f"a later day, or score with --as-of {day}."
        )
    if abs((day - (near := scored_for or planned_for)).days) > FARTHEST_DAYS:
        raise SettingsError(
            f"{day} is more than a year from {near}, which the scores are for. Check the day. If "
            f"it is right, score and plan with --as-of {day}."
        )


def list_in_use(
    new: UsedList,
    own: Sequence[UsedList],
    *,
    is_day_given: bool,
    has_same_people: Callable[[UsedList], bool],
) -> UsedList | None:
    """The one of its study's lists that a new plan's list repeats, if any."""
    for other in reversed(own):
        is_its_day = other.listed_on == new.listed_on or (
            not is_day_given and other.is_planned_again_on(new.planned_for)
        )
        is_alike = other.campaign == new.campaign and other.event == new.event
        if is_its_day and is_alike and has_same_people(other):
            return other
    return None


def require_free_day(new: UsedList, own: Sequence[UsedList]) -> None:
    for other in own:
        if (other.campaign, other.listed_on) == (new.campaign, new.listed_on):
            raise RisklistError(
                f"{new.campaign} already has a list for {new.listed_on}, {other.list_id}, and this "
                f"one differs. To get {other.list_id} again, export with --list {other.list_id}. "
                f"If it was not worked, run `risklist lists STUDY --cancel {other.list_id}`. For "
                "another day of contact, export with --on."
            )


def require_same_day(used: UsedList, day: date | None) -> None:
    if day and day != used.listed_on:
        raise RisklistError(
            f"This list of {used.campaign} is on record as {used.list_id}, for {used.listed_on}, "
            f"and cannot move to {day}. If it was not worked then, run `risklist lists STUDY "
            f"--cancel {used.list_id}` and export again. For a new list, plan with --as-of {day}."
        )


def named_lists(lists: Sequence[UsedList], study: str, name: str) -> list[UsedList]:
    """By its id, or all those of a day. Cancelled ones are among them."""
    own, name = [used for used in lists if used.study == study], name.strip().upper()
    if not (found := [used for used in own if name in (used.list_id, str(used.listed_on))]):
        choices = [f"{u.list_id} of {u.listed_on}" for u in reversed(own) if not u.cancelled_at]
        hint = suggest("", choices) if choices else "`risklist export` records one."
        raise SettingsError(f"The study has no used list {name!r}. {hint}")
    return found


def standing_lists(lists: Sequence[UsedList], study: str, name: str) -> list[UsedList]:
    named = named_lists(lists, study, name)
    if not (found := [used for used in named if not used.cancelled_at]):
        raise SettingsError(f"{named[-1].list_id} was cancelled, so it is no longer a used list.")
    return found


def one_of(named: Sequence[UsedList]) -> UsedList:
    if len(named) > 1:
        ids = " and ".join(used.list_id for used in named)
        raise SettingsError(f"{named[0].listed_on} has the lists {ids}. Name one by its id.")
    return named[0]


@contextmanager
def changing_lists(study: Settings) -> Iterator[None]:
    """One study of a results file at a time, or two could each find the same person free."""
    with reading(study):
        pass  # With no results, this refuses before a lock file would be made.
    with study_lock(study):
        try:
            turn = FileLock(staging_folder(study) / "lists.lock").acquire(study.wait_seconds)
        except Timeout:
            raise LockedError(
                "Another study is exporting a list. Try again, or raise wait_seconds."
            ) from None
        with turn:
            yield


def cancel_list(study: Settings, name: str) -> UsedList:
    """Returns the list as it was."""
    with changing_lists(study):
        used = one_of(named_lists(all_lists(study), study.name, name))
        with writing(study) as con:
            execute(con, sql.load("lists/cancel"), study=study.name, list_id=used.list_id)
            renew_pools(con, study.name)
    return used
