"""Contact does nothing, and callers skip people for reasons tied to their risk.

The real queries say who waits, who is barred and who is in which arm, on a store in memory.
"""

import duckdb
import numpy as np
import pandas as pd
from used_lists import calls, day

from risklist import sql
from risklist.models.campaigns.arm_comparison import ArmCounts, intention_to_treat
from risklist.settings.loading import settings_of
from risklist.tasks.lists.cooldown import cooling_lists
from risklist.tasks.lists.screening import NO_REDRAWS, Screening
from risklist.tasks.store import schema
from risklist.tasks.store.lists import fetch_lists

PEOPLE, LISTED, MONTHS = 30_000, 6_000, 5
RECORD = """
insert into runs by name select $n as run_id, 's' as study, 'plan' as flow, 'succeeded' as status,
    $day as started_at, $day as finished_at;
"""
LIST = """
insert into list_records by name select 's' as study, 'L' || $n as list_id, 'calls' as campaign,
    $day as listed_on, $day as planned_for, $day as recorded_at, $n as plan_run_id,
    'x' as scores_run_id, 0 as contacts, 0 as controls, 'event' as event_name, '1' as event_case,
    'prevent' as goal, 'id' as id_column, 0 as seed, 0 as arm_draw, false as allows_overlap
"""
TARGETS = """
insert into targets by name select $n as run_id, 'calls' as campaign, entity_id, 0 as rank, risk,
    'call' as intervention, if(is_control, 'control', 'contact') as arm from listed
"""
STATUSES = """
insert into contacts by name select $n as run_id, 'L' || $n as list_id, entity_id, status
from listed where not is_control
"""


def later_lists(folder, *, redraws):
    """The arms of each list after the first."""
    keys = {"name": "s", "data": {"history": "h.csv", "id": "id", "label": "event"}}
    study, rng = settings_of(keys, folder, origin="Study"), np.random.default_rng(0)
    # The model cannot see who is frail, and the callers can.
    everyone = pd.DataFrame(
        {"entity_id": np.arange(PEOPLE).astype(str), "risk": rng.random(PEOPLE)}
    )
    everyone["is_frail"] = rng.random(PEOPLE) < 0.4
    con = duckdb.connect()
    schema.migrate(con)
    con.register("everyone", everyone)
    for month in range(MONTHS):
        history, today = fetch_lists(con), day(30 * month)
        screening = Screening(study=study, scores_run_id="x", history=history, opt_outs={})
        waiting = screening.on_lists(cooling_lists(history, "s", calls(cooldown_days=60), today))
        free = f"entity_id not in (from {waiting} union from {screening.refused()})"
        query = sql.load(
            "plan/arms",
            people=f"(select *, null::varchar as person_id from everyone where {free})",
            first_ids=screening.first_ids(),
            redraws=screening.redraws() if redraws else NO_REDRAWS,
            draw="'0:arm:'",
            control_limit=str(int(0.3 * 2**64)),
        )
        listed = con.sql(f"{query} order by risk desc limit {LISTED}").df()
        luck, is_frail = rng.random(LISTED), listed.is_frail.to_numpy()
        choices = [is_frail & (luck < 0.6), is_frail & (luck < 0.9), luck < 0.05]
        listed["status"] = np.select(choices, ["not tried", "refused", "not tried"], "reached")
        con.register("listed", listed)
        for statement in (RECORD, LIST, TARGETS, STATUSES):
            con.execute(
                statement, {"n": str(month)} | ({"day": today} if "$day" in statement else {})
            )
        events, held = rng.random(LISTED) < np.where(is_frail, 0.5, 0.05), listed.is_control
        if month:
            yield ArmCounts(
                contact_people=int((~held).sum()),
                contact_events=int(events[~held].sum()),
                control_people=int(held.sum()),
                control_events=int(events[held].sum()),
            )


def test_people_who_come_back_do_not_bias_later_arms(tmp_path):
    lists = list(later_lists(tmp_path, redraws=True))
    for effect in (intention_to_treat(some) for some in (lists, *([arms] for arms in lists))):
        # Three standard errors.
        assert abs(effect.drop) < 0.77 * (effect.high - effect.low)
    # With the arms kept, the skipped return to the contact arm alone, and contact seems to harm.
    assert intention_to_treat(list(later_lists(tmp_path, redraws=False))[:1]).high < 0
