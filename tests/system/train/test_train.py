"""One training run on a history with every kind of column, and what it leaves behind."""

import json

import numpy as np
import pandas as pd
import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import ArtifactFilter
from sklearn import metrics
from studies import people, query, write_study

import risklist
from risklist.flows import train

COUNT = 8000


def untidy_history():
    rng, history = np.random.default_rng(1), people(COUNT)
    return history.assign(
        event=history["event"].astype("Int64").mask(np.arange(COUNT) % 10 == 0),
        insured=pd.array(rng.choice([True, False, None], COUNT), "boolean"),
        joined=pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 3000, COUNT), "D"),
        town=[f"town {number}" for number in rng.integers(0, 400, COUNT)],
        plan=np.where(np.arange(COUNT) < 3, "trial", rng.choice(["gold", "basic"], COUNT)),
        notes=[
            f"Called on day {row} and left a message about the coming renewal."
            for row in history.index
        ],
        account_number=rng.permutation(COUNT) + 5000,
        token=[f"{number:x}" for number in rng.integers(2**40, 2**41, COUNT)],
        country="NL",
        fax=np.nan,
    )


HISTORY = untidy_history()
CASES, CONTROLS = (int((HISTORY["event"] == label).sum()) for label in (1, 0))
RATE = CASES / (CASES + CONTROLS)


@pytest.fixture(scope="module")
def study(prefect_api, tmp_path_factory):
    file = write_study(
        tmp_path_factory.mktemp("untidy"),
        HISTORY,
        top='name = "Untidy_history"\n',
        candidates='["logistic", "boosted_trees"]',
        rest="[sample]\ncontrols_per_case = 10",
    )
    train(file)
    return file


@pytest.fixture(scope="module")
def run(study):
    return query(study, "from risklist.latest_runs").iloc[0]


@pytest.fixture(scope="module")
def held_out(study):
    return query(study, "from risklist.holdout_risks join risklist.models using (model_id)")


def test_a_null_label_is_unknown_and_never_a_control(study, run):
    assert (run["people"], run["cases"], run["unknown_labels"]) == (COUNT, CASES, COUNT / 10)
    rates = query(study, "select population_rate from risklist.models")["population_rate"]
    assert rates.tolist() == pytest.approx([RATE, RATE])


def test_the_sample_is_every_case_and_the_stated_controls(study):
    sampled = query(study, "from risklist.samples").merge(
        HISTORY, left_on="entity_id", right_on="id"
    )
    assert sampled["entity_id"].is_unique
    assert sampled["event"].value_counts(dropna=False).to_dict() == {1: CASES, 0: 10 * CASES}
    assert sampled["is_case"].tolist() == (sampled["event"] == 1).tolist()


def test_every_check_of_history_is_recorded(study):
    checks = query(study, "from risklist.latest_checks").set_index("name")
    assert checks["passed"].all()
    assert checks["observed"].to_dict() == pytest.approx(
        {
            "history_rows": COUNT,
            "label_values": 2,
            "positive_label_known": 1,
            "enough_cases": CASES,
            "enough_controls": CONTROLS,
            "prevalence": RATE,
            "history_ids_present": 0,
            "history_ids_unique": 0,
            "sample_rate": 1 / 11,
        }
    )


def test_each_kind_of_column_is_a_feature(study):
    stored = json.loads(query(study, "select features from risklist.models").iloc[0, 0])
    features = {feature["name"]: feature for feature in stored}
    assert {name: feature["kind"] for name, feature in features.items()} == {
        "age": "number",
        "smoker": "category",
        "bmi": "number",
        "insured": "boolean",
        "joined": "date",
        "town": "category",
        "plan": "category",
    }
    assert sorted(features["plan"]["categories"]) == ["basic", "gold"]
    sampled = query(study, "from risklist.samples")["entity_id"]
    rows = HISTORY["town"][HISTORY["id"].isin(sampled)].value_counts()
    assert set(features["town"]["categories"]) == set(rows.index[rows >= 5])


def test_ids_free_text_and_idle_columns_are_left_out_with_a_warning(run):
    assert list(run["warnings"]) == [
        "notes is left out: it looks like free text.",
        "account_number is left out: it looks like an id.",
        "token is left out: nearly every value is different, as in an id or free text.",
        "country is left out: it has only one value.",
        "fax is left out: it is empty.",
    ]


def test_held_out_rows_are_weighted_to_the_population(held_out):
    totals = held_out.groupby(["name", "is_case"])["weight"].sum()
    assert totals.tolist() == pytest.approx([CONTROLS, CASES] * 2)


def test_metrics_are_scikit_learns_on_the_weighted_rows(study, held_out):
    stored = query(study, "from risklist.latest_metrics").set_index(["model_id", "metric"])["value"]
    for model_id, rows in held_out.groupby("model_id"):
        labels, risks, weighted = rows["is_case"], rows["risk"], {"sample_weight": rows["weight"]}
        expected = {
            "roc_auc": metrics.roc_auc_score(labels, risks, **weighted),
            "log_loss": metrics.log_loss(labels, risks, **weighted),
            "brier_score": metrics.brier_score_loss(labels, risks, **weighted),
            "average_precision": metrics.average_precision_score(labels, risks, **weighted),
            "threshold": RATE,
            "f1": metrics.f1_score(labels, risks >= RATE, **weighted),
        }
        assert stored[model_id][list(expected)].to_dict() == pytest.approx(expected)
        assert stored[model_id]["observed_expected"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("metric", ["log_loss", "levelled_log_loss"])
def test_the_lowest_held_out_log_loss_is_selected(study, metric):
    losses = query(study, f"from risklist.metrics where metric = '{metric}' order by value")
    assert losses["is_selected"].tolist() == [True, False]


def test_holdout_strata_cut_the_weighted_population(study, held_out):
    ranked = held_out[held_out["is_selected"]].sort_values("risk", ascending=False)
    strata = query(study, "from risklist.latest_lift_strata order by top_fraction")
    people_in_top = np.ceil((strata["top_fraction"] * (CASES + CONTROLS)).round(6))
    events = np.interp(
        people_in_top, np.r_[0, ranked["weight"].cumsum()], np.r_[0, ranked["is_case"].cumsum()]
    )
    assert strata["basis"].tolist() == ["holdout"] * 109
    np.testing.assert_allclose(strata["people"], people_in_top)
    np.testing.assert_allclose(strata["lift"], events / people_in_top / RATE, atol=1e-6)


def test_each_model_says_what_it_leans_on(study):
    found = query(study, "from risklist.importances order by abs(value) desc")
    leading = found.groupby("kind")["feature"].first().to_dict()
    assert leading == {"coefficient": "age", "permutation": "age"}


def test_the_loaded_model_gives_the_population_its_rate(study):
    risks = risklist.load_model(study).predict_proba(HISTORY)
    assert risks[:, 1].mean() == pytest.approx(RATE, rel=0.1)
    np.testing.assert_allclose(risks.sum(axis=1), 1)


def test_an_unseen_category_scores_as_a_rare_one_and_no_row_is_dropped(study):
    rows = HISTORY.iloc[[5] * 3].assign(plan=["trial", "platinum", None], age=[50, 50, None])
    risks = risklist.load_model(study).predict_proba(rows)[:, 1]
    assert risks[0] == risks[1]
    assert 0 < risks[2] < 1


def test_a_frame_without_a_feature_is_refused(study):
    with pytest.raises(risklist.SettingsError, match="lacks the model's features: age"):
        risklist.load_model(study).predict_proba(HISTORY.drop(columns="age"))


def test_the_strata_are_left_as_an_artifact(study, run):
    with get_client(sync_client=True) as client:
        of_run = ArtifactFilter(flow_run_id={"any_": [run["prefect_run_id"]]})
        (artifact,) = client.read_artifacts(artifact_filter=of_run)
    strata = query(study, "from risklist.latest_lift_strata").set_index("top_fraction")["lift"]
    shown = {row["top_fraction"]: row["lift"] for row in json.loads(artifact.data)}
    assert artifact.key == "risklist-untidy-history-train-lift-strata"
    assert {0.01, 0.03} <= set(shown)
    assert shown == pytest.approx(strata[list(shown)].to_dict())
