"""A timeline with quotas, households, an audit, and an effect that is learnt from its lists."""

from datetime import date

import pandas as pd
import pytest
from scored_studies import command, latest
from studies import query
from timelines import write_timeline

from risklist import flows
from risklist.cli.demos.gym import gym

pytestmark = pytest.mark.usefixtures("prefect_api")

MOST = 30
CAMPAIGN = {
    "name": "outreach",
    "budget": 400,
    "control_share": 0.3,
    "cooldown_days": 45,
    "learn": True,
    "quotas": {"by": "club", "most": MOST},
    "interventions": [{"name": "call", "cost": 2, "reach": 0.5, "efficacy": 0.6}],
}


def test_two_months_of_lists_keep_to_quotas_and_households_and_learn_from_outcomes(tmp_path):
    tables = gym(count=1500, until=date(2024, 11, 15))
    members, left = tables["members"], tables["cancellations"]
    places = pd.RangeIndex(len(members))
    members["household"] = [f"H{place * 3 // 4}" for place in places]
    members["club"] = [("north", "south", "west")[place % 3] for place in places]
    study = write_timeline(
        tmp_path,
        {name: tables[name] for name in ("members", "visits", "cancellations")},
        data={
            "id": "member_id",
            "person": "household",
            "audit": ["club"],
            "features": ["age", "plan", "visits_count_30d", "visits_days_since_last"],
        },
        timeline={"enters": "joined_on", "leaves": None, "predict": "cancellations", "once": True},
        events={
            "visits": {"time": "arrived_at"},
            "cancellations": {"source": "cancellations.csv", "time": "cancelled_on"},
        },
        model={"candidates": ["logistic"]},
        campaigns=[CAMPAIGN],
    )
    members = members.set_index("member_id")
    left_on = pd.to_datetime(left.set_index("member_id").cancelled_on).reindex(members.index)
    at_risk = members[
        (pd.to_datetime(members.joined_on) <= "2024-09-01") & ~(left_on < "2024-09-01")
    ]
    is_case = left_on.between("2024-09-01", "2024-09-30")

    def listed():
        rows = latest(study, "targets").join(members[["household", "club"]], on="entity_id")
        assert rows.household.is_unique
        assert list(rows.person_id) == list(rows.household)
        contacts = rows[rows.arm == "contact"].club.value_counts().to_dict()
        assert contacts == dict.fromkeys(["north", "south", "west"], MOST)
        assert latest(study, "quotas").set_index("group_name").contacted.to_dict() == contacts
        return rows

    flows.run(study, as_of=date(2024, 9, 1))
    first = listed()
    assert command("export", study, "-o", tmp_path / "list.csv") == 0

    flows.refresh(study, as_of=date(2024, 10, 1))
    assert set(listed().household).isdisjoint(first.household)

    (update,) = latest(study, "effect_updates").to_dict("records")
    for arm in ("contact", "control"):
        ids = first.entity_id[first.arm == arm]
        assert (update[f"{arm}_people"], update[f"{arm}_events"]) == (len(ids), is_case[ids].sum())
    assert update["assumed"] == pytest.approx(0.3)
    assert update["used"] != pytest.approx(0.3)

    audit = query(study, "from risklist.audits where basis = 'observed'").set_index("group_name")
    for club, rows in at_risk.groupby("club"):
        expected = (len(rows), (first.club == club).sum(), is_case[rows.index].sum())
        assert tuple(audit.loc[club, ["people", "listed", "events"]]) == expected
