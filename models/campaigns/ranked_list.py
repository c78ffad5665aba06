"""A campaign's list when people differ only in risk: it is cut from the top of their ranking."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np

from risklist.models.campaigns.allocation import (
    RankedRisks,
    StopRule,
    allocate,
    at_random,
    cost_of,
    strongest_first,
)
from risklist.models.campaigns.forecasting import Contacts, RiskBand
from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.settings.campaigns import Campaign, Intervention

# Multiples of the campaign's budget, or of its cost if it has no budget.
SPENDING_LEVELS = [Decimal(level) / 20 for level in (0, 1, *range(2, 21, 2), *range(24, 41, 4))]


@dataclass(frozen=True)
class RankedList:
    campaign: Campaign
    own: RankedRisks  # As the model gave them.
    ranked: RankedRisks  # As adjusted.
    mean_risk: float  # Of everyone who is eligible.
    stop: StopRule
    options: list[Intervention]  # The strongest first.
    counts: list[int]

    @classmethod
    def cut(
        cls,
        campaign: Campaign,
        own: RankedRisks,
        *,
        mean_risk: float,
        population_events: float,
        adjusted: Callable[[Floats], Floats] = np.asarray,
    ) -> Self:
        ranked = RankedRisks(adjusted(own.risks), own.people)
        people = [campaign.contacts]
        if campaign.recall:
            people.append(ranked.people_for(campaign.recall * population_events))
        tightest = min((cap for cap in people if cap is not None), default=None)
        stop = StopRule(campaign.budget, tightest, campaign.fixed_value)
        options = strongest_first(campaign.interventions)
        return cls(campaign, own, ranked, mean_risk, stop, options, allocate(ranked, options, stop))

    @property
    def most_people(self) -> int | None:
        return self.stop.people

    @property
    def spending_levels(self) -> list[Decimal]:
        return SPENDING_LEVELS if any(option.fixed_cost for option in self.options) else []

    @cached_property
    def bound(self) -> str:
        """Name what stopped the list from being longer or stronger."""
        contacted, stop = sum(self.counts), self.stop
        if contacted == stop.people:
            return "contacts" if contacted == self.campaign.contacts else "recall"
        if stop.budget is not None:
            unbounded = allocate(self.ranked, self.options, replace(stop, budget=None))
            if cost_of(self.options, unbounded) > stop.budget:
                return "budget"
        if contacted == len(self.ranked):
            return "eligible"
        full = [option.capacity == n for option, n in zip(self.options, self.counts, strict=True)]
        if all(full) or stop.value is None:
            return "capacity"
        uncapped = [option.model_copy(update={"capacity": None}) for option in self.options]
        return "capacity" if sum(allocate(self.ranked, uncapped, stop)) > contacted else "value"

    @property
    def _places(self) -> list[int]:
        return [self.campaign.interventions.index(option) for option in self.options]

    def given(self, is_control: Flags) -> Integers:
        """Each listed row's intervention, from the top. A control's is the next contact's."""
        ends = np.r_[0, np.flatnonzero(~is_control) + 1][np.cumsum(self.counts)]
        return np.repeat(self._places, np.diff(ends, prepend=0))

    def unit_cost(self, place: int) -> Decimal:
        return self.campaign.interventions[place].fixed_cost

    def contacts(self, place: int | None = None) -> Contacts:
        """Of the whole list, or of the intervention at a place in the campaign."""
        is_counted = np.array([place in (None, own) for own in self._places], bool)
        ends, counts = np.cumsum([0.0, *self.counts]), (is_counted * self.counts).tolist()
        events = np.diff(self.ranked.events(ends)) * is_counted
        prevented, band = float(events @ [option.effect for option in self.options]), None
        if people := sum(counts):
            start = ends[is_counted.argmax()]
            top, low = self.own.risk_at(np.array([start, start + people - 1])).tolist()
            band = RiskBand(low, top if start else 1, events.sum() / people)
        return Contacts(
            people=people,
            cost=cost_of(self.options, counts),
            min_risk=band.low if band else None,
            unadjusted_events=float(np.diff(self.own.events(ends)) @ is_counted),
            events=events[np.argsort(self._places)],
            assumed=prevented,
            band=band,
            value=None if self.stop.value is None else prevented * float(self.stop.value),
        )

    def for_spend(self, spend: Decimal, people: int | None) -> Contacts | None:
        counts = allocate(self.ranked, self.options, StopRule(spend, people))
        return replace(self, counts=counts).contacts()

    def at_random(self, spend: Decimal, people: int | None) -> tuple[float, Decimal]:
        stop = StopRule(spend, people)
        return at_random(self.options, stop, risk=self.mean_risk, people=len(self.ranked))
