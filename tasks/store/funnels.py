"""What was done about a study's lists: listed, tried, reached and took part."""

from collections.abc import Sequence

from risklist import sql
from risklist.models.campaigns.arm_comparison import ARMS, ArmCounts
from risklist.models.campaigns.reach import Funnel, drop_per_person_reached
from risklist.settings.fields import direction_of
from risklist.tasks.db import Connection, Record, fetch_all, fetch_value


def read_funnels(con: Connection, study: str) -> list[Record]:
    """The rows of `list_funnels` for the lists that have statuses, from the oldest on."""
    if not fetch_value(
        con, "select true from contacts union all select true from erased_places limit 1"
    ):
        return []
    return fetch_all(con, sql.load("store/list_funnels"), study=study)


def effect_on_reached(lists: Sequence[Record], funnels: Sequence[Record]) -> Record | None:
    """Over those of the `lists`, all of one goal, that have both an effect and statuses."""
    pairs = []
    for used in lists:
        rows = [row for row in funnels if row["list_id"] == used["list_id"]]
        if rows and used["effect"]:
            pairs.append(
                (ArmCounts(**{key: used["effect"][key] for key in ARMS}), Funnel.total(rows))
            )
    if not (found := drop_per_person_reached(pairs)):
        return None
    (drop, gap), goal = found, lists[0]["goal"]
    low, value, high = sorted(-direction_of(goal) * end for end in drop)
    return {
        "goal": goal,
        "lists": len(pairs),
        "share_reached": gap,
        "no_status": sum(funnel.no_status for _, funnel in pairs),
        "controls_reached": sum(funnel.controls_reached_with_outcome for _, funnel in pairs),
        "rate_drop": value,
        "rate_drop_low": low,
        "rate_drop_high": high,
    }
