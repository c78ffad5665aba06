"""Values far outside training."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.special import expit

from risklist.models.data.dataset import Dataset
from risklist.models.data.features import Feature
from risklist.models.data.profile import Profile, far_out
from risklist.models.estimators.cross_fitting import cross_fit
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.older_formats import from_format_1
from risklist.settings.study import Candidate
from risklist.tasks.db import Workspace, connect
from risklist.tasks.score.batches.batch import Batch, Job, score_batch

FEATURES = (Feature("x", "number"), Feature("y", "number"))
RNG = np.random.default_rng(0)
MATRIX = RNG.uniform(-2, 2, (600, 2))
CASES = RNG.random(600) < expit(MATRIX @ [1.5, -1] - 1)
ROWS = Dataset(FEATURES, MATRIX, CASES, np.ones(600), np.arange(600))
LOW, HIGH = MATRIX.min(axis=0), MATRIX.max(axis=0)
FAR = np.array([[3e6, 0], [0, -999], [-1e300, np.nan], [0.5, 0.25], [np.nan, np.nan]])


def fit(rows=ROWS, **candidate):
    fitted = cross_fit(Candidate.model_validate(candidate), rows, correction="shift", seed=0)
    return fitted.model


@pytest.mark.parametrize("estimator", ["logistic", "sklearn.naive_bayes.GaussianNB"])
def test_a_far_out_value_scores_as_the_most_extreme_in_training(estimator):
    model = RiskModel.from_json(fit(name="m", estimator=estimator).to_json())
    np.testing.assert_array_equal(model.risks(FAR), model.risks(np.clip(FAR, LOW, HIGH)))
    assert model.risks(FAR)[0] > model.risks(np.array([[HIGH[0] - 0.1, 0]]))[0]


def test_a_rule_keeps_its_order_beyond_training():
    model = fit(ROWS.only(["x"]), name="m", rank_by="x")
    assert (np.diff(model.risks(np.array([[2.0], [3.0], [4.0]]))) > 0).all()


def test_a_batch_scores_far_out_values_as_the_model_does(tmp_path):
    model, file = fit(name="m", estimator="logistic"), tmp_path / "model.json"
    file.write_text(model.to_json())
    rows = ", ".join(f"(0, {i}, '{x}'::double, '{y}'::double)" for i, (x, y) in enumerate(FAR))
    relation = f"(from (values {rows}) as t(risklist_part, risklist_position, x, y))"
    workspace, batch = Workspace(tmp_path), Batch(0, 0, len(FAR))
    job = Job(workspace, relation, "risklist_position", ("x", "y"), file, "", (), tmp_path)
    with connect(workspace) as con:
        score_batch(con, job, batch)
    risks = pq.read_table(tmp_path / batch.file_name)["risk"]
    np.testing.assert_allclose(risks, model.risks(np.clip(FAR, LOW, HIGH)), rtol=1e-12)


def in_format_1(model):
    """The model's row as format 1 stored it, brought forward."""
    later = {"range", "ranges", "barely_kept", "recipe", "swing"}

    def without_later_keys(text):
        kept = json.loads(text, object_hook=lambda d: {k: d[k] for k in d.keys() - later})
        return json.dumps(kept)

    profiles = [vars(Profile.of(f, MATRIX[:, j], np.ones(600))) for j, f in enumerate(FEATURES)]
    stored = {"model": model.to_json(), "profile": json.dumps(profiles)}
    return from_format_1({key: without_later_keys(text) for key, text in stored.items()})


@pytest.mark.parametrize("estimator", ["logistic", "sklearn.naive_bayes.GaussianNB"])
def test_a_model_of_format_1_is_held_to_no_range(estimator):
    model = fit(name="m", estimator=estimator)
    older = RiskModel.from_json(in_format_1(model)["model"])
    np.testing.assert_array_equal(older.risks(MATRIX), model.risks(MATRIX))
    beyond = np.array([[3.0, 0]])
    assert older.risks(beyond) > model.risks(beyond)


def test_far_out_values_are_counted_with_or_without_a_stored_range():
    trained = Profile.of(FEATURES[0], MATRIX[:, 0], np.ones(600))
    column = np.array([0, 5, -999, 3e6, np.nan])
    assert far_out(trained, column) == 2
    older = Profile(**json.loads(in_format_1(fit(name="m", estimator="logistic"))["profile"])[0])
    assert far_out(older, column) == 1
    low, high = np.quantile(MATRIX[:, 0], [0.05, 0.95])
    assert far_out(older, high + (high - low) * np.array([990, 1010])) == 1
