from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from risklist.models.evaluation.health import (
    Performance,
    judge_with_earlier,
    may_lack_non_events,
    ranked_within,
)
from risklist.models.evaluation.recalibration import Period, Recalibration, by_month
from risklist.models.evaluation.risk_bins import RiskBins, Uncontacted

DAY = date(2030, 1, 1)


def month(seed, size=20_000, *, signal=1, shift=0):
    """The model's risks, the true ones, and what happened."""
    rng = np.random.default_rng(seed)
    x, hidden = rng.normal(size=(2, size))
    truth = expit(1.2 * (signal * x + np.sqrt(1 - signal**2) * hidden) - 3.5 + shift)
    return expit(1.2 * x - 3.5), truth, rng.random(size) < truth


def bins(seed, size=20_000, **world):
    risks, _, cases = month(seed, size, **world)
    return RiskBins.of_rows(cases, risks, np.ones(size))


HELD_OUT = bins(0)


def outcomes(
    seed,
    *,
    efficacy=0.0,
    control_share=0.25,
    known=lambda listed, draw: draw < 2,
    events_first=False,
    **world,
):
    risks, _, cases = month(seed, **world)
    arm, saved, draw = np.random.default_rng(seed + 1000).random((3, len(risks)))
    listed = risks > np.quantile(risks, 0.9)
    contacted, is_known = listed & (arm >= control_share), known(listed, draw)
    is_known |= cases & events_first
    seen = is_known & ~contacted
    groups = {"list_id": np.where(listed, "L1", ""), "risk": risks, "scored": 1}
    groups |= {"contacted": contacted, "known": is_known, "people": seen}
    groups["events"] = seen & cases & ~(contacted & (saved < efficacy))
    return Uncontacted.of(pd.DataFrame(groups))


def verdict(seen):
    return judge_with_earlier(seen.bins, seen.like_for_like(HELD_OUT))[0]


def recalibrated(*worlds, **options):
    periods = []
    for number, world in enumerate(worlds):
        own = bins(number + 1, **world)
        said = judge_with_earlier(own, HELD_OUT)[0]
        periods.append(Period(DAY + timedelta(31 * number), own, said))
    return Recalibration.of(HELD_OUT, periods, day=DAY + timedelta(31 * len(worlds)), **options)


def test_the_figures_are_those_of_the_rows():
    risks, _, cases = month(1)
    found = Performance.of(bins(1))
    assert found.roc_auc.value == pytest.approx(roc_auc_score(cases, risks), abs=1e-4)
    top = np.argsort(-risks)[:2000]
    assert found.lift.value == pytest.approx(cases[top].mean() / cases.mean(), rel=0.005)
    assert found.observed_expected.value == pytest.approx(cases.sum() / risks.sum())


def test_the_fit_is_a_logistic_regression():
    risks, _, cases = month(2, signal=0.6)
    curve = HELD_OUT.curve
    line = LogisticRegression(C=1e8, tol=1e-8).fit(curve.terms(risks)[:, 1:], cases)
    fitted = curve.risks(risks, bins(2, signal=0.6).fit(curve)[0])
    assert fitted == pytest.approx(line.predict_proba(curve.terms(risks)[:, 1:])[:, 1], rel=0.01)


def test_the_errors_are_the_spread_between_months_with_weighted_controls():
    found = [Performance.of(outcomes(seed).bins) for seed in range(40)]
    for name in ("roc_auc", "lift", "observed_expected"):
        values, errors = np.array([getattr(one, name) for one in found]).T
        assert values.std() == pytest.approx(errors.mean(), rel=0.3), name


@pytest.mark.parametrize(
    ("world", "expected"),
    [
        ({}, "steady"),
        ({"shift": 0.7}, "rate moved"),
        ({"shift": -0.7}, "rate moved"),
        ({"signal": 0.45}, "worse"),
        ({"signal": 0.45, "shift": 0.7}, "worse"),
        ({"size": 200}, "too few"),
    ],
)
def test_verdicts(world, expected):
    assert {judge_with_earlier(bins(s, **world), HELD_OUT)[0] for s in range(1, 6)} == {expected}


@pytest.mark.parametrize("control_share", [0.25, 0])
def test_contact_that_works_is_not_a_model_that_fails(control_share):
    seen = outcomes(3, efficacy=1, control_share=control_share)
    assert verdict(seen) == "steady"
    assert seen.unmatched_contacts == (0 if control_share else 2000)
    assert seen.bins.people.sum() == pytest.approx(20_000 - seen.unmatched_contacts)


def test_outcomes_that_are_known_more_often_on_the_list_do_not_tilt_the_figures():
    seen = outcomes(4, known=lambda listed, draw: listed | (draw < 0.6))
    assert verdict(seen) == "steady"
    assert Performance.of(seen.bins).lift.value == pytest.approx(
        Performance.of(outcomes(4).bins).lift.value, rel=0.05
    )


def test_outcomes_of_the_list_alone_are_set_against_the_top_of_the_held_out_rows():
    seen = outcomes(5, known=lambda listed, draw: listed | (draw < 0.01))
    assert seen.covered[-1] == pytest.approx(0.1)
    assert seen.like_for_like(HELD_OUT).people.sum() == pytest.approx(2000)
    assert verdict(seen) in ("steady", "too few")


def test_a_faded_list_whose_order_is_unknown_is_not_said_to_rank_well():
    for seed in range(1, 6):
        seen = outcomes(seed, known=lambda listed, draw: listed, signal=0.2)
        assert verdict(seen) in ("worse", "too few")


@pytest.mark.parametrize(
    ("share", "world", "may_lack"),
    [
        (0.3, {"events_first": True}, True),
        (0.6, {"events_first": True}, True),
        (0.3, {}, False),
        (0.9, {"shift": 0.8}, False),
        (1, {"shift": 0.3}, False),
    ],
)
def test_events_that_were_reported_first_are_no_rise_in_the_rate(share, world, may_lack):
    seen = outcomes(8, known=lambda listed, draw: draw < share, **world)
    assert may_lack_non_events(seen, seen.like_for_like(HELD_OUT)) == may_lack


def test_outcomes_are_restated_in_another_models_risks():
    risks, _, cases = month(0)
    uncorrected = RiskBins.of_rows(cases, expit(logit(risks) + 2), np.ones(len(risks)))
    restated = bins(1).restated(HELD_OUT, uncorrected)
    assert logit(restated.risk) == pytest.approx(logit(bins(1).risk) + 2, abs=0.01)


def test_months_after_a_steady_one_count_even_with_no_verdict():
    worlds = [({"signal": 0.3}, "worse"), ({}, "steady"), *[({"shift": -0.8}, "too few")] * 3]
    periods = [
        Period(DAY + timedelta(31 * n), bins(n + 1, **world), said)
        for n, (world, said) in enumerate(worlds)
    ]
    found = Recalibration.of(HELD_OUT, periods, day=DAY + timedelta(155))
    assert found.adjusted(np.array([0.1])) == pytest.approx(expit(logit(0.1) - 0.8), rel=0.15)


def test_small_runs_are_judged_together_unless_they_hold_the_same_events():
    first, *earlier = (bins(seed, 300, signal=0.1) for seed in range(1, 20))
    assert judge_with_earlier(first, HELD_OUT) == ("too few", 1)
    said, runs = judge_with_earlier(first, HELD_OUT, earlier=earlier)
    assert (said, runs > 1) == ("worse", True)
    assert judge_with_earlier(first, HELD_OUT, earlier=[first.times(1 / 30)] * 5)[0] == "too few"


def test_a_persons_repeated_rows_are_no_more_evidence_than_one():
    risks, _, cases = month(6, 4000)
    once = RiskBins.of_rows(cases, risks, np.ones(4000))
    thrice = RiskBins.of_rows(*(np.tile(a, 3) for a in (cases, risks, np.ones(4000), range(4000))))
    ends = [Recalibration.of(held).interval(low=0.1, high=1) for held in (once, thrice)]
    assert ends[1] == pytest.approx(ends[0], rel=0.01)


def test_noise_moves_nothing():
    moved = [Recalibration.of(bins(seed, 4000)).basis for seed in range(30)]
    assert moved.count(None) >= 29
    assert recalibrated({}, {}, {}).basis is None


def test_held_out_rows_bring_down_a_top_that_is_too_high():
    _, truth, cases = month(7, 60_000)
    risks = expit(logit(truth) + np.maximum(logit(truth) + 1.8, 0))
    found, top = Recalibration.of(RiskBins.of_rows(cases, risks, np.ones(60_000))), risks > 0.3
    assert risks[top].sum() > 1.3 * truth[top].sum()
    assert found.basis == "holdout"
    assert found.adjusted(risks[top]).sum() == pytest.approx(truth[top].sum(), rel=0.15)


@pytest.mark.parametrize("world", [{"shift": 0.8}, {"shift": -0.8}, {"signal": 0.3}, {"signal": 0}])
def test_after_three_months_the_promise_is_true_and_the_order_is_the_models(world):
    found, (risks, truth, _) = recalibrated({}, world, world, world), month(9, **world)
    top = risks > 0.12
    promised = found.adjusted(risks[top]).sum()
    low, high = found.interval(low=0.12, high=1)
    assert promised == pytest.approx(truth[top].sum(), rel=0.15)
    assert low < truth[top].sum() / promised < high < 2 * low
    assert (found.basis, found.through) == ("outcomes", DAY + timedelta(93))
    assert (np.diff(found.adjusted(np.linspace(0, 1, 500))) > 0).all()


def test_a_steady_month_ends_the_adjustment():
    assert recalibrated({"signal": 0.3}, {"signal": 0.3}).basis == "outcomes"
    assert recalibrated({"signal": 0.3}, {"signal": 0.3}, {}).basis is None


def test_one_odd_month_is_followed_less_where_history_had_odd_months():
    calm, erratic = (recalibrated({"shift": 0.5}, swing=swing) for swing in (0, 0.9))
    assert calm.adjusted(np.array([0.1])) > 1.2 * erratic.adjusted(np.array([0.1]))
    low, high = erratic.interval(low=0.1, high=1)
    assert high > 2 * low


def test_daily_lists_are_pooled_into_months():
    days = [Period(DAY + timedelta(n), HELD_OUT.times(1 / 28), "steady") for n in range(56)]
    months = by_month(days)
    assert [one.day for one in months] == [DAY + timedelta(27), DAY + timedelta(55)]
    assert months[0].bins.events.sum() == pytest.approx(HELD_OUT.events.sum())


@pytest.mark.parametrize("decimals", [9, 1])
def test_telling_months_apart_is_no_part_of_the_standard_for_one_month(decimals):
    rng, size = np.random.default_rng(0), 40_000
    periods, weights = np.repeat([0, 1, 2, 3], size), np.ones(4 * size)
    # The model knows that the last two months, the second of them in use, are far worse.
    risks = expit(0.6 * rng.normal(size=4 * size).round(decimals) + np.where(periods > 1, -2.5, -5))
    cases, held = rng.random(4 * size) < risks, periods < 3
    now = RiskBins.of_rows(cases[~held], risks[~held], weights[~held])
    pooled = RiskBins.of_rows(cases[held], risks[held], weights[held])
    dealt = ranked_within(periods[held], risks[held], weights[held])
    within = RiskBins.of_rows(cases[held], dealt, weights[held])
    assert [judge_with_earlier(now, one)[0] for one in (pooled, within)] == ["worse", "steady"]
    level = Performance.of(within.times(within.risk < 0.05).merged(200).at_level_of(pooled))
    assert level.observed_expected.value == pytest.approx(cases[held].sum() / risks[held].sum())
    months = [periods == period for period in range(3)]
    each = [roc_auc_score(cases[rows], risks[rows]) for rows in months]
    expected = np.average(each, weights=[cases[rows].sum() for rows in months])
    assert Performance.of(within).roc_auc.value == pytest.approx(expected, abs=0.01)
    shuffled = RiskBins.of_rows(rng.permutation(cases[~held]), risks[~held], weights[~held])
    assert judge_with_earlier(shuffled, within)[0] == "worse"


def test_rows_of_one_period_or_of_tiny_ones_keep_their_risks():
    risks, weights = month(0, 1000)[0], np.ones(1000)
    for periods in (np.zeros(1000, int), np.arange(1000) // 20):
        assert (ranked_within(periods, risks, weights) == risks).all()
