"""No choice of model turns on an error in level."""

import numpy as np
import pytest
from scipy.special import expit

from risklist.models.data.periods import level_periods
from risklist.models.evaluation.metrics import levelled, levelled_lead, skill
from risklist.tasks.train.fitting import Fit, best_of

RNG = np.random.default_rng(0)
MONTH, X = np.arange(6000) % 3, RNG.normal(size=6000)
LEVEL = np.array([-3.5, -1.5, -2.5])[MONTH]
CASES = RNG.random(6000) < expit(LEVEL + 0.5 * X)
WEIGHTS = np.where(CASES, 1.0, 3.0)


def test_levelled_risks_sum_to_each_periods_events():
    risks = levelled(CASES, WEIGHTS, expit(X), MONTH)
    assert np.bincount(MONTH, risks * WEIGHTS) == pytest.approx(np.bincount(MONTH, CASES))


def test_a_shift_in_any_period_changes_neither_skill_nor_lead():
    right, wrong = expit(LEVEL + 0.5 * X), expit(0.5 * X - LEVEL)
    assert skill(CASES, WEIGHTS, wrong, MONTH) == pytest.approx(skill(CASES, WEIGHTS, right, MONTH))
    assert levelled_lead(CASES, WEIGHTS, MONTH, risks=right, other=wrong) == 0
    assert levelled_lead(CASES, WEIGHTS, MONTH, risks=wrong, other=expit(LEVEL)) > 2


def test_knowing_only_the_level_is_no_skill():
    assert skill(CASES, WEIGHTS, expit(LEVEL), MONTH) == 0


def test_every_period_has_enough_of_each_label():
    days = np.datetime64("2024-01-01") + np.arange(6000) % 500
    periods = level_periods(days, CASES)
    assert min(np.bincount(periods, CASES).min(), np.bincount(periods, ~CASES).min()) >= 10
    assert (np.diff(periods[:500]) >= 0).all()
    assert periods.max() > 30
    assert not level_periods(np.full(6000, np.datetime64("NaT", "D")), CASES).any()


def test_an_uncorrected_candidate_never_beats_a_corrected_one():
    losses = {"raw": 0.1, "rule": 0.3, "trees": 0.2}
    fits = [Fit(name, name, True, name != "raw", loss, None) for name, loss in losses.items()]
    assert best_of(fits).name == "trees"
