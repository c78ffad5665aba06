"""From raw tables to lists, outcomes and a backtest, by the commands."""

import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scored_studies import command, latest
from studies import query

import risklist
from risklist import flows
from risklist.cli import execute
from risklist.cli.demos.gym import gym

pytestmark = pytest.mark.usefixtures("prefect_api")

DAY, HORIZON = pd.Timestamp("2024-09-01"), pd.Timedelta(days=30)
TABLES = gym(count=1500, until=date(2024, 11, 15))
FEATURES = '["age", "plan", "visits_count_30d", "visits_days_since_last"]'


def save(folder, tables):
    for name in ("members", "visits", "cancellations"):
        tables[name].to_parquet(folder / f"{name}.parquet", index=False)


def cancelled(first, end):
    rows = TABLES["cancellations"]
    days = pd.to_datetime(rows["cancelled_on"])
    return set(rows.loc[(days >= first) & (days < end), "member_id"])


def at_risk(day):
    members = TABLES["members"]
    joined = members.loc[pd.to_datetime(members["joined_on"]) <= day, "member_id"]
    return set(joined) - cancelled(pd.Timestamp.min, day)


@pytest.fixture(scope="module")
def original(tmp_path_factory, prefect_api):
    folder = tmp_path_factory.mktemp("gym")
    study = folder / "study.toml"
    save(folder, TABLES)
    members, *events = (
        str(folder / f"{n}.parquet") for n in ("members", "visits", "cancellations")
    )
    options = ["--predict", "cancellations", "--horizon-days", "30", "-o", str(study)]
    assert execute(["init", members, "--events", *events, *options]) == 0
    text = study.read_text().replace(f"{folder}/", "").replace('"boosted_trees", "blend", ', "")
    text = text.replace('"week"', '"month"')
    text = text.replace("ignore = []", f'features = {FEATURES}\ncarry = ["visits_count_7d"]')
    study.write_text(text + 'cooldown_days = 45\neligible = "days_since_joined_on >= 60"\n')
    flows.run(study, as_of=DAY.date())
    return study


@pytest.fixture
def study(original, tmp_path):
    shutil.copytree(original.parent, tmp_path, dirs_exist_ok=True)
    return tmp_path / "study.toml"


def test_those_at_risk_are_scored_on_the_features_that_the_command_shows(study):
    file = study.with_name("features.parquet")
    assert command("features", study, "--as-of", DAY.date(), "-o", file) == 0
    features = pd.read_parquet(file).set_index("member_id")
    scores = latest(study, "scores").set_index("entity_id")["risk"]
    assert set(scores.index) == set(features.index) == at_risk(DAY)
    risks = risklist.load_model(study).predict_proba(features)[:, 1]
    np.testing.assert_allclose(scores[features.index], risks)
    listed = features.loc[latest(study, "targets")["entity_id"]]
    assert listed["days_since_joined_on"].min() >= 60


def test_nothing_on_or_after_the_day_changes_a_risk(study):
    before = latest(study, "scores", "entity_id")[["entity_id", "risk"]]
    visits, left = TABLES["visits"], TABLES["cancellations"]
    is_later = visits["arrived_at"] >= DAY
    added = visits[is_later].head(900).assign(arrived_at=DAY, minutes=5000, activity="sauna")
    moved = left["cancelled_on"].where(left["cancelled_on"] < DAY.date(), DAY.date())
    changed = {
        "visits": pd.concat([added, visits[~is_later]]),
        "cancellations": left.assign(cancelled_on=moved),
    }
    save(study.parent, TABLES | changed)
    study.with_name("results.duckdb").unlink()
    flows.train(study, as_of=DAY.date())
    flows.score(study, as_of=DAY.date())
    after = latest(study, "scores", "entity_id")[["entity_id", "risk"]]
    pd.testing.assert_frame_equal(after, before, check_exact=True)


def test_an_earlier_day_neither_uses_nor_displaces_a_later_model(study, capsys):
    champion = risklist.load_model(study).model_id
    assert command("run", study, "--as-of", "2024-08-01") == 1
    said = capsys.readouterr().err
    assert "stays: it was trained on later days" in said
    assert "Use --as-of 2024-09-01 or later" in said
    assert risklist.load_model(study).model_id == champion


def test_refresh_records_outcomes_once_the_horizon_has_passed_and_cools_down(study, capsys):
    file = study.with_name("list.csv")
    assert command("export", study, "-o", file) == 0
    first = set(pd.read_csv(file)["entity_id"])
    assert flows.outcomes(study, as_of=date(2024, 9, 30)) == ""
    flows.refresh(study, as_of=date(2024, 10, 1))
    known = query(study, "from risklist.known_outcomes")
    assert set(known["entity_id"]) == at_risk(DAY)
    cases = set(known.loc[known["is_case"], "entity_id"])
    assert cases == cancelled(DAY, DAY + HORIZON) != set()
    assert first.isdisjoint(latest(study, "targets")["entity_id"])

    left = TABLES["cancellations"]
    save(study.parent, TABLES | {"cancellations": left[left["member_id"] != min(cases)]})
    assert command("outcomes", study) == 0
    assert "its outcomes stay as they are" in capsys.readouterr().err
    assert len(query(study, "from risklist.known_outcomes")) == len(known)


def test_outcomes_are_refused_if_the_events_ids_were_saved_another_way(study, capsys):
    left = TABLES["cancellations"]
    respelt = left.assign(member_id=left["member_id"].str.lower())
    save(study.parent, TABLES | {"cancellations": respelt})
    assert command("outcomes", study) == 1
    assert "but for how they were saved" in capsys.readouterr().err
    assert query(study, "from risklist.known_outcomes").empty


def test_a_backtest_finds_what_a_run_on_the_day_does_and_leaves_it_alone(study, capsys):
    tables = ("scores", "targets", "models")
    before = [latest(study, table) for table in tables]
    days = ["--from", "2024-09-01", "--to", "2024-10-01", "--retrain-every", 2]
    assert command("backtest", study, "--top", 100, *days) == 0
    for table, rows in zip(tables, before, strict=True):
        pd.testing.assert_frame_equal(latest(study, table), rows)
    rows = latest(study, "backtests").set_index(["as_of", "ranking"])
    assert len(rows) == 6
    assert set(rows["trained_as_of"]) == {DAY}
    cases, scores = cancelled(DAY, DAY + HORIZON), before[0]
    top = scores.nlargest(100, "risk")
    model = rows.loc[(DAY, "model")]
    assert (model["people"], model["events"]) == (len(scores), len(cases))
    assert model["found"] == top["entity_id"].isin(cases).sum()
    assert model["expected"] == pytest.approx(top["risk"].sum())
    assert rows["found"][DAY, "random"] == pytest.approx(100 * len(cases) / len(scores))
    found = rows["found"].groupby("ranking").sum()
    gains = latest(study, "backtest_gains").set_index("ranking")["gain"]
    assert gains.to_dict() == pytest.approx((found["model"] - found.drop("model")).to_dict())
    by_day = latest(study, "backtests").groupby("ranking")["gain"].sum()
    assert by_day.drop("model").to_dict() == pytest.approx(gains.to_dict())
    assert "The rule longest_quiet would have found" in capsys.readouterr().out
    assert 'id="backtest-days"' in study.with_name("study-report.html").read_text()
