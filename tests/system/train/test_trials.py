"""A trial, and a campaign that learns from its own lists, each against a known truth."""

import logging
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scored_studies import command, warnings_of
from studies import query, write_study

from risklist import CheckError, SettingsError, flows

pytestmark = pytest.mark.usefixtures("prefect_api")

TRIAL = """
[sample]
controls_per_case = 3
[trial]
arm = "treatment"
control = "none"
[[campaigns]]
name = "offers"
contacts = 30_000
interventions = [{ name = "coupon", cost = 1, reach = 0.5, efficacy = "learnt" }]
"""
LEARNING = """
[[campaigns]]
name = "outreach"
contacts = 3000
control_share = 0.3
learn = true
reasons = 0
interventions = [
  { name = "call", cost = 1, reach = 0.5, efficacy = 0.4 },
  { name = "text", cost = 1, efficacy = 0.1 },
]
"""


def latest(study, table):
    return query(study, f"from risklist.latest_{table}")


def customers(seed=0, size=30_000):
    """With their true risks, which are no column."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": [f"p{i}" for i in range(size)], "x": rng.normal(size=size)})
    frame["kind"] = rng.choice(["keen", "wary"], size)
    return frame, pd.Series(expit(frame["x"] - 2.5).to_numpy(), frame["id"]), rng


def trial_rows():
    """A coupon helps the keen and puts off the wary. A letter does nothing."""
    frame, risk, rng = customers()
    frame["treatment"] = rng.choice(["None", "Coupon", "letter"], len(frame), p=[0.3, 0.5, 0.2])
    treated = expit(frame["x"] - 2.5 + np.where(frame["kind"] == "keen", 0.9, -0.7)).to_numpy()
    frame["event"] = rng.random(len(frame)) < np.where(
        frame["treatment"] == "Coupon", treated, risk
    )
    return frame, risk, treated - risk


@pytest.fixture(scope="module")
def trial(tmp_path_factory, prefect_api):
    study = write_study(
        tmp_path_factory.mktemp("trial"), trial_rows()[0], data='goal = "cause"', rest=TRIAL
    )
    for flow in (flows.train, flows.score, flows.plan):
        flow(study)
    return study


def test_risk_is_that_of_the_control_arm(trial):
    frame, risk, _ = trial_rows()
    model = latest(trial, "models").iloc[0]
    control = frame[frame["treatment"] == "None"]
    assert "treatment" not in model["features"]
    assert model["population_rate"] == pytest.approx(control["event"].mean())
    assert latest(trial, "scores")["risk"].sum() == pytest.approx(risk.sum(), rel=0.08)
    arms = latest(trial, "trial_arms").set_index("arm")
    assert arms["people"].to_dict() == frame["treatment"].value_counts().to_dict()
    assert list(arms.loc[["Coupon", "letter"], "shape"]) == ["features", "nothing"]


def test_the_list_leaves_out_the_harmed_and_claims_its_true_gain(trial):
    frame, _, effect = trial_rows()
    listed, plan = latest(trial, "targets"), latest(trial, "campaigns").iloc[0]
    assert set(listed["entity_id"]) == set(frame.loc[frame["kind"] == "keen", "id"])
    real = effect[listed["entity_id"]].sum()
    # Reach is inside the trial's effect.
    assert listed["effect"].sum() == pytest.approx(real, rel=0.15)
    assert plan["events_prevented_low"] < real < plan["events_prevented_high"] < 1.3 * real
    assert plan["bound"] == "effect"
    assert plan["events_prevented_at_random"] < plan["events_prevented_by_risk"] < 0.6 * real


def test_nothing_says_that_a_wanted_event_is_prevented(trial, capsys):
    assert command("show", trial, "--all") == 0
    assert command("report", trial, "-o", trial.parent / "page.html") == 0
    page = re.sub(r"<[^>]*>", " ", (trial.parent / "page.html").read_text())
    for text in (" ".join(capsys.readouterr().out.split()), page):
        assert "prevent" not in text.lower()
        assert "should bring about" in text
        assert "It works best where kind is keen." in text
        assert "only those whose kind is keen (true of about 5" in text.replace(
            "about 49", "about 50"
        )
        assert text.count("The trial cannot tell who responds") == 1
    assert "Does it matter who gets it?" in page
    # Warnings and checks keep the words that they were stored with.
    assert not re.findall(
        r".{40}\brisks?\b", page[page.index("Did contact work") :].split("Checks and provenance")[0]
    )


def test_arms_that_were_not_randomised_are_refused(tmp_path):
    frame = trial_rows()[0]
    frame.loc[frame["x"] > 1.5, "treatment"] = "Coupon"
    with pytest.raises(CheckError, match=r"do not look randomised.* in x by"):
        flows.train(write_study(tmp_path, frame, rest=TRIAL))
    with pytest.raises(SettingsError, match="no such arm"):
        flows.train(write_study(tmp_path, frame, rest=TRIAL.replace("coupon", "voucher")))


def test_init_points_out_the_arm(trial, tmp_path, capsys):
    history, file = trial.parent / "history.parquet", tmp_path / "new.toml"
    assert command("init", history, "--label", "event", "-o", file) == 0
    assert "treatment looks like the arm of a trial" in capsys.readouterr().out
    assert '# arm = "treatment"\n# control = "None"' in file.read_text()


MORE = """
[[campaigns]]
name = "wary"
contacts = 100
eligible = "kind = 'wary'"
allow_overlap = true
interventions = [{ name = "coupon", cost = 1, efficacy = "learnt" }]
[[campaigns]]
name = "fair"
contacts = 1000
quotas = { by = "kind", least = { wary = 100 } }
allow_overlap = true
interventions = [{ name = "coupon", cost = 1, efficacy = "learnt" }]
"""


def test_a_rise_stops_at_certainty_and_only_a_quota_lists_the_harmed(trial, tmp_path, capsys):
    for file in ("history.parquet", "results.duckdb"):
        (tmp_path / file).write_bytes((trial.parent / file).read_bytes())
    study = tmp_path / "study.toml"
    study.write_text(trial.read_text().replace('reach = 0.5, efficacy = "learnt"', "efficacy = 2"))
    study.write_text(study.read_text() + MORE)
    flows.plan(study)
    plans, targets = latest(study, "campaigns").set_index("campaign"), latest(study, "targets")
    assert list(plans.loc["wary", ["contacted", "bound"]]) == [0, "effect"]
    assert (targets.query("campaign == 'fair'")["effect"] < 0).sum() == 100
    by_group = latest(study, "quotas")["events_prevented"].sum()
    assert by_group == pytest.approx(plans.loc["fair", "events_prevented"])
    assert plans.loc["fair", "events_lost_to_quotas"] > 0
    assert command("show", study, "--all") == 0
    assert "prevent" not in capsys.readouterr().out.lower()
    listed = targets.query("campaign == 'offers'")
    assert listed["risk"].max() > 0.5
    np.testing.assert_allclose(listed["effect"], np.minimum(2 * listed["risk"], 1 - listed["risk"]))


def test_our_own_list_corrects_its_effect_and_not_the_risks(tmp_path, capsys, caplog, monkeypatch):
    # Prefect's first flow replaces the root logger's handlers.
    monkeypatch.setattr(logging.getLogger("risklist"), "handlers", [caplog.handler])
    caplog.set_level("INFO", "risklist")
    frame, risk, rng = customers()
    frame["event"] = rng.random(len(frame)) < risk.to_numpy()
    study = write_study(tmp_path, frame, rest=LEARNING)
    flows.train(study)
    flows.score(study)
    flows.plan(study, as_of=date(2030, 1, 1), use=True)
    listed = latest(study, "targets")
    np.testing.assert_allclose(listed["effect"], 0.2 * listed["risk"])
    assert list(latest(study, "effect_updates")["used"]) == [0.2, 0.1]

    # The labels are still those from before the list, whatever else has changed.
    write_study(tmp_path, frame[::-1], rest=LEARNING)
    flows.train(study)
    assert "overlaps" not in caplog.text

    is_called = frame["id"].isin(listed.loc[listed["arm"] == "contact", "entity_id"])
    frame["event"] = rng.random(len(frame)) < risk.to_numpy() * np.where(is_called, 0.55, 1)
    write_study(tmp_path, frame, rest=LEARNING)
    flows.outcomes(study, "history.parquet")
    flows.train(study)
    assert re.search(r"a cut in events of [34]\d% for call \(by its control arms", caplog.text)
    flows.score(study)
    flows.plan(study, as_of=date(2030, 2, 1))
    listed, plan = latest(study, "targets"), latest(study, "campaigns").iloc[0]
    assert listed["risk"].sum() == pytest.approx(risk[listed["entity_id"]].sum(), rel=0.08)
    call = latest(study, "effect_updates").set_index("intervention").loc["call"]
    assert call["measured_low"] < 0.45 < call["measured_high"]
    assert call["assumed"] + 0.15 < call["used"] < call["measured"]
    assert plan["events_prevented"] == pytest.approx(plan["expected_events"] * call["used"])

    # Corrected outcomes show that calls do harm.
    frame.assign(event=frame["event"] | is_called).to_parquet(tmp_path / "harm.parquet")
    flows.outcomes(study, "harm.parquet", replace=True)
    flows.plan(write_study(tmp_path, frame, rest=re.sub(r'.*"text".*', "", LEARNING)))
    assert list(latest(study, "campaigns").iloc[0][["contacted", "bound"]]) == [0, "effect"]
    assert command("report", study) == command("show", study, "--all") == 0
    assert "No one gets call" in capsys.readouterr().out
    assert "No one gets call" in study.with_name("study-report.html").read_text()


WANTED = """
[[campaigns]]
name = "offers"
contacts = 1500
control_share = 0.4
learn = true
reasons = 0
interventions = [{ name = "coupon", cost = 1, reach = 0.5, efficacy = 2 }]
"""


def test_a_wanted_event_from_the_list_to_its_outcomes(tmp_path, capsys):
    frame, risk, rng = customers(size=5000)
    frame["event"] = rng.random(len(frame)) < risk.to_numpy()
    study = write_study(tmp_path, frame, data='goal = "cause"', rest=WANTED)
    flows.train(study)
    flows.score(study)
    flows.plan(study, as_of=date(2030, 1, 1), use=True)
    listed = latest(study, "targets")
    # Only the half who are reached can become certain.
    assert listed["risk"].max() > 0.4
    reached = np.minimum(3 * listed["risk"], 1)
    np.testing.assert_allclose(listed["effect"], (reached - listed["risk"]) / 2)

    is_sent = frame["id"].isin(listed.loc[listed["arm"] == "contact", "entity_id"])
    frame["event"] = rng.random(len(frame)) < risk.to_numpy() * np.where(is_sent, 2, 1)
    write_study(tmp_path, frame, data='goal = "cause"', rest=WANTED)
    flows.outcomes(study, "history.parquet")
    assert command("show", study, "--all") == command("report", study) == 0
    page = re.sub(r"<[^>]*>", " ", study.with_name("study-report.html").read_text())
    for text in (" ".join(capsys.readouterr().out.split()), page):
        assert "Contact gained events" in text
        assert "prevent" not in text.lower()

    # Taken as they stand, those outcomes would show that coupons prevent the event too.
    write_study(tmp_path, frame, rest=WANTED.replace("= 2 }", "= 0.2 }"))
    flows.plan(study)
    assert list(latest(study, "effect_updates").iloc[0][["lists", "used"]]) == [0, 0.1]
    assert "do not update its effects" in warnings_of(study, "plan")
