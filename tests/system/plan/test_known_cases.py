"""With no population of its own, a study lists no one who has had the event."""

from datetime import date, timedelta

import pandas as pd
import pytest
from scored_studies import campaign, latest, risks, targets
from studies import people, write_study

from risklist import flows
from risklist.settings.loading import load_study
from risklist.tasks.past.opening import open_past

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

HISTORY = people()
CASES = HISTORY["id"][HISTORY["event"] == 1]


def test_lists_recall_and_audits_count_only_those_still_at_risk(tmp_path):
    rest = campaign(settings="recall = 0.9\nreasons = 0")
    study = write_study(tmp_path, data='audit = ["smoker"]', rest=rest)
    for flow in (flows.train, flows.score, flows.plan):
        flow(study)
    at_risk, listed = risks(study).drop(CASES), targets(study)
    assert len(risks(study)) == len(HISTORY)
    assert not listed["entity_id"].isin(CASES).any()
    assert latest(study, "exclusions").set_index("reason")["people"]["had_event"] == len(CASES)
    shares = at_risk.sort_values(ascending=False).cumsum() / at_risk.sum()
    assert len(listed) == (shares < 0.9).sum() + 1
    assert latest(study, "campaigns")["expected_events"].item() == pytest.approx(listed.risk.sum())
    assert latest(study, "audits").query("basis == 'expected'")["people"].sum() == pytest.approx(
        len(at_risk)
    )

    # History is not brought up to date, so only the outcomes tell of these.
    since = listed["entity_id"][:20]
    outcomes = HISTORY[["id"]].assign(event=HISTORY["id"].isin(since).astype(int))
    outcomes.to_csv(tmp_path / "outcomes.csv", index=False)
    flows.plan(study, use=True)
    flows.outcomes(study, "outcomes.csv")
    flows.plan(study, as_of=date.today() + timedelta(30))
    assert not targets(study)["entity_id"].isin([*since, *CASES]).any()
    left_out = latest(study, "exclusions").set_index("reason")["people"]
    assert left_out["had_event"] == len(CASES) + 20


@pytest.mark.parametrize(
    ("data", "rest", "day", "is_known"),
    [
        ("", "", date(2024, 1, 1), True),
        ('population = "history.parquet"', "", date.today(), False),
        ("", '[trial]\narm = "smoker"\ncontrol = "never"', date.today(), False),
        ('time = "day"', "", date(2024, 3, 1), False),
        ('time = "day"', "", date(2024, 3, 2), True),
        ('time = "day"\nhorizon_days = 30', "", date(2024, 3, 30), False),
        ('time = "day"\nhorizon_days = 30', "", date(2024, 3, 31), True),
        ('time = "day"\nhorizon_days = 36500', "", date.today(), True),
    ],
)
def test_who_counts_as_a_known_case(tmp_path, data, rest, day, is_known):
    study = write_study(tmp_path, HISTORY.assign(day="2024-03-01"), data=data, rest=rest)
    past = open_past(load_study(study), tmp_path)
    file = past.known_cases(past.population(None), day)
    found = set(pd.read_parquet(file)["entity_id"]) if file else set()
    assert found == (set(CASES) if is_known else set())
