import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from risklist.models.campaigns import pricing
from risklist.models.campaigns.assignment import InfeasibleError, assign
from risklist.models.campaigns.offers import Limits, Offers


def problem(seed, rows, most_options=4, most_groups=6):
    """Ties, free contacts, losses, people with rows in several groups and tiny gains turn up."""
    rng = np.random.default_rng(seed)
    options, groups = rng.integers(1, most_options + 1), rng.integers(1, most_groups + 1)
    risks = 1 / (1 + np.exp(3 - rng.normal(size=rows) * rng.choice([0, 1, 2])))
    risks = np.maximum(risks.round(2), 0.01) if rng.random() < 0.4 else risks
    values = np.exp(rng.normal(size=rows) * rng.choice([0, 1.5]))
    effects = rng.uniform(0.05, 1, options)
    costs = 2e5 * effects**2 * (rng.random(options) > 0.1)
    costs = (costs * np.exp(rng.normal(size=(rows, options)) * rng.choice([0, 0.7]))).astype(int)
    gains = np.outer(risks * values, effects) - costs * rng.choice([0, 1e-7])
    person = np.cumsum(rng.random(rows) > rng.choice([0, 0.3]))
    row, option = np.nonzero(rng.random((rows, options)) >= rng.choice([0, 0.3]))
    group = rng.integers(0, groups, rows)
    gain = gains[row, option] * rng.choice([1, 1e-8, 1e6])
    offers = Offers(person[row], option, group[row], gain, costs[row, option])

    def sometimes(size, most, otherwise):
        return np.where(rng.random(size) < 0.5, rng.integers(0, most + 1, size), otherwise)

    least = sometimes(groups, rows // groups // 4 + 1, 0)
    limits = Limits(
        capacity=sometimes(options, rows // 2, np.inf),
        most=least + sometimes(groups, rows // groups // 2 + 1, np.inf),
        least=least,
        budget=int(costs.mean() * rows * rng.random() ** 1.5) if rng.random() < 0.8 else np.inf,
        contacts=sometimes(1, rows, np.inf)[0],
    )
    return offers, limits


def constraints(offers, limits):
    """Written out in full, with nothing from the solver."""
    by_group = offers.group == np.arange(len(limits.most))[:, None]
    by_option = offers.option == np.arange(len(limits.capacity))[:, None]
    shared = np.vstack([offers.cost, offers.cost * 0 + 1, by_option, by_group, -1 * by_group])
    ends = np.r_[limits.budget, limits.contacts, limits.capacity, limits.most, -limits.least]
    count = len(offers.gain)
    each = sparse.coo_array((np.ones(count), (offers.person, np.arange(count))))
    matrix = sparse.vstack([shared[np.isfinite(ends)], each]).tocsc()
    return matrix, np.r_[ends[np.isfinite(ends)], np.ones(each.shape[0])]


def is_allowed(offers, limits, taken):
    matrix, ends = constraints(offers, limits)
    return (matrix[:, taken].sum(axis=1) <= ends).all()


@pytest.mark.parametrize("seed", range(30))
def test_the_plan_is_within_two_upgrades_of_the_linear_program(seed, monkeypatch, capfd):
    # So few moves make the solver thin the people, and go round several times.
    monkeypatch.setattr(pricing, "MOVES", 10)
    offers, limits = problem(seed, 1500)
    unit = np.abs(offers.gain).max()
    optimum = linprog(-offers.gain / unit, *constraints(offers, limits), method="highs-ipm")
    if optimum.status == 2:
        with pytest.raises(InfeasibleError):
            assign(offers, limits)
        return
    taken = assign(offers, limits).taken
    assert is_allowed(offers, limits, taken)
    loss = -optimum.fun - offers.gain[taken].sum() / unit
    # An upgrade at the margin, and not the greatest gain of all, which may be far larger.
    split = np.abs(optimum.x - optimum.x.round()) > 1e-7
    assert -1e-5 <= loss <= 2 * np.abs(offers.gain[split]).max(initial=0) / unit + 1e-5
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("seed", range(30))
def test_a_small_plan_is_the_best_of_all(seed):
    offers, limits = problem(seed, 6, most_options=2, most_groups=2)
    matrix, ends = constraints(offers, limits)
    plans = np.array(list(itertools.product([0, 1], repeat=len(offers.gain))))
    allowed = plans[(plans @ matrix.T <= ends).all(axis=1)]
    if not len(allowed):
        with pytest.raises(InfeasibleError):
            assign(offers, limits)
        return
    taken = assign(offers, limits).taken
    assert is_allowed(offers, limits, taken)
    assert offers.gain[taken].sum() == pytest.approx((allowed @ offers.gain).max(), 1e-3, 1e-20)


def one_option(gains, costs, group=None, **limits):
    count = len(gains)
    group = np.zeros(count, int) if group is None else group
    offers = Offers(np.arange(count), np.zeros(count, int), group, gains, np.asarray(costs))
    none = {"capacity": np.array([np.inf]), "most": np.array([np.inf]), "least": np.zeros(1)}
    return offers, Limits(**none | limits)


def test_the_budget_is_never_passed_by_a_ten_thousandth():
    costs = 10**9 + np.arange(1, 6)
    for budget, count in ((2 * 10**9 + 2, 1), (2 * 10**9 + 3, 2)):
        taken = assign(*one_option(np.ones(5), costs, budget=budget)).taken
        assert len(taken) == count
        assert costs[taken].sum() <= budget


@pytest.mark.parametrize("digits", [0, 9])
def test_controls_are_listed_just_as_contacts_are(digits):
    """Also when the cut falls inside a huge tie."""
    rng = np.random.default_rng(0)
    gains, group = (1 + rng.random(40_000) * 2).round(digits), rng.integers(0, 2, 40_000)
    is_control = rng.random(40_000) < 0.25
    quotas = {"most": np.array([900, np.inf]), "least": np.zeros(2)}
    order = np.lexsort((gains, group))
    gains, group = gains[order], group[order]
    offers, limits = one_option(gains, np.ones(40_000, int), group, budget=6900, **quotas)
    listed = np.isin(np.arange(40_000), assign(offers, limits, is_control).taken)
    assert np.bincount(group[listed & ~is_control]).tolist() == [900, 6000]
    assert np.bincount(group[listed & is_control]) == pytest.approx([300, 2000], rel=0.08, abs=60)
    assert gains[listed & is_control].mean() == pytest.approx(
        gains[listed & ~is_control].mean(), 0.01
    )


@pytest.mark.parametrize(
    ("most", "least", "contacts"), [(1, 0, np.inf), (2, 2, np.inf), (3, 0, 2000), (np.inf, 2, 2200)]
)
def test_many_small_quotas_leave_the_arms_alike(most, least, contacts):
    rng, groups = np.random.default_rng(0), 1000
    gains, group = rng.random(30_000), rng.integers(0, groups, 30_000)
    is_control, order = rng.random(30_000) < 0.5, np.lexsort((gains, group))
    quotas = {"most": np.full(groups, most * 1.0), "least": np.full(groups, least * 1.0)}
    offers, limits = one_option(
        gains[order], np.ones(30_000, int), group[order], contacts=contacts, **quotas
    )
    taken = assign(offers, limits, is_control).taken
    # Each of the listed is in either arm with equal chance, so both sums have the same mean.
    for amounts in (np.ones(len(taken)), 1 - offers.gain[taken]):
        gap = amounts @ np.where(is_control[taken], 1, -1)
        assert abs(gap) < 3 * np.linalg.norm(amounts)
