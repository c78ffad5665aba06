from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from risklist.models import compare_lift, lift_table, people_for_recall, prevalence_weights

seeded = settings(derandomize=True, deadline=None, max_examples=10, database=None)
TOPS = [0.01, 0.07, 0.3, 1]


def tied_rows(seed, size=300):
    rng = np.random.default_rng(seed)
    scores = rng.integers(0, 12, size)
    return rng.random(size) < (scores + 1) / 30, scores, rng.integers(1, 5, size)


def test_a_stratum_holds_the_exact_ceiling():
    table = lift_table(np.arange(100) < 10, -np.arange(100), top=[0.001, 0.07, 0.071, 0.29, 0.55])
    assert table["people"].tolist() == [1, 7, 8, 29, 55]


def test_the_error_in_a_sum_of_tied_weights_adds_no_person():
    cases = np.arange(700_000) < 100
    weights = np.where(cases, 1, 2_999_900 / 699_900)
    assert lift_table(cases, cases, sample_weight=weights, top=[0.01])["people"].item() == 30_000


def test_a_tie_gives_the_mean_over_every_order():
    labels, scores = np.array([1, 1, 0, 0, 1, 0]), np.array([3, 2, 2, 2, 1, 1])
    found = [
        labels[sorted(order, key=lambda row: -scores[row])].cumsum()[[1, 2, 4]]
        for order in permutations(range(6))
    ]
    table = lift_table(labels, scores, top=[0.3, 0.5, 0.8])
    assert table["events"].to_numpy() == pytest.approx(np.mean(found, axis=0))


def test_equal_scores_give_lift_one():
    row = lift_table([1, 1, 0, 0], [0.3] * 4, top=[0.5]).iloc[0]
    assert row[["precision", "lift", "lift_low", "lift_high"]].tolist() == pytest.approx(
        [0.5, 1, 1, 1]
    )


def test_weights_decide_the_cut():
    labels = np.array([1] * 5 + [0] + [1] * 5 + [0] * 9)
    weights = np.where(labels, 1, 99)
    row = lift_table(labels, -np.arange(20), sample_weight=weights, top=[0.104]).iloc[0]
    assert (row["precision"], row["lift"]) == pytest.approx((5 / 104, 500 / 104))


@seeded
@given(seed=st.integers(0, 1000))
def test_row_order_changes_nothing(seed):
    labels, scores, weights = tied_rows(seed)
    one = lift_table(labels, scores, sample_weight=weights, top=TOPS)
    other = lift_table(labels[::-1], scores[::-1], sample_weight=weights[::-1], top=TOPS)
    np.testing.assert_allclose(one, other)


@seeded
@given(seed=st.integers(0, 1000))
def test_weights_equal_repeated_rows(seed):
    labels, scores, weights = tied_rows(seed)
    weighted = lift_table(labels, scores, sample_weight=weights, top=TOPS)
    repeated = lift_table(labels.repeat(weights), scores.repeat(weights), top=TOPS)
    figures = [name for name in weighted if not name.endswith(("_low", "_high"))]
    np.testing.assert_allclose(weighted[figures], repeated[figures])


def test_bands_add_up_to_the_strata():
    table = lift_table(*tied_rows(0)[:2], top=TOPS)
    np.testing.assert_allclose(
        table[["band_people", "band_events"]].cumsum(), table[["people", "events"]]
    )


def test_a_stratum_with_no_events_still_has_an_interval():
    row = lift_table(np.arange(1000) >= 980, -np.arange(1000), top=[0.05]).iloc[0]
    assert row["lift"] == row["lift_low"] == 0 < row["lift_high"]


def test_intervals_cover_the_true_lift():
    # Scores are normal, and cases' are 1.5 higher. The cut at 2 gives the truth in closed form.
    rate, rng = 0.01, np.random.default_rng(0)
    top = round(rate * norm.sf(0.5) + (1 - rate) * norm.sf(2), 6)
    labels = np.arange(2100) < 100
    weights = prevalence_weights(labels, population_rate=rate)
    covered = 0
    for _ in range(100):
        scores = rng.normal(size=2100) + 1.5 * labels
        row = lift_table(labels, scores, sample_weight=weights, top=[top]).iloc[0]
        covered += row["lift_low"] <= norm.sf(0.5) / top <= row["lift_high"]
    assert 90 <= covered <= 99


def test_equally_good_rankings_are_rarely_told_apart():
    rng, labels = np.random.default_rng(0), np.arange(2000) < 100
    noise = 0
    for _ in range(40):
        first, second = rng.normal(size=(3, 2000))[:2] + 1.5 * labels
        noise += compare_lift(labels, first, second, top=0.05).is_noise
    assert noise >= 36


def test_pairing_tells_apart_rankings_whose_intervals_overlap():
    labels = np.arange(4000) < 200
    first = np.random.default_rng(0).normal(size=4000) + labels
    second = first.copy()
    second[np.argsort(-first[:200])[:15]] = -9
    one, other = (lift_table(labels, scores, top=[0.2]).iloc[0] for scores in (first, second))
    compared = compare_lift(labels, first, second, top=0.2)
    assert one["lift_low"] < other["lift_high"]
    assert compared.difference == pytest.approx(one["lift"] - other["lift"])
    assert compared.low > 0


@pytest.mark.parametrize("recall", [0.1, 0.5, 0.8, 1])
def test_people_for_recall_are_the_fewest_that_reach_it(recall):
    labels = np.random.default_rng(0).permutation(200) < 30
    fewest = np.argmax(labels.cumsum() >= round(30 * recall)) + 1
    assert people_for_recall(labels, -np.arange(200), recall=recall) == fewest


@pytest.mark.parametrize(
    ("labels", "scores", "options", "message"),
    [
        ([1, 0, None], [1, 2, 3], {}, "unknown label is not a control"),
        ([1, 0, 2], [1, 2, 3], {}, "3 values"),
        ([0, 0], [1, 2], {}, "both cases and controls"),
        (["a", "b"], [1, 2], {}, "pos_label"),
        ([1, 0], [1, np.nan], {}, "1 scores are missing"),
        ([1, 0], [1, 2], {"sample_weight": [0.1, 0.9]}, "how many people"),
        ([1, 0], [1, 2], {"top": [3]}, "at most 1"),
    ],
)
def test_rows_that_would_give_a_wrong_table_are_refused(labels, scores, options, message):
    with pytest.raises(ValueError, match=message):
        lift_table(labels, scores, **options)
