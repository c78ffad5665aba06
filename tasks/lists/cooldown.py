"""What used lists mean for a new one: who must wait, and when the arms are drawn anew."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Protocol

from risklist.settings.campaigns import Campaign
from risklist.settings.study import Settings
from risklist.tasks.sources.names import fold
from risklist.tasks.store.lists import UsedList


class HasIds(Protocol):
    """A list, a run or an erasure: anything that knows which columns its ids were from."""

    @property
    def study(self) -> str: ...
    @property
    def id_column(self) -> str | None: ...
    @property
    def person_column(self) -> str | None: ...
    @property
    def scores_run_id(self) -> str: ...


def ids_today(used: HasIds, study: Settings, scores_run_id: str) -> tuple[str | None, str | None]:
    """What a list's entity_id and person_id each are to a study now: one of those, or nothing.

    Columns of the same name hold the same ids. A study's own ids stay so under a new name.
    """
    data, is_own = study.data, used.study == study.name
    if not data.id or not used.id_column:
        # A row's number means nothing in another run.
        return "entity_id" if used.scores_run_id == scores_run_id else None, None
    named = {fold(data.id): "entity_id"} | ({fold(data.person): "person_id"} if data.person else {})
    entity, person = named.get(fold(used.id_column)), named.get(fold(used.person_column or ""))
    has_persons = data.person and used.person_column
    if is_own:
        # If one column has taken the other's place, the other was dropped and not renamed.
        if not entity and person != "entity_id":
            entity = "entity_id"
        return entity, person or ("person_id" if has_persons and entity != "person_id" else None)
    # Rows of different kinds of people are different rows, although both ids may be called id.
    return None if has_persons and not person and entity == "entity_id" else entity, person


def contact_history(
    lists: Iterable[UsedList], study: Settings, scores_run_id: str
) -> list[UsedList]:
    """The lists in the results file, of any study, that are about this study's people.

    A cancelled one is among them only if it has statuses, since a refusal outlasts its list.
    """
    kept = (used for used in lists if used.has_statuses or not used.cancelled_at)
    return [used for used in kept if any(ids_today(used, study, scores_run_id))]


def cooling_lists(
    history: Iterable[UsedList], study: str, campaign: Campaign, day: date
) -> list[UsedList]:
    """Those whose day is too near, before or after. With no cool-down, that is the same day."""

    def is_too_near(other: UsedList) -> bool:
        days = abs((day - other.listed_on).days)
        if not days and (campaign.allow_overlap or other.allows_overlap):
            return other.study != study and campaign.cooldown_days > 0
        return days < max(campaign.cooldown_days, 1)

    return [other for other in history if not other.cancelled_at and is_too_near(other)]


def cooling_a_plan(
    history: Iterable[UsedList], study: str, campaign: Campaign, day: date
) -> list[UsedList]:
    """A plan that is made again is not cooled by its own lists, so it gives the same people."""

    def is_its_own(other: UsedList) -> bool:
        shares = other.campaign == campaign.name or other.allows_overlap or campaign.allow_overlap
        return other.study == study and other.is_planned_again_on(day) and shares

    return [u for u in cooling_lists(history, study, campaign, day) if not is_its_own(u)]


def arm_draw(
    used: Sequence[UsedList], campaign: Campaign, *, day: date, first_planned_for: date
) -> int:
    """Which draw of the arms holds on a day. With no used list, the first plan counts."""
    lists = [other for other in used if other.campaign == campaign.name]
    if not campaign.control_days:
        return lists[-1].arm_draw if lists else 0
    draw, since = 0, first_planned_for
    if lists:
        # Counted from the first list of the last draw before this day, so that a change of
        # control_days never brings an old draw back.
        draw = max((o.arm_draw for o in lists if o.planned_for <= day), default=lists[0].arm_draw)
        since = min(other.planned_for for other in lists if other.arm_draw == draw)
    return draw + max((day - since).days, 0) // campaign.control_days
