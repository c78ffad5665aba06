"""What was done about a study's lists: listed, tried, reached and took part."""

from collections.abc import Sequence

from risklist import sql
from risklist.models.campaigns.arm_comparison import ARMS, ArmCounts
from risklist.models.campaigns.reach import Funnel, drop_per_person_reached
from risklist.settings.fields import direction_of
from risklist.tasks.db import Connection, Record, fetch_all, fetch_value
from risklist.tasks.store.findings import design_effect


def read_funnels(con: Connection, study: str) -> list[Record]:
    """The rows of `list_funnels` for the lists that have statuses, from the oldest on."""
    if not fetch_value(
        con, "select true from contacts union all select true from erased_places limit 1"
    ):
        return []
    return fetch_all(con, sql.load("store/list_funnels"), study=study)


def effects_on_reached(
    con: Connection, lists: Sequence[Record], funnels: Sequence[Record]
) -> dict[object, Record | None]:
    """Of the lists that have an effect and statuses: by id, and pooled by campaign and event."""
    answered = {row["list_id"] for row in funnels}
    groups: dict[object, list[Record]] = {}
    for used in (used for used in lists if used["effect"] and used["list_id"] in answered):
        groups[used["list_id"]] = [used]
        groups.setdefault((used["campaign"], used["event"]), []).append(used)
    return {key: _on_reached(con, group, funnels) for key, group in groups.items()}


def _on_reached(
    con: Connection, lists: Sequence[Record], funnels: Sequence[Record]
) -> Record | None:
    pairs = [
        (
            ArmCounts(**{key: used["effect"][key] for key in ARMS}),
            Funnel.total([row for row in funnels if row["list_id"] == used["list_id"]]),
        )
        for used in lists
    ]
    repeats = design_effect(con, lists[0]["study"], [used["list_id"] for used in lists])
    if not (found := drop_per_person_reached(pairs, repeats)):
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
