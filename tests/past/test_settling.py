"""Labels that have not settled never become controls."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scored_studies import command
from studies import people, write_study

from risklist import CheckError, flows
from risklist.models.data.settling import find_shortfall
from risklist.settings.loading import load_study
from risklist.tasks.past.opening import open_past

MONTHS = pd.date_range("2024-01-01", periods=10, freq="MS")
MONTH = np.arange(24)


def stops(events, step=30):
    days = np.datetime64("2020-01-01") + step * np.arange(len(events))
    draws = np.random.default_rng(0).poisson(events, (10, len(events)))
    return [find_shortfall(days, np.full(len(days), 1e5), cases).factor > 1 for cases in draws]


@pytest.mark.parametrize("events", [5, 50, 5000])
def test_a_rate_that_only_moves_passes(events):
    seasons = [np.exp(0.8 * np.sin((MONTH + start) * np.pi / 6)) for start in (6, 8, 10)]
    for rates in (np.ones(24), 0.9**MONTH, np.where(MONTH < 21, 1, 0.6), *seasons):
        assert not any(stops(events * rates))


@pytest.mark.parametrize("ahead", [1, 3, 6])
def test_a_label_that_looks_ahead_is_caught(ahead):
    assert all(stops(50 * np.minimum(MONTH[::-1] / ahead, 1)))


def test_rows_dated_one_by_one_are_caught_too():
    age = np.arange(700)[::-1]
    assert all(stops(5 * np.minimum(age / 60, 1), step=1))
    assert not any(stops(5.0 * (age % 7 < 5), step=1))


def unsettled():
    """The label looks three months ahead."""
    months = [people(3000, seed).assign(day=day) for seed, day in enumerate(MONTHS)]
    for age, month in enumerate(months[::-1]):
        month["event"] *= month.index % 3 < age
    return pd.concat(months)


def test_init_writes_a_horizon_that_leaves_them_out(tmp_path):
    unsettled().to_csv(rows := tmp_path / "rows.csv", index=False)
    assert command("init", rows, "--label", "event", "-o", tmp_path / "a.toml") == 0
    assert load_study(tmp_path / "a.toml").data.horizon_days == (MONTHS[9] - MONTHS[6]).days
    flags = "--label", "event", "--horizon-days", 90
    assert command("init", rows, *flags, "-o", tmp_path / "b.toml") == 0
    assert load_study(tmp_path / "b.toml").data.horizon_days == 90


def test_a_day_before_the_shortage_has_none(tmp_path):
    past = open_past(load_study(write_study(tmp_path, unsettled(), data='time = "day"')), tmp_path)
    assert past.history(None).shortfall.factor > 1
    assert past.history(date(2024, 7, 15)).shortfall is None


def test_training_and_backtests_stop_until_it_is_explained(plain_flows, tmp_path):
    study = write_study(tmp_path, unsettled(), data='time = "day"')
    with pytest.raises(CheckError, match=r"after 2024-07-01 .*data\.horizon_days"):
        flows.train(study)
    with pytest.raises(CheckError, match=r"is real, set checks\.drift\.recent_events"):
        flows.backtest(study, top=10)
    flows.check(write_study(tmp_path, unsettled(), data='time = "day"\nhorizon_days = 90'))
    real = '[checks.drift]\nrecent_events = "warn"'
    flows.check(write_study(tmp_path, unsettled(), data='time = "day"', rest=real))
