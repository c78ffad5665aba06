"""A campaign's list when each person is weighed alone, and what other lists it is set beside."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np

from risklist.models.campaigns.allocation import MONEY_UNIT, StopRule, at_random, strongest_first
from risklist.models.campaigns.assignment import InfeasibleError
from risklist.models.campaigns.forecasting import Contacts, Effects, RiskBand
from risklist.models.campaigns.offers import Limits
from risklist.models.campaigns.pool import Choice, PoolOffers, bound_of, for_recall
from risklist.settings.campaigns import Intervention

# Beside the report's what-ifs. Each is a whole solve, so they are fewer than a ranked list's.
SPENDING_LEVELS = [Decimal(level) for level in ("0", "0.1", "0.75", "1.5", "2")]
# The interval on events prevented rests on the risks that hold all but this share of them.
LOW_RISKS = 0.1


@dataclass(frozen=True)
class QuotaGroup:
    group_name: str
    is_eligible: bool  # Whether the campaign is for anyone in it.
    eligible: int  # Its people who could be listed.


@dataclass(frozen=True)
class TailoredList:
    effects: Effects
    choice: Choice
    free: Choice  # Without the quotas.
    groups: Sequence[QuotaGroup]
    offered: PoolOffers  # Every intervention, though the choice may have been held to one.
    alone: Mapping[int, float] = field(default_factory=dict)  # What each would prevent by itself.

    @classmethod
    def cut(
        cls,
        effects: Effects,
        offered: PoolOffers,
        limits: Limits,
        groups: Sequence[QuotaGroup],
        *,
        population_events: float,
    ) -> Self:
        campaign = effects.campaign
        if campaign.recall:
            limits = for_recall(offered, limits, campaign.recall * population_events)
        free = choice = offered.choose(limits, with_controls=True)
        if campaign.quotas:
            unbound = replace(limits, most=np.full(len(groups), np.inf), least=limits.least * 0)
            if not campaign.is_bounded or (campaign.recall and math.isinf(limits.contacts)):
                # The quotas set the list's length, so they are compared with a list as long.
                unbound = replace(unbound, contacts=choice.contacted)
            # The plan meets these limits too, so rounding cannot make the quotas look a gain.
            free = max(choice, offered.choose(unbound), key=lambda c: float(c.offers.gain.sum()))
        return cls(effects, choice, free, groups, offered)

    @property
    def most_people(self) -> int | None:
        most = self.choice.limits.contacts
        return None if math.isinf(most) else int(most)

    @property
    def spending_levels(self) -> list[Decimal]:
        return SPENDING_LEVELS if self.choice.offered.offers.cost.any() else []

    @cached_property
    def bound(self) -> str:
        return bound_of(self.effects.campaign, self.choice)

    def unit_cost(self, place: int) -> Decimal:
        return self._average_options[place].fixed_cost

    def contacts(self, place: int | None = None) -> Contacts:
        """Of the whole list, or of the intervention at a place in the campaign."""
        return self.contacts_of(self.choice if place is None else self.choice.of_option(place))

    def contacts_of(self, choice: Choice) -> Contacts:
        options, risks, prevented = choice.offers.option, choice.risks, choice.prevented
        typed = np.flatnonzero(~np.isin(options, list(self.effects.arms)))
        own = choice.own_risks
        typed = typed[np.argsort(own[typed])]
        running = np.abs(prevented[typed]).cumsum()
        bulk = typed[running >= LOW_RISKS * running[-1:].sum()]
        return Contacts(
            people=choice.contacted,
            cost=choice.cost,
            min_risk=float(own.min()) if own.size else None,
            unadjusted_events=float(own.sum()),
            events=np.bincount(options, risks, len(choice.limits.capacity)).astype(float),
            assumed=float(prevented[typed].sum()),
            band=RiskBand(own[bulk[0]], 1, risks[bulk].mean()) if bulk.size else None,
            learnt={arm: prevented[options == place] for place, arm in self.effects.arms.items()},
            value=choice.value,
        )

    def for_spend(self, spend: Decimal, people: int | None) -> Contacts | None:
        """None if it cannot meet the quotas."""
        most = math.inf if people is None else people
        limits = replace(self.choice.limits, budget=int(spend / MONEY_UNIT), contacts=most)
        try:
            return self.contacts_of(self.choice.offered.regardless_of_cost.choose(limits))
        except InfeasibleError:
            return None

    def at_random(self, spend: Decimal, people: int | None) -> tuple[float, Decimal]:
        offered, options = self.offered, strongest_first(self._average_options)
        if self.bound == "quotas":
            people = min(self.choice.contacted, len(offered.rows) if people is None else people)
        contactable = int((~offered.is_control[offered.offers.starts[:-1]]).sum())
        return at_random(options, StopRule(spend, people), risk=1, people=contactable)

    def by_risk(self, place: int) -> float:
        """What the list's money would do with one intervention, from the highest risk down."""
        offered, limits, pool = self.offered, self.choice.limits, self.offered.pool
        its = np.flatnonzero((offered.offers.option == place) & ~offered.is_control)
        its = its[np.lexsort((offered.rows[its], -pool.risk[offered.rows[its]]))]
        its = its[np.sort(np.unique(offered.offers.person[its], return_index=True)[1])]
        spent = offered.offers.cost[its].cumsum(dtype=float)
        affordable = spent.searchsorted(self.choice.offers.cost.sum(dtype=float), "right")
        most = self.choice.contacted if self.bound == "quotas" else limits.contacts
        rows = offered.rows[its[: int(min(affordable, most, limits.capacity[place]))]]
        prevented, trial, arms = pool.prevented[rows, place], self.effects.trial, self.effects.arms
        if not trial or place not in arms:
            return float(prevented.sum())
        return trial.by_risk.claim({arms[place]: (pool.own_risk[rows], prevented)}).value

    @cached_property
    def _average_options(self) -> list[Intervention]:
        """Each at its mean cost, for as many as may have it, and with the events that it prevents
        for the average one of them as its effect."""
        offered, found = self.offered, []
        for place, option in enumerate(self.effects.campaign.interventions):
            is_its = (offered.offers.option == place) & ~offered.is_control
            people = int(is_its.sum())
            cost = float(offered.offers.cost[is_its].sum(dtype=float)) / max(people, 1)
            prevented = float(offered.pool.prevented[offered.rows[is_its], place].sum())
            room = people if option.capacity is None else min(people, option.capacity)
            average = Intervention.model_construct(
                name=option.name,
                cost=round(cost) * MONEY_UNIT if option.cost_column else option.cost,
                # What does no good on the whole would not be given at random.
                capacity=room if prevented > 0 else 0,
                efficacy=max(prevented, 0) / max(people, 1),
            )
            found.append(average)
        return found
