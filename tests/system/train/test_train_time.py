"""Out-of-time validation, on a history with several rows an entity."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from studies import query, write_study

import risklist
from risklist.flows import train

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

PEOPLE = 1000
DAYS = pd.date_range("2020-01-01", periods=6, freq="6MS")
QUICK = "[scoring]\nstrata = [0.1]\n"


def snapshots():
    """`early` predicts in the first three snapshots, and `late` only in the later ones."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"id": np.tile(np.arange(PEOPLE), 6), "day": DAYS.repeat(PEOPLE)})
    rows[["early", "late"]] = rng.normal(size=(len(rows), 2))
    signal = np.where(rows["day"] < DAYS[3], rows["early"], rows["late"])
    return rows.assign(event=rng.random(len(rows)) < expit(1.5 * signal - 3.5))


HISTORY = snapshots()
SETTLED = HISTORY[HISTORY["day"] < DAYS[5]]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    # The last snapshot has no outcome yet. The one before is held out, after a gap of one.
    data = 'time = "day"\nhorizon_days = 183\noutcomes_through = 2022-08-01'
    history = HISTORY.assign(day=HISTORY["day"].replace(DAYS[3], pd.Timestamp("2021-08-01")))
    file = write_study(tmp_path_factory.mktemp("time"), history, data=data, rest=QUICK)
    train(file)
    return file


def test_rows_too_recent_for_an_outcome_are_unknown(study):
    run = query(study, "from risklist.runs").iloc[0]
    assert (run["unknown_labels"], run["cases"]) == (PEOPLE, SETTLED["event"].sum())
    assert query(study, "from risklist.samples")["observed_at"].max() == DAYS[4]


def test_the_latest_settled_period_is_held_out(study):
    latest = SETTLED[SETTLED["day"] == DAYS[4]]
    assert query(study, "from risklist.models")["holdout_from"].item() == DAYS[4]
    held = query(study, "from risklist.holdout_risks")
    assert held["is_case"].sum() == latest["event"].sum()
    assert held["weight"].sum() == pytest.approx(PEOPLE, rel=0.03)


def test_nothing_is_learnt_from_the_gap_or_the_held_out_period(study):
    # Even the gap's rows alone would lift this past 0.65.
    assert query(study, "from risklist.metrics where metric = 'roc_auc'")["value"].item() < 0.6
    assert not query(study, "from risklist.models")["has_skill"].item()


def test_the_model_that_scores_learns_from_the_latest_period_too(study):
    risks = risklist.load_model(study).predict_proba(pd.DataFrame({"early": 0, "late": [0, 1]}))
    assert risks[1, 1] > 1.4 * risks[0, 1]


def test_the_horizon_counts_back_from_the_last_date_and_the_cut_can_be_set(tmp_path):
    data = f'time = "day"\nhorizon_days = 30\nholdout_from = {date(2021, 6, 1)}'
    study = write_study(tmp_path, HISTORY, data=data, rest=QUICK)
    train(study)
    assert query(study, "from risklist.runs")["unknown_labels"].item() == PEOPLE
    held = query(study, "from risklist.holdout_risks")
    assert held["is_case"].sum() == SETTLED[SETTLED["day"] >= DAYS[3]]["event"].sum()
