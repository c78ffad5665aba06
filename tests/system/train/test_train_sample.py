"""Which rows are drawn, and what they stand for."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from studies import people, query, write_study

import risklist
from risklist.flows import train
from risklist.settings.loading import load_study
from risklist.tasks.past.opening import open_past
from risklist.tasks.runs.lifecycle import open_run
from risklist.tasks.train.sampling import draw_sample

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

HISTORY = people(6000)
IS_CASE = HISTORY["event"] == 1
QUICK = "[scoring]\nstrata = [0.1]\n"
BALANCED = pd.concat([HISTORY[IS_CASE], HISTORY[~IS_CASE][: IS_CASE.sum()]])


def drawn(folder, history=HISTORY, *, seed=0, threads=1, ratio=3):
    """The sampled rows, in the order in which they are fitted."""
    rest = f"[sample]\ncontrols_per_case = {ratio}\n[scoring]\nthreads = {threads}"
    study = write_study(folder, history, top=f"seed = {seed}", rest=rest)
    history.to_parquet(folder / "history.parquet", index=False, row_group_size=500)
    with open_run(load_study(study), "train") as run:
        run.open_stage()
        sample = draw_sample.fn(run, open_past(run.study, run.scratch).history(None))
        return duckdb.read_parquet(str(sample.file)).df()


def warnings_of(study):
    return "\n".join(query(study, "from risklist.latest_runs")["warnings"].item())


def test_row_order_and_threads_do_not_change_the_sample(tmp_path):
    first = drawn(tmp_path / "first")
    assert len(first) == 4 * IS_CASE.sum()
    assert drawn(tmp_path / "second", HISTORY.sample(frac=1, random_state=0), threads=4).equals(
        first
    )


def test_seeds_draw_independent_controls_from_all_of_history(tmp_path):
    samples = [drawn(tmp_path / str(seed), seed=seed) for seed in (0, 1)]
    one, other = ({*sample[~sample["is_case"]]["entity_id"].astype(int)} for sample in samples)
    assert len(one & other) == pytest.approx(len(one) ** 2 / (~IS_CASE).sum(), rel=0.3)
    assert np.mean([*one]) == pytest.approx(3000, rel=0.07)


def test_all_controls_are_taken_if_there_are_too_few(tmp_path):
    assert sorted(drawn(tmp_path, ratio=1000)["entity_id"]) == sorted(HISTORY["id"])


def test_cases_past_the_limit_are_sampled_and_weighted_back(tmp_path):
    study = write_study(
        tmp_path, HISTORY, rest=QUICK + "[sample]\nmax_cases = 100\ncontrols_per_case = 5"
    )
    train(study)
    weights = query(study, "from risklist.holdout_risks").groupby("is_case")["weight"]
    assert weights.size().tolist() == [500, 100]
    assert weights.sum().tolist() == pytest.approx([(~IS_CASE).sum(), IS_CASE.sum()])
    risks = risklist.load_model(study).predict_proba(HISTORY)[:, 1]
    assert risks.mean() == pytest.approx(IS_CASE.mean(), rel=0.15)


def test_a_declared_rate_gives_a_sample_the_populations_risks(tmp_path):
    rate = float(IS_CASE.mean())
    study = write_study(tmp_path, BALANCED, data=f"population_rate = {rate}", rest=QUICK)
    train(study)
    model = query(study, "from risklist.models").iloc[0]
    everyone = query(study, "from risklist.lift_strata where top_fraction = 1").iloc[0]
    assert (model["sample_rate"], model["population_rate"]) == (0.5, rate)
    assert (everyone["people"], everyone["precision"]) == pytest.approx((6000, rate))
    risks = risklist.load_model(study).predict_proba(HISTORY)[:, 1]
    assert risks.mean() == pytest.approx(rate, rel=0.15)
    assert not warnings_of(study)


@pytest.fixture(scope="module")
def suspect(tmp_path_factory):
    ward = np.where(BALANCED["event"], np.arange(len(BALANCED)) % 7, np.nan)
    history = BALANCED.assign(ward=ward, bill=BALANCED["event"] * 900 + BALANCED["age"])
    study = write_study(tmp_path_factory.mktemp("suspect"), history, rest=QUICK)
    train(study)
    return warnings_of(study)


def test_a_rate_like_a_samples_gets_a_warning_that_names_the_setting(suspect):
    assert "event is 1 in 50% of history, which looks like a sample's rate" in suspect
    assert "set data.population_rate" in suspect


def test_a_leak_gets_a_warning_and_an_honest_feature_none(suspect):
    leaks = [line.partition(" almost")[0] for line in suspect.splitlines() if "leak" in line]
    assert leaks == ["Whether ward is missing", "bill"]


def test_random_labels_are_said_to_show_no_skill(tmp_path):
    shuffled = HISTORY.assign(event=np.random.default_rng(0).permutation(HISTORY["event"]))
    study = write_study(tmp_path, shuffled, rest=QUICK)
    train(study)
    assert "NO SKILL" in warnings_of(study)
    assert not query(study, "from risklist.models")["has_skill"].any()
