import json

import numpy as np
import pytest
from grouped_studies import grouped_study, rows
from scipy.special import logit
from scored_studies import latest

import risklist

pytestmark = pytest.mark.usefixtures("prefect_api")


@pytest.fixture(scope="module")
def study(prefect_api, tmp_path_factory):
    return grouped_study(tmp_path_factory)


def test_the_person_and_the_audited_columns_are_no_features(study):
    features = json.loads(latest(study, "models").features[0])
    assert [feature["name"] for feature in features] == ["age", "smoker", "bmi"]


def test_the_held_out_audit_counts_the_population_and_finds_the_group_that_is_missed(study):
    audits = latest(study, "audits", "position").set_index("group_name")
    assert list(audits.index) == ["North", "South", "Wales", "(missing)", "F", "M"]
    history = rows(0).fillna({"region": "(missing)"}).groupby("region").event
    regions = audits[audits.column_name == "region"]
    assert regions.events.to_dict() == history.sum().to_dict()
    assert regions.people.to_dict() == pytest.approx(history.size().to_dict(), rel=0.06)
    assert audits.calibration_gap["Wales"] == "higher"
    assert audits.calibration_gap[["F", "M"]].isna().all()


def test_explanations_add_up_to_the_logit_less_the_populations(study):
    model, frame = risklist.load_model(study), rows(1).set_index("id")
    parts, logits = model.explain(frame), logit(model.predict_proba(frame)[:, 1])
    assert (list(parts), list(parts.index)) == (["age", "smoker", "bmi"], list(frame.index))
    constants = logits - parts.sum(axis=1)
    assert np.ptp(constants) < 1e-9
    assert constants.iloc[0] == pytest.approx(logits.mean(), abs=0.05)
