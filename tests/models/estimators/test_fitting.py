from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from risklist.errors import SettingsError
from risklist.models.data.dataset import Dataset
from risklist.models.data.features import Feature
from risklist.models.estimators.cross_fitting import Learner, check_candidate, cross_fit
from risklist.models.estimators.resampling import RESAMPLERS
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.evaluation.importances import likely_leaks
from risklist.settings.study import Candidate

FEATURES = (
    Feature("x", "number"),
    Feature("noise", "number"),
    Feature("kind", "category", (*"abc",)),
)


def population(seed, size=20_000):
    rng = np.random.default_rng(seed)
    matrix = np.c_[rng.normal(size=(size, 2)), rng.integers(0, 3, size)]
    matrix[rng.random(size) < 0.1, 1] = np.nan
    risk = expit(matrix[:, 0] + (matrix[:, 2] == 1) - 5.3)
    return matrix, rng.random(size) < risk, risk


def sample():
    matrix, cases, _ = population(0)
    drawn = np.r_[np.flatnonzero(cases), np.flatnonzero(~cases)[:1200]]
    weights = np.where(cases, 1, (~cases).sum() / 1200)
    return Dataset(FEATURES, matrix[drawn], cases[drawn], weights[drawn], drawn)


ROWS = sample()
FUTURE, _, TRUE_RISK = population(1)


def fit(rows=ROWS, **candidate):
    return cross_fit(Candidate.model_validate(candidate), rows, correction="shift", seed=0)


def assert_calibrated(fitted):
    assert ROWS.weights @ fitted.risks == pytest.approx(ROWS.cases.sum(), rel=0.15)
    assert fitted.model.risks(FUTURE).mean() == pytest.approx(TRUE_RISK.mean(), rel=0.2)


@pytest.mark.parametrize("correction", ["shift", "weights"])
@pytest.mark.parametrize("estimator", ["logistic", "boosted_trees", "blend"])
def test_corrected_risks_follow_the_true_ones(estimator, correction):
    fitted = fit(estimator=estimator, correction=correction)
    assert_calibrated(fitted)
    risks = fitted.model.risks(FUTURE)
    assert np.corrcoef(np.log(risks), np.log(TRUE_RISK))[0, 1] > 0.8
    assert (RiskModel.from_json(fitted.model.to_json()).risks(FUTURE) == risks).all()


@pytest.mark.parametrize("resampler", RESAMPLERS)
def test_resampled_risks_are_calibrated(resampler):
    assert_calibrated(fit(estimator="logistic", params={"C": 1}, resampler=resampler))


def test_trees_on_made_up_rows_are_calibrated():
    assert_calibrated(fit(estimator="boosted_trees", params={"max_iter": 60}, resampler="smote"))


@pytest.mark.parametrize(
    "estimator", ["logistic", "boosted_trees", "sklearn.linear_model.LogisticRegression"]
)
def test_class_weighted_risks_are_calibrated(estimator):
    assert_calibrated(fit(estimator=estimator, params={"class_weight": "balanced"}))


def test_an_entity_lies_in_one_fold_and_cases_are_dealt_evenly():
    rows = replace(ROWS, entities=np.random.default_rng(0).integers(0, 400, len(ROWS)))
    folds = rows.folds(5, 0)
    assert len({*zip(rows.entities, folds, strict=True)}) == len({*rows.entities})
    assert np.ptp(np.bincount(folds, rows.cases)) <= 4


def test_memorising_an_entity_earns_nothing_on_held_out_rows():
    rng = np.random.default_rng(0)
    entities = np.arange(400).repeat(4)
    cases = (rng.random(400) < 0.3)[entities]
    rows = Dataset(
        FEATURES[:2], rng.normal(size=(400, 2))[entities], cases, np.ones(1600), entities
    )
    risks = fit(rows, estimator="sklearn.tree.DecisionTreeClassifier").risks
    assert abs(risks[cases].mean() - risks[~cases].mean()) < 0.15


def test_a_rule_keeps_its_order_where_the_data_would_reverse_it():
    model = fit(ROWS.only(["x"]), rank_by="x", ascending=True).model
    assert (np.diff(model.risks(np.array([[-1], [0], [1], [np.nan]]))) < 0).all()


def test_only_a_feature_that_separates_the_labels_is_called_a_leak():
    assert not list(likely_leaks(ROWS, 0))
    matrix = ROWS.matrix.copy()
    matrix[:, 1] = np.where(ROWS.cases, 1, np.nan)
    matrix[:, 2] = ROWS.cases
    found = dict(likely_leaks(replace(ROWS, matrix=matrix), 0))
    assert found == {"Whether noise is missing": 1, "kind": 1}


@pytest.mark.parametrize(
    ("candidate", "message"),
    [
        ({"estimator": "sklearn.tree.Absent"}, "cannot be imported"),
        ({"estimator": "sklearn.svm.LinearSVC"}, "no predict_proba"),
        ({"estimator": "logistic", "params": {"C": -1}}, "params of candidate logistic"),
        ({"estimator": "boosted_trees", "params": {"depth": 3}}, "Invalid parameter 'depth'"),
    ],
)
def test_a_wrong_candidate_is_refused_before_fitting(candidate, message):
    with pytest.raises(SettingsError, match=message):
        check_candidate(Candidate.model_validate(candidate), 0)


def test_averaged_trees_keep_the_mean_risk_of_their_members():
    learner = Learner(Candidate(name="boosted_trees"), "shift", {}, seed=0)
    members = learner.fit_folds(ROWS, ROWS.folds(5, 0))[0]
    level = np.mean([expit(member.logits(FUTURE)) for member in members])
    assert fit(estimator="boosted_trees").model.risks(FUTURE).mean() == pytest.approx(level, 0.005)
