"""The one count of a list's arms, and what a campaign's arms have measured of each intervention."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

from risklist import sql
from risklist.models.campaigns.arm_comparison import ArmCounts
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, fetch_all
from risklist.tasks.past.event import Event
from risklist.tasks.store.findings import design_effect
from risklist.tasks.store.lists import UsedList, fetch_lists, standing
from risklist.tasks.store.results_file import reading
from risklist.wording import outcomes_of_other_event


@dataclass(frozen=True, kw_only=True)
class InterventionArms(ArmCounts):
    list_id: str
    intervention: str
    contacts: int  # Whether or not their outcome is known.
    controls: int
    gone_people: int
    predicted_events: float


def members_of(study: str, lists: Iterable[UsedList]) -> str:
    """A relation of the rows of `list_members`."""
    ids = sql.literal([used.list_id for used in lists])
    is_theirs = f"study = {sql.literal(study)} and list_contains({ids}::varchar[], list_id)"
    return f"(from list_members where {is_theirs})"


def count_arms(con: Connection, members: str) -> list[InterventionArms]:
    rows = fetch_all(con, sql.load("lists/arm_counts", members=members))
    return [InterventionArms(**row) for row in rows]


def measured_lists(
    study: Settings, campaign: str, as_of: date | None, warn: Callable[[str], None]
) -> tuple[dict[str, list[ArmCounts]], float]:
    """The arms by intervention, and the design effect of people who are on several of the lists.

    With `as_of`, only the lists whose horizon had passed on that day.
    """
    event, lists, found = Event.of(study), [], dict[str, list[ArmCounts]]()
    last = event.last_known(as_of) if as_of else date.max
    with reading(study) as con:
        for used in standing(fetch_lists(con), study.name):
            if used.campaign == campaign and used.is_counted and used.listed_on <= last:
                if used.event == event:
                    lists.append(used)
                elif used.controls:
                    warn(outcomes_of_other_event(campaign, used.event.label))
        for arms in count_arms(con, members_of(study.name, lists)):
            found.setdefault(arms.intervention, []).append(arms)
        return found, design_effect(con, study.name, [used.list_id for used in lists])
