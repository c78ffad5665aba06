import numpy as np
import pytest
from scored_studies import command, configure, latest, scored_study, warnings_of
from studies import people, query, write_study

import risklist
from risklist import RisklistError, flows

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

NOISE = people().assign(event=lambda rows: np.random.default_rng(1).permutation(rows["event"]))


def champion(study):
    return risklist.load_model(study).model_id


def scoring_model(study):
    flows.score(study)
    (model_id,) = set(latest(study, "scores")["model_id"])
    return model_id


def test_a_good_model_takes_over_and_can_be_rolled_back(tmp_path_factory, capsys):
    study = scored_study(tmp_path_factory)
    first = champion(study)
    people(seed=2, first_id=10_000).to_parquet(study.parent / "history.parquet")
    flows.train(study)
    second = champion(study)
    assert command("show", study) == 0
    assert f"stale: they come from model {first}" in capsys.readouterr().out
    assert scoring_model(study) == second != first

    assert command("promote", study, first) == 0
    assert scoring_model(study) == first
    assert set(latest(study, "lift_strata")["model_id"]) == {first}
    changes = query(study, "from risklist.promotions order by promoted_at")
    assert list(changes["model_id"]) == [first, second, first]
    assert "not clearly worse" in changes["reason"][1]
    assert changes["reason"][2] == "by hand"
    assert len(query(study, "from risklist.models")) == 2

    capsys.readouterr()
    assert command("models", study) == 0
    (line,) = (line for line in capsys.readouterr().out.splitlines() if "champion" in line)
    assert first in line
    assert command("promote", study, "nonesuch") == 2


def test_a_model_without_skill_does_not_replace_the_champion(tmp_path_factory):
    study = scored_study(tmp_path_factory)
    first = champion(study)
    NOISE.to_parquet(study.parent / "history.parquet")
    flows.train(study)
    assert champion(study) == first


def test_a_clearly_worse_model_does_not_replace_the_champion(tmp_path, caplog):
    flows.train(study := write_study(tmp_path))
    first = champion(study)
    rule = '[{ rank_by = "smokes" }]'
    later = people(20_000, seed=2, first_id=10_000).eval("smokes = smoker == 'current'")
    flows.train(write_study(tmp_path, later, candidates=rule))
    assert query(study, "from risklist.models")["has_skill"].all()
    assert champion(study) == first
    assert "clearly worse on rows that neither saw" in caplog.text


@pytest.mark.parametrize("data", ["", 'time = "day"'])
def test_a_worse_model_from_the_same_history_does_not_replace_the_champion(tmp_path, caplog, data):
    history = people(12_000).eval("is_old = age > 60")
    history["day"] = np.datetime64("2030-01-01") + history.index.to_numpy() % 300
    flows.train(study := write_study(tmp_path, history, data=data))
    first = champion(study)
    flows.train(write_study(tmp_path, history, data=data, candidates='[{ rank_by = "is_old" }]'))
    assert champion(study) == first
    assert "is worse on the same held-out rows" in caplog.text


def test_a_champion_whose_feature_is_now_ignored_is_replaced(tmp_path):
    history = people().assign(bill=lambda rows: rows["event"] * 900 + rows["age"])
    flows.train(study := write_study(tmp_path, history))
    leaky = champion(study)
    flows.train(write_study(tmp_path, history, data='ignore = ["bill"]'))
    assert champion(study) != leaky


def test_a_first_model_without_skill_scores_with_a_warning(tmp_path):
    flows.run(study := write_study(tmp_path, NOISE))
    assert len(latest(study, "scores")) == len(NOISE)
    assert "NO SKILL" in warnings_of(study, "score")


def test_manual_promotion_waits_for_a_person(tmp_path):
    study = configure(tmp_path / "study.toml", 'promotion = "manual"')
    people().to_parquet(tmp_path / "today.parquet")
    flows.train(study)
    with pytest.raises(RisklistError, match="No model has been approved"):
        flows.score(study)
    model_id = query(study, "from risklist.models")["model_id"].item()
    assert command("promote", study, model_id) == 0
    assert scoring_model(study) == model_id
