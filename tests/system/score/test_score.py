import logging
import math
import shutil
from fractions import Fraction

import duckdb
import numpy as np
import pytest
from studies import people, query, write_study

import risklist
from risklist import RisklistError, flows
from risklist.tasks.score.batches import scheduling

TODAY = people(3000, seed=1).drop(columns="event")
TODAY.loc[:20, "smoker"] = "vapes"
TODAY.loc[21:40, "smoker"] = None
TODAY.loc[41:50, "bmi"] = np.inf
CANDIDATES = {
    "logistic": '["logistic"]',
    "trees": '["boosted_trees"]',
    "own": '[{ estimator = "sklearn.linear_model.LogisticRegression" }]',
}
POPULATION = 'population = "today.parquet"'


@pytest.fixture(scope="module")
def scored(prefect_api, tmp_path_factory):
    """A study of each kind of model, trained and scored with default settings."""
    studies = {}
    for kind, candidates in CANDIDATES.items():
        folder = tmp_path_factory.mktemp(kind)
        studies[kind] = write_study(folder, data=POPULATION, candidates=candidates)
        TODAY.to_parquet(folder / "today.parquet")
        flows.run(studies[kind])
    return studies


@pytest.fixture
def again(scored, tmp_path):
    def copy(kind="logistic", scoring="", today=TODAY, data=POPULATION, top=""):
        shutil.copy(scored[kind].parent / "results.duckdb", tmp_path)
        today.to_parquet(tmp_path / "today.parquet", index=False)
        rest = f"[scoring]\n{scoring}"
        return write_study(tmp_path, data=data, candidates=CANDIDATES[kind], rest=rest, top=top)

    return copy


def risks(study):
    scores = query(study, "from risklist.latest_scores order by entity_id")
    return scores.set_index("entity_id")["risk"]


@pytest.mark.parametrize("kind", CANDIDATES)
def test_everyone_gets_the_loaded_models_risk(scored, kind):
    expected = risklist.load_model(scored[kind]).predict_proba(TODAY)[:, 1]
    assert list(risks(scored[kind]).index) == list(TODAY["id"])
    assert risks(scored[kind]).to_numpy() == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("kind", CANDIDATES)
def test_batch_size_threads_and_row_order_do_not_change_risks(scored, again, kind):
    study = again(kind, "batch_rows = 173\nthreads = 3", TODAY.sample(frac=1, random_state=0))
    flows.score(study)
    exact = 1e-12 if kind == "own" else 0
    assert risks(study).to_numpy() == pytest.approx(risks(scored[kind]), rel=exact, abs=0)


@pytest.mark.parametrize(
    "source", ["members", "a_view", "select * from members;", "parts/*.csv", "parts/*.parquet"]
)
def test_every_form_of_source_gives_the_same_risks(scored, again, tmp_path, source):
    (tmp_path / "parts").mkdir()
    for number, part in enumerate((TODAY[:1000], TODAY[1000:])):
        part.to_csv(tmp_path / "parts" / f"{number}.csv", index=False)
        part.to_parquet(tmp_path / "parts" / f"{number}.parquet", index=False)
    with duckdb.connect(tmp_path / "warehouse.duckdb") as con:
        con.from_df(TODAY).create("members")
        con.execute("create view a_view as from members")
    top = 'database = "warehouse.duckdb"'
    study = again(scoring="batch_rows = 700", data=f'population = "{source}"', top=top)
    flows.score(study)
    assert risks(study).equals(risks(scored["logistic"]))


@pytest.mark.parametrize("buckets", [2**16, 3])
def test_cut_offs_are_exact_with_heavy_ties(again, monkeypatch, buckets):
    monkeypatch.setattr("risklist.tasks.score.cut_offs.BUCKETS", buckets)
    study = again("trees", today=TODAY.assign(age=TODAY["age"] // 20 * 20 + 9, bmi=27.0))
    flows.score(study, accept_drift=True)
    ranked = np.sort(risks(study))[::-1]
    assert len(set(ranked)) < 30
    strata = query(study, "from risklist.latest_lift_strata where basis = 'expected'")
    assert len(strata) == 109
    for row in strata.itertuples():
        count = math.ceil(Fraction(str(row.top_fraction)) * len(ranked))
        assert (row.people, row.min_risk) == (count, ranked[count - 1])
        assert row.events == pytest.approx(ranked[:count].sum())
    for row in query(study, "select distinct risk, stratum from risklist.latest_scores").values:
        assert row[1] == strata["top_fraction"][strata["min_risk"] <= row[0]].min()


def interrupted(study, monkeypatch, after):
    """Fail the run once `after` batches are done. What is returned lists each batch scored."""
    done, score_batch = [], scheduling.score_batch

    def failing_once(con, job, batch, stop):
        if len(done) >= after and not recovered:
            raise RisklistError("Stopped.")
        score_batch(con, job, batch, stop)
        done.append(batch)

    recovered = False
    monkeypatch.setattr(scheduling, "score_batch", failing_once)
    with pytest.raises(RisklistError, match="Stopped"):
        flows.score(study)
    recovered = True
    done.clear()
    return done


def test_an_interrupted_run_resumes_from_its_finished_batches(scored, again, monkeypatch, caplog):
    study = again("trees", "batch_rows = 300\nthreads = 1")
    done = interrupted(study, monkeypatch, after=4)
    with caplog.at_level(logging.INFO, "risklist"):
        flows.score(study)
    assert len(done) == 6
    assert "Resuming: 4 of 10 batches" in caplog.text
    assert risks(study).equals(risks(scored["trees"]))


@pytest.mark.parametrize("changed", ["source", "model", "settings"])
def test_nothing_is_resumed_after_a_change(again, monkeypatch, changed):
    study, today = again(scoring="batch_rows = 300\nthreads = 1"), TODAY
    done = interrupted(study, monkeypatch, after=4)
    if changed == "source":
        today = TODAY.assign(age=TODAY["age"].to_numpy()[::-1])
        today.to_parquet(study.parent / "today.parquet")
    elif changed == "model":
        study.write_text("seed = 1\n" + study.read_text())
        flows.train(study)
    else:
        study.write_text(study.read_text() + "\n[read]\nmissing = [18]")
    flows.score(study)
    assert len(done) == 10
    expected = risklist.load_model(study).predict_proba(today)[:, 1]
    assert risks(study).to_numpy() == pytest.approx(expected)


def test_a_source_that_changes_between_batches_publishes_nothing(scored, again, monkeypatch):
    study, score_batch = again(scoring="batch_rows = 1500\nthreads = 1"), scheduling.score_batch

    def then_replace(*arguments):
        score_batch(*arguments)
        TODAY.assign(age=TODAY["age"] + 1).to_parquet(study.parent / "today.parquet")

    monkeypatch.setattr(scheduling, "score_batch", then_replace)
    with pytest.raises(RisklistError, match="changed while it was being read"):
        flows.score(study)
    assert risks(study).equals(risks(scored["logistic"]))
