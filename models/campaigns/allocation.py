"""Who gets which intervention.

Giving a person of risk p an intervention of effect e prevents p·e events, so the best plan gives
the strongest intervention to the highest risks, the next to the next, and so on. Only the counts
are open. The events prevented are concave in them, so a few straight pieces stand in for millions
of people, and a small integer program finds the counts, with capacities too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import combinations

import numpy as np

from risklist.errors import RisklistError
from risklist.models.data.arrays import Floats
from risklist.settings.study import Intervention

MONEY_UNIT = Decimal("0.0001")
MAX_ROUNDS = 100
MAX_NODES = 50
# Where the pieces end, counted from a guess: one person apart near it, and ever wider away from it.
OFFSETS = np.unique(np.r_[0:8, np.geomspace(8, 1e10, 40).round()])


@dataclass(frozen=True)
class StopRule:
    """A list ends when the money or the number of people is used up, or contact stops paying."""

    budget: Decimal | None = None
    people: int | None = None
    value: Decimal | None = None


@dataclass(frozen=True)
class RankedRisks:
    """The people who could be contacted, from the highest risk down, in runs of equal risk."""

    risks: Floats
    people: Floats

    @classmethod
    def of(cls, ranked_risks: Floats) -> "RankedRisks":
        positive = ranked_risks[: np.count_nonzero(ranked_risks)]
        starts = np.flatnonzero(np.diff(positive, prepend=np.inf))
        return cls(positive[starts], np.diff(starts, append=len(positive)).astype(float))

    def after(self, first: int) -> "RankedRisks":
        """Those who are left once the first so many are gone."""
        people = np.minimum(self._ends[1:] - first, self.people)
        return RankedRisks(self.risks[people > 0], people[people > 0])

    def followed_by(self, rest: "RankedRisks", *, share: float) -> "RankedRisks":
        """These people, and then a share of some others."""
        people = np.diff((rest._ends * share).round())
        risks = np.minimum.accumulate(np.r_[self.risks, rest.risks[people > 0]])
        return RankedRisks(risks, np.r_[self.people, people[people > 0]])

    def __len__(self) -> int:
        return int(self._ends[-1])

    @cached_property
    def _ends(self) -> Floats:
        return np.append(0.0, np.cumsum(self.people))

    @cached_property
    def _events(self) -> Floats:
        return np.append(0.0, np.cumsum(self.people * self.risks))

    def events(self, first: Floats) -> Floats:
        """The expected events among the first so many people."""
        return np.interp(first, self._ends, self._events)

    def risk_at(self, places: Floats) -> Floats:
        return self.risks[np.searchsorted(self._ends, places, "right") - 1]

    def people_for(self, events: float) -> int | None:
        """The fewest people whose risks sum to `events`, or None if all of them fall short."""
        wanted = events * (1 - 1e-10)
        if wanted > self._events[-1]:
            return None
        return math.ceil(np.interp(wanted, self._events, self._ends))


def strongest_first(interventions: Sequence[Intervention]) -> list[Intervention]:
    return sorted(interventions, key=lambda option: (-option.effect, option.fixed_cost))


def cost_of(options: Sequence[Intervention], counts: Sequence[int]) -> Decimal:
    return sum((o.fixed_cost * count for o, count in zip(options, counts, strict=True)), Decimal(0))


def as_money(amount: Decimal) -> Decimal:
    return amount.quantize(MONEY_UNIT)


def at_random(
    options: Sequence[Intervention], stop: StopRule, *, risk: float, people: int
) -> tuple[float, Decimal]:
    """The most events that could be prevented with no ranking of some people, and their cost."""
    counts = allocate(RankedRisks(np.array([risk]), np.array([float(people)])), options, stop)
    return risk * float(np.dot(counts, [o.effect for o in options])), cost_of(options, counts)


def allocate(ranked: RankedRisks, options: Sequence[Intervention], stop: StopRule) -> list[int]:
    """How many people get each option, which must come strongest first.

    Prevents the most events or, given their value, gains the most net of cost.
    """
    most = [_most(ranked, option, stop) for option in options]
    if sum(count > 0 for count in most) <= 1:
        return most
    counts = _Program(ranked, options, stop, most).solve()
    # No one keeps an option while another, as strong and as cheap, has room.
    for better, worse in combinations(range(len(options)), 2):
        if options[better].fixed_cost <= options[worse].fixed_cost:
            moved = min(most[better] - counts[better], counts[worse])
            counts[better] += moved
            counts[worse] -= moved
    return counts


def _most(ranked: RankedRisks, option: Intervention, stop: StopRule) -> int:
    """How many people the option would get if it were the only one."""
    caps = [len(ranked), stop.people, option.capacity]
    if stop.budget is not None and option.fixed_cost:
        # Round down: half a call cannot be bought.
        caps.append(int(stop.budget // option.fixed_cost))
    if stop.value is not None:
        # A contact that only breaks even is not made, whichever way the float error falls.
        gains = ranked.risks * option.effect * float(stop.value)
        caps.append(int(ranked.people[gains > float(option.fixed_cost) * (1 + 1e-12)].sum()))
    return min(cap for cap in caps if cap is not None)


class _Program:
    """The best change to a guess at the counts.

    Working in changes keeps the solver's numbers small where they matter, however long the list.
    """

    def __init__(
        self, ranked: RankedRisks, options: Sequence[Intervention], stop: StopRule, most: list[int]
    ) -> None:
        self.ranked, self.options, self.stop, self.most = ranked, options, stop, np.array(most)
        self.people = min(len(ranked), sum(most), stop.people or len(ranked))
        self.costs = np.array([float(option.fixed_cost) for option in options])
        effects = np.array([option.effect for option in options])
        # Worth counts in ten-thousandths of a middling contact, far above the solver's tolerances.
        unit = effects[0] * ranked.events(np.array([self.people]))[0] / self.people / 1e4
        self.gains = -np.diff(effects, append=0) / unit
        self.prices = self.costs / (float(stop.value or math.inf) * unit)

    def solve(self) -> list[int]:
        """Close in on the best counts with parts of people allowed, then make them whole."""
        relaxed = np.zeros(len(self.options))
        for _ in range(MAX_ROUNDS):
            earlier, found = relaxed, self._best_near(relaxed.round(), whole=False)
            if found is None:
                raise RisklistError("The solver found no plan. Check the costs for extreme values.")
            relaxed = found
            if self._worth(relaxed) <= self._worth(earlier) * (1 + 1e-13):
                break
        # The relaxed optimum splits at most one person between two options, so one of these is
        # within an upgrade of it even if the search for whole counts is cut short.
        floor = np.floor(relaxed + 1e-6)
        guesses = [floor, *(floor + np.eye(len(floor)))]
        if (relaxed - floor).max() > 1e-6:
            found = self._best_near(floor, whole=True)
            guesses += [] if found is None else [found.round()]
        allowed = [
            self._affordable(counts)
            for counts in guesses
            if counts.sum() <= self.people and (counts <= self.most).all()
        ]
        return max(allowed, key=lambda counts: self._worth(np.array(counts)))

    def _worth(self, counts: Floats) -> float:
        return float(self.gains @ self.ranked.events(counts.cumsum()) - self.prices @ counts)

    def _affordable(self, guess: Floats) -> list[int]:
        """The solver works in floats. Money does not."""
        counts, budget = [int(count) for count in guess], self.stop.budget
        for i, option in reversed(list(enumerate(self.options))):
            if budget is not None and option.fixed_cost:
                excess = max(cost_of(self.options, counts) - budget, Decimal(0))
                counts[i] -= min(counts[i], math.ceil(excess / option.fixed_cost))
        return counts

    def _best_near(self, guess: Floats, *, whole: bool) -> Floats | None:
        """Variables: the change in each count, then how far its end moves in each piece."""
        from scipy.optimize import Bounds, LinearConstraint, milp

        size = len(guess)
        slopes, lows, highs, owners = [], [], [], []
        for owner, end in enumerate(guess.cumsum()):
            knots = np.unique(np.clip(end + np.r_[-OFFSETS, OFFSETS], 0, max(self.people, end)))
            widths, is_ahead = np.diff(knots), knots[1:] > end
            slopes.append(self.gains[owner] * np.diff(self.ranked.events(knots)) / widths)
            lows.append(-widths * ~is_ahead)
            highs.append(widths * is_ahead)
            owners.append(np.full(len(widths), owner))
        pieces = np.eye(size)[:, np.concatenate(owners)]
        padding = np.zeros(pieces.shape[1])
        limits = [
            LinearConstraint(np.hstack([np.tri(size), -pieces]), 0, 0),
            LinearConstraint(np.r_[np.ones(size), padding], ub=self.people - guess.sum()),
        ]
        if self.stop.budget is not None and self.costs.any():
            # In the largest coin that pays every cost: change that buys nothing is not on offer.
            coin = MONEY_UNIT * math.gcd(*(int(o.fixed_cost / MONEY_UNIT) for o in self.options))
            left = self.stop.budget // coin * coin - cost_of(self.options, [*map(int, guess)])
            scale = max(float(coin), self.costs.max() / 1e4)
            limits.append(
                LinearConstraint(np.r_[self.costs / scale, padding], ub=float(left) / scale)
            )
        solved = milp(
            np.r_[self.prices, -np.concatenate(slopes)],
            constraints=limits,
            integrality=np.r_[np.full(size, whole), padding],
            bounds=Bounds(
                np.concatenate([-guess, *lows]), np.concatenate([self.most - guess, *highs])
            ),
            options={"node_limit": MAX_NODES, "presolve": False},
        )
        return None if solved.x is None else np.maximum(guess + solved.x[:size], 0)
