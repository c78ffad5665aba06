"""From a ranked shortlist to a campaign's list, funnel and budget curve."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from risklist.models.campaigns.allocation import (
    MONEY_UNIT,
    Bounds,
    Queue,
    allocate,
    cost_of,
    events_prevented,
    strongest_first,
)
from risklist.models.data.arrays import Flags
from risklist.models.evaluation.forecast import Holdout
from risklist.settings.study import Campaign, Intervention

# Multiples of the campaign's budget, or of its cost if it has no budget.
SPENDING_LEVELS = [Decimal(level) / 20 for level in (0, 1, *range(2, 21, 2), *range(24, 41, 4))]
# Multiples of what the plan spends, which the report sets beside it.
WHAT_IFS = (Decimal("0.25"), Decimal("0.5"), Decimal(2))
CURVE_FIGURES = (
    "cost",
    "contacted",
    "events_prevented",
    "events_prevented_low",
    "events_prevented_high",
)

Record = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    campaign: Campaign
    queue: Queue
    options: list[Intervention]
    counts: list[int]
    bounds: Bounds

    @classmethod
    def make(cls, campaign: Campaign, queue: Queue, *, population_events: float) -> "Plan":
        people = [campaign.contacts]
        if campaign.recall:
            people.append(queue.people_for(campaign.recall * population_events))
        tightest = min((cap for cap in people if cap is not None), default=None)
        bounds = Bounds(campaign.budget, tightest, campaign.fixed_value)
        options = strongest_first(campaign.interventions)
        return cls(campaign, queue, options, allocate(queue, options, bounds), bounds)

    @property
    def contacted(self) -> int:
        return sum(self.counts)

    @property
    def cost(self) -> Decimal:
        return cost_of(self.options, self.counts)

    def bound(self) -> str:
        """Name what stopped the list from being longer or stronger."""
        if self.contacted == self.bounds.people:
            return "contacts" if self.contacted == self.campaign.contacts else "recall"
        if self.bounds.budget is not None:
            unbounded = allocate(self.queue, self.options, replace(self.bounds, budget=None))
            if cost_of(self.options, unbounded) > self.bounds.budget:
                return "budget"
        if self.contacted == len(self.queue):
            return "eligible"
        full = [option.capacity == n for option, n in zip(self.options, self.counts, strict=True)]
        if all(full) or self.bounds.value is None:
            return "capacity"
        uncapped = [option.model_copy(update={"capacity": None}) for option in self.options]
        longer = sum(allocate(self.queue, uncapped, self.bounds)) > self.contacted
        return "capacity" if longer else "value"

    def ends(self, is_control: Flags) -> list[int]:
        """The row at which each option ends. A control takes the option of the next contact."""
        rows = np.r_[0, np.flatnonzero(~is_control) + 1]
        return [int(row) for row in rows[np.cumsum(self.counts)]]

    def budgets(self, holdout: Holdout) -> Iterator[Record]:
        ends = np.cumsum([0.0, *self.counts])
        for option, count, start in zip(self.options, self.counts, ends, strict=False):
            at_risk = float(np.diff(self.queue.events(np.array([start, start + count]))).item())
            yield {
                "intervention": option.name,
                "unit_cost": option.fixed_cost,
                "reach": option.reach,
                "participation": option.participation,
                "efficacy": option.efficacy,
                **funnel(option, contacted=count, events=at_risk),
                **self._worth(
                    option.fixed_cost * count, at_risk * option.effect, start, count, holdout
                ),
            }

    def totals(self, holdout: Holdout) -> Record:
        prevented = events_prevented(self.queue, self.options, self.counts)
        return {
            "contacted": self.contacted,
            "cost": self.cost,
            "expected_events": float(self.queue.events(np.array([self.contacted]))[0]),
            **self._worth(self.cost, prevented, 0, self.contacted, holdout),
        }

    def curve(self, holdout: Holdout, everyone: Queue) -> Iterator[Record]:
        """What each spend would buy. The curve passes through the plan."""
        if not any(option.fixed_cost for option in self.options):
            return
        base = self.campaign.budget or self.cost
        spends = {self.cost, *(as_money(base * level) for level in SPENDING_LEVELS)}
        spends |= set(what_if_spends(bound=self.bound(), budget=base, cost=self.cost))
        for spend in sorted(spends):
            people = self._people_at(spend)
            counts = allocate(self.queue, self.options, Bounds(spend, people))
            totals = replace(self, counts=counts).totals(holdout)
            yield {
                "spend": spend,
                **{key: totals[key] for key in CURVE_FIGURES},
                "events_prevented_at_random": self.at_random(everyone, spend, people),
            }

    def _people_at(self, spend: Decimal) -> int | None:
        """A limit on people grows with the money, and shrinks with it if it ended the list."""
        most = self.bounds.people
        if most is None or not self.cost or (spend < self.cost and self.contacted < most):
            return most
        return math.ceil(most * spend / self.cost)

    def at_random(self, everyone: Queue, spend: Decimal, people: int | None = None) -> float:
        """The most that the same money could prevent with no ranking."""
        counts = allocate(everyone, self.options, Bounds(spend, people))
        return events_prevented(everyone, self.options, counts)

    def _worth(
        self, cost: Decimal, prevented: float, start: float, count: int, holdout: Holdout
    ) -> Record:
        low, high, min_risk = 0.0, 0.0, None
        if count:
            top, min_risk = self.queue.risk_at(np.array([start, start + count - 1])).tolist()
            low, high = holdout.interval(low=min_risk, high=top if start else 1)
            # No list has more events than people.
            at_risk = np.diff(self.queue.events(np.array([start, start + count]))).item()
            high = min(high, count / at_risk) if at_risk else high
        value = self.campaign.fixed_value
        return {
            "min_risk": min_risk,
            "events_prevented": prevented,
            "events_prevented_low": prevented * low,
            "events_prevented_high": prevented * high,
            "cost_per_event_prevented": cost_per_event(cost, prevented),
            "net_value": None if value is None else as_money(Decimal(prevented) * value - cost),
        }


def what_if_spends(*, bound: str, budget: Decimal, cost: Decimal) -> list[Decimal]:
    """A budget that ended the list is a rounder figure than the cost, and all but equal to it."""
    return [as_money((budget if bound == "budget" else cost) * level) for level in WHAT_IFS]


def funnel(option: Intervention, *, contacted: int, events: float) -> Record:
    return {
        "contacted": contacted,
        "cost": option.fixed_cost * contacted,
        "reached": contacted * option.reach,
        "participating": contacted * option.reach * option.participation,
        "expected_events": events,
        "events_prevented": events * option.effect,
    }


def cost_per_event(cost: Decimal, prevented: float) -> Decimal | None:
    return as_money(cost / Decimal(prevented)) if prevented > 1e-9 else None


def as_money(amount: Decimal) -> Decimal:
    return amount.quantize(MONEY_UNIT)
