"""Who gets which intervention.

Giving a person of risk p an intervention of effect e prevents p·e events, so the best plan gives
the strongest intervention to the highest risks, the next to the next, and so on. Only the counts
are open. The events prevented are concave in them, so a small integer program over tangents finds
the optimum, with capacities too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from risklist.errors import RisklistError
from risklist.models.arrays import Floats
from risklist.study import Intervention

MONEY_UNIT = Decimal("0.0001")
MAX_ROUNDS = 60


@dataclass(frozen=True)
class Bounds:
    budget: Decimal | None = None
    people: int | None = None
    value: Decimal | None = None


@dataclass(frozen=True)
class Queue:
    """The people who could be contacted, from the highest risk down, in runs of equal risk."""

    risks: Floats
    people: Floats

    @classmethod
    def of(cls, ranked_risks: Floats) -> "Queue":
        positive = ranked_risks[: np.count_nonzero(ranked_risks)]
        starts = np.flatnonzero(np.diff(positive, prepend=np.inf))
        return cls(positive[starts], np.diff(starts, append=len(positive)).astype(float))

    def __len__(self) -> int:
        return int(self._ends[-1])

    @cached_property
    def _ends(self) -> Floats:
        return np.r_[0, np.cumsum(self.people)]

    @cached_property
    def _events(self) -> Floats:
        return np.r_[0, np.cumsum(self.people * self.risks)]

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
    return sorted(interventions, key=lambda option: (-option.effect, option.cost))


def cost_of(options: Sequence[Intervention], counts: Sequence[int]) -> Decimal:
    return sum((o.cost * count for o, count in zip(options, counts, strict=True)), Decimal(0))


def events_prevented(queue: Queue, options: Sequence[Intervention], counts: Sequence[int]) -> float:
    at_risk = np.diff(queue.events(np.cumsum([0.0, *counts])))
    return float(at_risk @ [option.effect for option in options])


def allocate(queue: Queue, options: Sequence[Intervention], bounds: Bounds) -> list[int]:
    """How many people get each option, which must come strongest first.

    Prevents the most events or, given their value, gains the most net of cost.
    """
    most = [_most(queue, option, bounds) for option in options]
    if sum(count > 0 for count in most) <= 1:
        return most
    counts = _optimise(queue, options, bounds, most)
    # The solver works in floats. Money does not.
    while bounds.budget is not None and cost_of(options, counts) > bounds.budget:
        counts[max(i for i, option in enumerate(options) if counts[i] and option.cost)] -= 1
    return counts


def _most(queue: Queue, option: Intervention, bounds: Bounds) -> int:
    """How many people the option would get if it were the only one."""
    caps = [len(queue), bounds.people, option.capacity]
    if bounds.budget is not None and option.cost:
        # Round down: half a call cannot be bought.
        caps.append(int(bounds.budget // option.cost))
    if bounds.value is not None:
        # A contact that only breaks even is not made, whichever way the float error falls.
        gains = queue.risks * option.effect * float(bounds.value)
        caps.append(int(queue.people[gains > float(option.cost) * (1 + 1e-12)].sum()))
    return min(cap for cap in caps if cap is not None)


def _optimise(
    queue: Queue, options: Sequence[Intervention], bounds: Bounds, most: list[int]
) -> list[int]:
    """Variables: each option's count, then the events among all who get it or a stronger one."""
    from scipy.optimize import Bounds as Box
    from scipy.optimize import LinearConstraint, milp

    size = len(options)
    people = min(len(queue), sum(most), len(queue) if bounds.people is None else bounds.people)
    # Events count in units of a middling risk, which keeps the solver's tolerances far below one.
    unit = float(queue.events(np.array([people]))[0]) / people
    effects = np.array([option.effect for option in options])
    costs = np.array([float(option.cost) for option in options])
    gains = -np.diff(effects, append=0) / effects[0]
    # Without a value, cost only breaks ties: of two equal effects, the cheaper is bought.
    price = 1 / (float(bounds.value) * unit * effects[0]) if bounds.value else 0.0
    objective = np.r_[costs * price + 1e-5 * gains[-1] * costs / (costs.max() or 1), -gains]
    limits = [LinearConstraint(np.r_[np.ones(size), np.zeros(size)], ub=people)]
    if bounds.budget is not None and costs.any():
        whole = [int(option.cost / MONEY_UNIT) for option in options]
        step = math.gcd(*whole)
        row = np.r_[[cost // step for cost in whole], np.zeros(size)]
        limits.append(LinearConstraint(row, ub=int(bounds.budget / MONEY_UNIT) // step))

    stronger = np.tri(size)
    places = [np.unique(np.geomspace(1, people, 24).round()) - 1] * size
    for _ in range(MAX_ROUNDS):
        tangents = []
        for j, own in enumerate(places):
            slopes = queue.risk_at(own) / unit
            rows = np.hstack(
                [-np.outer(slopes, stronger[j]), np.tile(np.eye(size)[j], (len(own), 1))]
            )
            tangents.append(LinearConstraint(rows, ub=queue.events(own) / unit - slopes * own))
        solved = milp(
            objective,
            constraints=limits + tangents,
            integrality=np.r_[np.ones(size), np.zeros(size)],
            bounds=Box(0, np.r_[most, np.full(size, np.inf)]),
            # Stop within a thousandth of one contact of the optimum.
            options={"mip_rel_gap": 1e-3 * gains[-1] / people, "node_limit": 2_000},
        )
        if solved.x is None:
            break
        counts = solved.x[:size].round()
        reached = counts.cumsum()
        if gains @ (solved.x[size:] - queue.events(reached) / unit) < 1e-5 + 1e-10 * people:
            return [int(count) for count in counts]
        near = np.r_[-(3.0 ** np.arange(10)), 0, 3.0 ** np.arange(10)]
        places = [
            np.union1d(own, np.clip(end + near, 0, people - 1))
            for own, end in zip(places, reached, strict=True)
        ]
    raise RisklistError("No allocation was found. Check the interventions for extreme costs.")
