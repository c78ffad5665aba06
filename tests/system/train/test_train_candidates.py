"""Candidates of every kind, compared in one run."""

import json
import shutil
import sys

import numpy as np
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from studies import people, query, write_study

import risklist
from risklist.cli import execute
from risklist.flows import train

HISTORY = people(5000)
RATE = HISTORY["event"].mean()
QUICK = "[scoring]\nstrata = [0.1]\n[sample]\ncontrols_per_case = 4\n"
CANDIDATES = """[
    { name = "shifted", estimator = "logistic", params = { C = 1 } },
    { name = "weighted", estimator = "logistic", params = { C = 1 }, correction = "weights" },
    { name = "raw", estimator = "logistic", params = { C = 1 }, correction = "none" },
    { name = "smote", estimator = "logistic", params = { C = 1 }, resampler = "smote" },
    { name = "bayes", estimator = "sklearn.discriminant_analysis.LinearDiscriminantAnalysis" },
    { name = "oldest", rank_by = "age" },
]"""
OWN_MODULE = """
from sklearn.linear_model import LogisticRegression

class House(LogisticRegression):
    pass
"""


@pytest.fixture(scope="module")
def study(prefect_api, tmp_path_factory):
    file = write_study(tmp_path_factory.mktemp("many"), HISTORY, candidates=CANDIDATES, rest=QUICK)
    train(file)
    return file


@pytest.fixture(scope="module")
def models(study):
    return query(study, "from risklist.models").set_index("name")


@pytest.fixture(scope="module")
def measured(study):
    rows = query(study, "from risklist.metrics join risklist.models using (model_id)")
    return rows.pivot(index="name", columns="metric", values="value")


def test_each_candidate_is_stored_with_its_own_settings(models):
    assert models["correction"][["shifted", "weighted", "raw"]].tolist() == [
        "shift",
        "weights",
        "none",
    ]
    assert models["resampler"].dropna().to_dict() == {"smote": "smote"}
    assert models["estimator"]["oldest"] == "rule"
    assert json.loads(models["params"]["smote"]) == {"C": 1}


def test_all_are_measured_on_the_same_real_rows(study):
    held = query(study, "from risklist.holdout_risks").groupby("model_id")
    cases = HISTORY["event"].sum()
    assert held["is_case"].agg(["size", "sum"]).to_numpy().tolist() == [[5 * cases, cases]] * 6


def test_all_but_the_uncorrected_one_predict_the_populations_events(measured):
    ratios = measured["observed_expected"]
    assert ratios.drop("raw").to_numpy() == pytest.approx(1, abs=0.12)
    assert ratios["raw"] < 0.4


def test_the_shift_moves_only_the_intercept(models):
    shifted, raw = (json.loads(models["model"][name])["linear"] for name in ("shifted", "raw"))
    assert shifted["terms"] == raw["terms"]
    assert shifted["intercept"] - raw["intercept"] == pytest.approx(logit(RATE) - logit(0.2), 1e-4)


def test_an_uncorrected_model_has_skill_and_is_not_selected(models):
    assert models["has_skill"].all()
    assert not models["is_selected"]["raw"]


def test_a_rule_is_measured_by_its_columns_own_order(study, measured):
    sampled = HISTORY[HISTORY["id"].isin(query(study, "from risklist.samples")["entity_id"])]
    auc = roc_auc_score(sampled["event"], sampled["age"])
    assert measured["roc_auc"]["oldest"] == pytest.approx(auc)
    assert measured["roc_auc"]["shifted"] > auc


def test_the_selected_model_is_compared_with_each_other(study, models):
    compared = query(study, "from risklist.comparisons")
    lifts = query(study, "from risklist.lift_strata where top_fraction = 0.1").set_index("model_id")
    (selected,) = models[models["is_selected"]]["model_id"]
    assert {*compared["other_model_id"]} == {*models["model_id"]} - {selected}
    differences = lifts["lift"][selected] - lifts["lift"][compared["other_model_id"]]
    np.testing.assert_allclose(compared["lift_difference"], differences)
    assert (compared["lift_difference_low"] < compared["lift_difference_high"]).all()


def test_a_users_own_class_scores_until_its_module_is_gone(prefect_api, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    study = write_study(tmp_path, HISTORY, candidates='["house_model.House"]', rest=QUICK)
    (tmp_path / "house_model.py").write_text(OWN_MODULE)
    train(study)
    risks = risklist.load_model(study).predict_proba(HISTORY)[:, 1]
    assert risks.mean() == pytest.approx(RATE, rel=0.1)

    (tmp_path / "house_model.py").unlink()
    shutil.rmtree(tmp_path / "__pycache__", ignore_errors=True)
    del sys.modules["house_model"]
    with pytest.raises(risklist.RisklistError, match=r"house_model\.House can no longer be loaded"):
        risklist.load_model(study)


@pytest.mark.parametrize(
    ("candidate", "status", "message"),
    [
        ('"sklearn.tree.Absent"', 2, "sklearn.tree.Absent cannot be imported"),
        ('{ rank_by = "event" }', 2, "rank_by names the label"),
        ('{ rank_by = "smoker" }', 2, "holds no numbers or dates to rank by"),
        (
            '{ estimator = "sklearn.neighbors.KNeighborsClassifier", correction = "weights" }',
            1,
            'takes no weights; use the "shift" correction',
        ),
    ],
)
def test_a_candidate_that_cannot_work_is_refused_in_words(
    candidate, status, message, prefect_api, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(sys, "path", [*sys.path])
    study = write_study(tmp_path, HISTORY, candidates=f"[{candidate}]")
    assert execute(["train", str(study)]) == status
    assert message in capsys.readouterr().err
