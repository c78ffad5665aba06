"""What used lists mean for a new one: who must wait, and when the arms are drawn anew."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.settings.campaigns import Campaign
from risklist.tasks.db import Connection, write_parquet
from risklist.tasks.store.lists import UsedList


def cooling_lists(
    used: Iterable[UsedList], campaign: Campaign, *, day: date, scores_run_id: str
) -> list[UsedList]:
    """Those whose day is too near, before or after, unless this is their own plan made again."""
    return [
        other
        for other in used
        if abs((day - other.listed_on).days) < campaign.cooldown_days
        and not (
            other.is_of_round(scores_run_id=scores_run_id, day=day)
            and (other.campaign == campaign.name or other.allows_overlap or campaign.allow_overlap)
        )
    ]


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


def write_members(
    con: Connection, study: str, lists: Sequence[UsedList], respelt: str, to: Path
) -> Path:
    """Both arms: if only contacts waited, controls alone would return and the arms would differ."""
    list_ids = [used.list_id for used in lists]
    write_parquet(
        con, sql.load("plan/members", respelt=respelt), to, study=study, list_ids=list_ids
    )
    return to
