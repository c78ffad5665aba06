import itertools
from decimal import Decimal

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from risklist.models.campaigns.allocation import RankedRisks, StopRule, allocate, strongest_first
from risklist.models.campaigns.ranked_list import RankedList
from risklist.settings.study import Campaign, Intervention

RISKS = np.repeat([0.10, 0.04, 0.01], [10, 40, 150])


def option(name, cost, effect, capacity=None):
    return Intervention(name=name, cost=Decimal(str(cost)), efficacy=effect, capacity=capacity)


VISIT, CALL, TEXT = option("visit", 20, 0.3), option("call", 2, 0.09), option("text", 0.5, 0.03)


def worth(risks, options, counts, value=None):
    """Person by person: the events prevented, less the cost in events if they have a value."""
    effects = np.repeat([offer.effect for offer in options], counts)
    costs = np.repeat([float(offer.cost) for offer in options], counts)
    return risks[: len(effects)] @ effects - (costs.sum() / float(value) if value else 0)


def is_allowed(risks, options, counts, stop):
    pairs = list(zip(options, counts, strict=True))
    return (
        sum(counts) <= min(len(risks), stop.people or len(risks))
        and sum(offer.cost * count for offer, count in pairs) <= stop.budget
        and all(0 <= n <= (n if offer.capacity is None else offer.capacity) for offer, n in pairs)
    )


def problem(seed, people, most_options=10):
    """Ties, free and equal options, capacities and tiny risks all turn up."""
    rng = np.random.default_rng(seed)
    risks = 1 / (1 + np.exp(3 - rng.normal(size=people) * rng.choice([0, 1, 3])))
    if rng.random() < 0.4:
        risks = np.maximum(risks.round(2), 0.01)
    scale = rng.choice([1, 1, 1e-8])
    effects = np.maximum(rng.random(rng.integers(2, most_options + 1)).round(1), 0.02)
    costs = (20 * effects**2 * rng.uniform(0.5, 1.5, len(effects))).round(rng.choice([0, 2, 4]))
    options = strongest_first(
        [
            option(str(i), cost, effect, rng.choice([None, None, int(rng.integers(people // 2))]))
            for i, (cost, effect) in enumerate(zip(costs, effects, strict=True))
        ]
    )
    stop = StopRule(
        Decimal(f"{people * costs.mean() * rng.random() ** 2:.2f}"),
        rng.choice([None, None, int(rng.integers(1, people))]),
        rng.choice([None, None, Decimal(int(rng.uniform(100, 2000) / scale))]),
    )
    return np.sort(risks)[::-1] * scale, options, stop


def linear_optimum(risks, options, stop):
    """A variable for every person and option, with nothing assumed about their order."""
    people, size = len(risks), len(options)
    costs = np.array([float(offer.cost) for offer in options])
    gains = np.outer(risks, [offer.effect for offer in options]) - costs / float(
        stop.value or "inf"
    )
    rows = [
        sparse.kron(sparse.eye(people), np.ones((1, size))),
        sparse.kron(np.ones((1, people)), np.vstack([np.eye(size), costs, np.ones(size)])),
    ]
    capacities = [people if offer.capacity is None else offer.capacity for offer in options]
    limits = [*[1] * people, *capacities, float(stop.budget), stop.people or people]
    solved = linprog(-gains.ravel() / risks[0], sparse.vstack(rows), limits)
    return -solved.fun * risks[0]


def plan(options=(CALL,), **stop):
    campaign = Campaign(name="outreach", interventions=options, **stop)
    return RankedList.cut(
        campaign, RankedRisks.of(RISKS), mean_risk=RISKS.mean(), population_events=RISKS.sum()
    )


def test_the_worked_mix_beats_every_single_intervention():
    options, ranked, stop = [VISIT, CALL, TEXT], RankedRisks.of(RISKS), StopRule(Decimal(300))
    assert allocate(ranked, options, stop) == [10, 40, 40]
    assert worth(RISKS, options, [10, 40, 40]) == pytest.approx(0.456)
    alone = [worth(RISKS, [offer], allocate(ranked, [offer], stop)) for offer in options]
    assert max(alone) == pytest.approx(0.360)


@pytest.mark.parametrize("seed", range(60))
def test_the_allocation_is_within_one_upgrade_of_the_linear_program(seed):
    risks, options, stop = problem(seed, 200)
    counts = allocate(RankedRisks.of(risks), options, stop)
    assert is_allowed(risks, options, counts, stop)
    loss = linear_optimum(risks, options, stop) - worth(risks, options, counts, stop.value)
    assert -1e-6 * risks[0] <= loss <= risks[0] * options[0].effect


@pytest.mark.parametrize("seed", range(30))
def test_a_small_allocation_is_the_best_of_all(seed):
    risks, options, stop = problem(seed, 8, most_options=3)
    best = max(
        worth(risks, options, counts, stop.value)
        for counts in itertools.product(range(9), repeat=len(options))
        if is_allowed(risks, options, counts, stop)
    )
    counts = allocate(RankedRisks.of(risks), options, stop)
    assert worth(risks, options, counts, stop.value) == pytest.approx(best, rel=1e-4, abs=1e-20)


def test_long_lists_keep_their_bounds_and_the_solver_prints_nothing(capfd):
    for seed in range(25):
        risks, options, stop = problem(seed, 200_000)
        assert is_allowed(risks, options, allocate(RankedRisks.of(risks), options, stop), stop)
    assert capfd.readouterr() == ("", "")


def test_money_is_exact():
    assert plan([option("text", 0.1, 0.03)], budget=Decimal("0.3")).counts == [3]
    assert plan([option("text", 0.1, 0.03)], budget=Decimal("0.2999")).counts == [2]
    far_apart = [option("ward", 10**9, 0.9), option("post", 0.0001, 0.001)]
    assert plan(far_apart, budget=Decimal("1000000000.0005")).counts == [1, 5]


def test_of_two_equal_effects_the_cheaper_is_bought_first():
    options = [option("dear", 3, 0.1), option("cheap", 1, 0.1, capacity=30)]
    assert plan(options, contacts=50).counts == [30, 20]


def test_a_free_intervention_reaches_everyone_whom_the_budget_does_not():
    assert plan([CALL, option("mail", 0, 0.01)], budget=20).counts == [10, 190]


@pytest.mark.parametrize(
    ("stop", "contacted", "name"),
    [
        ({"budget": 61, "contacts": 40, "recall": 0.9, "value": 1000}, 30, "budget"),
        ({"budget": 300, "contacts": 40, "recall": 0.9, "value": 1000}, 40, "contacts"),
        # Half of 4.1 events is ten people at 0.10 and 26.25 at 0.04.
        ({"budget": 300, "contacts": 40, "recall": 0.5, "value": 1000}, 37, "recall"),
        # A call gains 3.6 at a risk of 0.04, and 0.9 at 0.01.
        ({"budget": 300, "contacts": 99, "recall": 0.9, "value": 1000}, 50, "value"),
        ({"budget": 1000}, 200, "eligible"),
        ({"budget": 1000, "options": [option("call", 2, 0.09, 7)]}, 7, "capacity"),
        ({"budget": 0}, 0, "budget"),
        ({"contacts": 0}, 0, "contacts"),
        ({"value": 0}, 0, "value"),
    ],
)
def test_the_tightest_bound_wins_and_is_named(stop, contacted, name):
    made = plan(**stop)
    assert (sum(made.counts), made.bound) == (contacted, name)


def test_a_contact_that_only_breaks_even_is_not_made():
    assert plan([option("call", 4, 0.1)], value=1000).counts == [10]
    assert plan([option("call", 4, 0.1), option("visit", 500, 0.2)], value=1000).counts == [0, 10]


def test_a_control_takes_the_intervention_of_the_next_contact():
    made = plan([option("visit", 20, 0.3, capacity=2), CALL], contacts=3)
    assert made.given(np.array([0, 1, 0, 1, 0, 1, 0], dtype=bool)).tolist() == [0, 0, 0, 1, 1]
