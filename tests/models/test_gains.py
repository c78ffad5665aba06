import itertools
from dataclasses import astuple

import numpy as np
import pytest

from risklist.models.evaluation.gains import Only, paired_gain, places_on_list


@pytest.mark.parametrize("top", range(1, 8))
def test_places_are_the_mean_over_every_way_to_break_ties(top):
    order = np.array([3, 1, 1, -np.inf, 1, -np.inf])
    ways = list(itertools.permutations(range(len(order))))
    listed = np.zeros(len(order))
    for way in ways:
        listed[sorted(way, key=lambda row: -order[row])[:top]] += 1
    assert places_on_list(order, top) == pytest.approx(listed / len(ways))


def gain_of(first, second):
    """Each is the events, by day, of people whom only that ranking lists."""
    days, nobody = np.full(first.shape[1], len(first)), np.zeros(first.shape[1])
    return paired_gain(
        (first - second).sum(axis=1).astype(float),
        first=Only(np.r_[days, nobody], np.r_[first.sum(axis=0), nobody]),
        second=Only(np.r_[nobody, days], np.r_[nobody, second.sum(axis=0)]),
    )


def test_one_days_interval_is_that_of_two_binomial_counts():
    gain = gain_of(1 * (np.arange(200) < [[60]]), 1 * (np.arange(200) < [[40]]))
    margin = 1.96 * np.sqrt(200 * 0.3 * 0.7 + 200 * 0.2 * 0.8 + 1)
    assert astuple(gain) == pytest.approx((20, 20 - margin, 20 + margin), abs=0.001)


def test_equal_lists_have_no_gain_for_certain():
    nobody = Only(np.zeros(0), np.zeros(0))
    assert astuple(paired_gain(np.zeros(6), first=nobody, second=nobody)) == (0, 0, 0)


@pytest.mark.parametrize(
    ("days", "between_days", "between_people"), [(1, 0, 0), (12, 0, 0), (12, 0.5, 0), (12, 0, 1.5)]
)
def test_the_interval_covers_the_true_gain(days, between_days, between_people):
    rng, people, trials, covered = np.random.default_rng(0), 200, 600, 0

    def factors(spread, shape):
        return rng.gamma(1 / spread**2, spread**2, shape) if spread else np.ones(shape)

    for _ in range(trials):
        # The people whom only the first ranking lists, and those whom only the second does.
        first, second = (
            rng.poisson(rate * factors(between_days, (days, 1)) * factors(between_people, people))
            for rate in (0.15, 0.10)
        )
        gain = gain_of(first, second)
        covered += gain.gain_low <= days * people * 0.05 <= gain.gain_high
    assert 0.93 <= covered / trials <= 0.99
