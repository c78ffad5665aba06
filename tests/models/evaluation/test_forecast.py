import numpy as np
import pytest

from risklist.models.evaluation.forecast import period_swing, periods_of


@pytest.mark.parametrize("spread", [0, 0.2, 0.5])
def test_the_swing_covers_a_new_period(spread):
    rng = np.random.default_rng(1)
    periods, risks = np.repeat(np.arange(12), 3000), np.full(36_000, 0.03)
    covered, swings = [], []
    for _ in range(200):
        shifts = rng.normal(0, spread, 13)
        cases = rng.random(len(risks)) < risks * np.exp(shifts[periods])
        swings.append(period_swing(periods, cases, risks, np.ones(len(risks))))
        covered.append(abs(shifts[12] - shifts[:12].mean()) <= swings[-1])
    assert np.mean(covered) > 0.9
    # Student's 97.5% point for 11 degrees of freedom, and the mean's own error.
    assert np.mean(swings) == pytest.approx(2.201 * spread * np.sqrt(13 / 12), abs=0.08)


def test_snapshots_are_periods_and_other_days_fall_into_stretches():
    months = np.arange("2030-01", "2031-01", dtype="datetime64[M]").astype("datetime64[D]")
    assert list(periods_of(months, 30)) == list(range(12))
    days = np.datetime64("2030-01-01") + np.arange(360)
    assert list(np.bincount(periods_of(days, 0))) == [30] * 12
    assert list(np.bincount(periods_of(days, 365))) == [60] * 6
