import numpy as np
import pytest
from scored_studies import command, latest, population, risks, scored_study, warnings_of
from studies import CAMPAIGN, people, query

from risklist import CheckError, flows

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

TODAY = population()
FAULTS = {
    "population_rows": (TODAY[:0], "has no rows to score"),
    "population_features": (TODAY.rename(columns={"age": "ages"}), "age. Did you mean 'ages'"),
    "population_ids_present": (TODAY.assign(id=TODAY["id"][2:]), "id is missing in 2 rows"),
    "population_ids_unique": (TODAY.replace("000001", "000000"), "1 rows of population repeat"),
    "population_size": (TODAY[:2000], "has 2,000 rows; the last run had 4,000"),
    "missing_share:age": (TODAY.assign(age=np.nan), "age is missing in 100% of the population"),
    "unseen_categories:smoker": (TODAY.assign(smoker=TODAY["smoker"].str[0]), "does not know"),
    "distribution:age": (TODAY.assign(age=TODAY["age"] * 12), "age is distributed unlike"),
    "mean_risk": (
        TODAY.assign(age=TODAY["age"] + 30, smoker=TODAY["smoker"].replace("never", "current")),
        "The mean risk is",
    ),
}


def with_population(tmp_path_factory, today, *rest):
    study = scored_study(tmp_path_factory, *rest)
    today.to_parquet(study.parent / "today.parquet", index=False)
    return study


def missed(study):
    checks = query(study, "from risklist.checks where not passed")
    return dict(zip(checks["name"], checks["severity"], strict=True))


@pytest.mark.parametrize("check", FAULTS)
def test_a_gross_fault_fails_and_leaves_the_last_scores(tmp_path_factory, capsys, check):
    today, message = FAULTS[check]
    study = with_population(tmp_path_factory, today)
    before = risks(study)
    assert command("score", study) == 1
    assert message in capsys.readouterr().err
    assert missed(study)[check] == "fail"
    assert risks(study).equals(before)


@pytest.mark.parametrize(("age", "said"), [(np.nan, "age is missing"), (55, "age has one value")])
def test_a_small_new_population_without_its_best_feature_stops(tmp_path_factory, age, said):
    study = scored_study(tmp_path_factory)
    TODAY[:900].assign(age=age).to_parquet(study.parent / "few.parquet")
    study.write_text(study.read_text().replace("today.parquet", "few.parquet"))
    with pytest.raises(CheckError, match=said):
        flows.score(study)
    flows.score(study, accept_drift=True)
    assert len(risks(study)) == 900


def test_a_model_of_another_event_neither_scores_nor_plans(tmp_path_factory, capsys):
    study = scored_study(tmp_path_factory, CAMPAIGN)
    study.write_text(study.read_text().replace('label = "event"', 'label = "event"\npositive = 0'))
    for stage in ("score", "plan"):
        assert command(stage, study) == 1
        assert "predicts event = '1', but the study is now about" in capsys.readouterr().err


def test_a_stationary_population_raises_nothing(tmp_path_factory):
    study = scored_study(tmp_path_factory)
    for seed in range(2, 6):
        people(3900 + 40 * seed, seed).to_parquet(study.parent / "today.parquet")
        flows.score(study)
    assert not missed(study)


@pytest.mark.parametrize(("action", "found"), [("auto", "warn"), ("fail", "fail"), ("off", None)])
def test_a_mild_change_warns_fails_or_passes_as_set(tmp_path_factory, action, found):
    setting = f'[checks.drift]\npopulation_size = "{action}"'
    study = with_population(tmp_path_factory, TODAY[:3200], setting)
    assert command("score", study) == (found == "fail")
    assert missed(study).get("population_size") == found


def test_a_change_that_was_accepted_once_only_warns_from_then_on(tmp_path_factory):
    study = with_population(tmp_path_factory, TODAY.assign(smoker=None))
    with pytest.raises(CheckError, match="run with accept_drift=True"):
        flows.score(study)
    flows.score(study, accept_drift=True)
    run_id = flows.score(study)
    assert set(latest(study, "scores")["run_id"]) == {run_id}
    assert "smoker is missing in 100%" in warnings_of(study, "score")


def test_a_jump_in_prevalence_stops_training(tmp_path_factory):
    study, history = scored_study(tmp_path_factory), people()
    history.loc[:600, "event"] = 1
    history.to_parquet(study.parent / "history.parquet")
    with pytest.raises(CheckError, match="in the last training run it was"):
        flows.train(study)
    assert missed(study) == {"prevalence_drift": "fail"}
