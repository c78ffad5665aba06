"""What outcomes have shown of a study's lists, and what that means for its current plan."""

from risklist import sql
from risklist.models.campaigns.arm_comparison import EffectVerdict, RateDrop, judge
from risklist.tasks.db import Connection, Record, fetch_all

REFUTING = (EffectVerdict.HARM, EffectVerdict.RULED_OUT, EffectVerdict.BELOW)


def read_lists(con: Connection, study: str) -> tuple[list[Record], list[Record]]:
    """Every used list with its `effect`, if it has one; and the latest rows of `effects`."""
    effects = fetch_all(con, sql.load("store/last_effects"), study=study)
    by_list = {row["list_id"]: row for row in effects}
    lists = fetch_all(con, sql.load("store/list_findings"), study=study)
    return [used | {"effect": by_list.get(used["list_id"])} for used in lists], effects


def latest_findings(lists: list[Record], effects: list[Record], run_id: str) -> list[Record]:
    """The lists that an outcomes run measured, with any others of the same scores and day."""
    days = {(u["scores_run_id"], u["listed_on"]) for u in lists if u["outcomes_run_id"] == run_id}
    found = [
        used
        for used in lists
        if used["outcomes_run_id"] and (used["scores_run_id"], used["listed_on"]) in days
        # Schema 1 kept no counts of a list that was superseded.
        if used["known_people"] is not None or not used["controls"]
    ]
    return found + [
        {"list_id": None, "campaign": row["campaign"], "effect": row}
        for row in effects
        if (row["run_id"], row["scope"], row["list_id"]) == (run_id, "run", None)
    ]


def refuting_effect(campaign: Record, effects: list[Record]) -> Record | None:
    """The campaign's pooled effect, if it rules out the one that its plan now assumes."""
    for row in effects:
        is_pool = row["scope"] == "pooled" and all(
            row[k] == campaign[k] for k in ("campaign", "goal")
        )
        if is_pool and row["rate_drop"] is not None and campaign["expected_events"]:
            # The plan's cut in events, at the risks of the lists that were measured.
            needed = (
                campaign["events_prevented"] / campaign["expected_events"] * row["assumed_rate"]
            )
            effect = RateDrop(row["rate_drop"], row["rate_drop_low"], row["rate_drop_high"])
            if judge(effect, assumed=needed) in REFUTING:
                return row | {"needed_rate_drop": needed}
    return None
