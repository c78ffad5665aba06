import numpy as np
import pandas as pd
import pytest

from risklist.models.evaluation.observed import observed_calibration, observed_strata

RISKS = np.geomspace(0.4, 0.005, 2000)


def groups(events, known=True, risks=RISKS):
    known = np.broadcast_to(known, len(risks)).astype(float)
    columns = {"min_risk": risks, "max_risk": risks, "scored": 1.0, "people": known}
    return pd.DataFrame(columns | {"events": events * known, "predicted": risks * known})


def test_an_unknown_outcome_is_not_a_control():
    rng = np.random.default_rng(0)
    events, known = rng.random(2000) < RISKS, rng.random(2000) < 0.6
    top = observed_strata(groups(events, known), [0.07, 1]).iloc[0]
    seen = events[:140][known[:140]]
    assert (top.people, top.events) == (len(seen), seen.sum())
    assert top.precision == pytest.approx(seen.mean())
    assert top.recall == pytest.approx(seen.sum() / events[known].sum())
    assert top.lift == pytest.approx(seen.mean() / events[known].mean())
    assert top.predicted_events == pytest.approx(RISKS[:140][known[:140]].sum())


def test_a_tie_at_the_cut_shares_its_events():
    tie = groups(np.zeros(1), risks=np.array([0.5])).assign(scored=4.0, people=4.0, events=2.0)
    assert observed_strata(tie, [0.5, 1])[["precision", "lift"]].values.tolist() == [[0.5, 1]] * 2


def test_without_events_there_is_no_lift():
    table = observed_strata(groups(np.zeros(2000)), [0.1, 1])
    assert table[["lift", "lift_low", "lift_high", "recall"]].isna().all(axis=None)
    assert (table.precision == 0).all()


def test_the_interval_on_lift_covers_at_its_nominal_rate():
    rng, truth = np.random.default_rng(0), RISKS[:100].mean() / RISKS.mean()
    tops = [observed_strata(groups(rng.random(2000) < RISKS), [0.05]).iloc[0] for _ in range(300)]
    assert 0.92 < np.mean([top.lift_low <= truth <= top.lift_high for top in tops]) < 0.995


def test_calibration_bins_hold_every_known_outcome_once():
    rng = np.random.default_rng(0)
    events, known = rng.random(2000) < RISKS, rng.random(2000) < 0.6
    table = observed_calibration(groups(events, known))
    assert table.people.sum() == known.sum()
    assert table.mean_risk.is_monotonic_increasing
    for row in table.itertuples():
        in_bin = known & (row.min_risk <= RISKS) & (row.max_risk >= RISKS)
        assert row.mean_risk == pytest.approx(RISKS[in_bin].mean())
        assert row.observed_rate == pytest.approx(events[in_bin].mean())
        assert row.observed_rate_low <= row.observed_rate <= row.observed_rate_high
