"""What outcomes have shown of a study's lists, and what that means for its current plan."""

from dataclasses import fields

from risklist import sql
from risklist.models.campaigns.arm_comparison import (
    EffectVerdict,
    ListArms,
    RateDrop,
    effect_row,
    judge,
)
from risklist.tasks.db import Connection, Record, execute, fetch_all, fetch_value
from risklist.tasks.past.event import Event
from risklist.tasks.store.lists import event_of_row, fetch_lists, standing

REFUTING = (EffectVerdict.HARM, EffectVerdict.RULED_OUT, EffectVerdict.BELOW)


def read_lists(con: Connection, study: str) -> list[Record]:
    """Every used list, with its `event`, and its `effect` if it has one that counts."""
    effects = _effects(con, study)
    return [
        used | {"event": event_of_row(used), "effect": effects.get(used["list_id"])}
        for used in fetch_all(con, sql.load("store/list_findings"), study=study)
    ]


def read_pools(con: Connection, study: str) -> list[Record]:
    rows = fetch_all(con, sql.load("store/latest"), view_name="latest_effects", study=study)
    return [row | {"event": event_of_row(row)} for row in rows if row["scope"] == "pooled"]


def renew_pools(con: Connection, study: str, run_id: str | None = None) -> None:
    """Store each pool that has changed, under a run or else under that of its newest list.

    A pool is a campaign's lists for one event, so for one goal and one horizon.
    """
    effects, pools = _effects(con, study), dict[tuple[str, Event], list[Record]]()
    for used in standing(fetch_lists(con), study):
        if used.list_id in effects:
            pools.setdefault((used.campaign, used.event), []).append(effects[used.list_id])
    current = {(row["campaign"], row["event"]) for row in read_pools(con, study)}
    for (campaign, event), rows in pools.items():
        if (campaign, event) not in current:
            arms = [ListArms(**{f.name: row[f.name] for f in fields(ListArms)}) for row in rows]
            repeats = design_effect(con, study, [row["list_id"] for row in rows])
            pool = vars(effect_row(arms, campaign=campaign, goal=event.goal, design_effect=repeats))
            query = sql.load("store/insert_row", table_name="effects")
            execute(con, query, fields=pool | {"run_id": run_id or rows[-1]["run_id"]})


def design_effect(con: Connection, study: str, list_ids: list[str]) -> float:
    """How many places on these lists are worth one person, since people are on several."""
    query = sql.load("store/design_effect")
    return float(fetch_value(con, query, study=study, list_ids=list_ids)) if list_ids[1:] else 1


def _effects(con: Connection, study: str) -> dict[str, Record]:
    return {r["list_id"]: r for r in fetch_all(con, sql.load("store/list_effects"), study=study)}


def refuting_effect(campaign: Record, pools: list[Record]) -> Record | None:
    """The campaign's pooled effect, if it rules out the one that its plan now assumes."""
    for row in pools:
        is_its = all(row[key] == campaign[key] for key in ("campaign", "goal"))
        if is_its and row["rate_drop"] is not None and campaign["expected_events"]:
            # The plan's cut in events, at the rate that the controls had. Risks that were too
            # high are the model's fault, and say nothing against an effect.
            cut = campaign["events_prevented"] / campaign["expected_events"]
            needed = cut * row["control_events"] / row["control_people"]
            effect = RateDrop(row["rate_drop"], row["rate_drop_low"], row["rate_drop_high"])
            if judge(effect, assumed=needed) in REFUTING:
                return row | {"needed_rate_drop": needed}
    return None
