"""The figures of a tailored list, in the same records as a plain `Plan` gives."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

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
from risklist.models.campaigns.assignment import InfeasibleError
from risklist.models.campaigns.offers import Limits
from risklist.models.campaigns.plan import (
    CURVE_FIGURES,
    Plan,
    Record,
    as_money,
    cost_per_event,
    funnel,
    what_if_spends,
)
from risklist.models.campaigns.tailored import (
    Choice,
    Market,
    binding_quotas,
    bound_of,
    for_recall,
    without_quotas,
)
from risklist.models.evaluation.forecast import Holdout
from risklist.settings.study import Campaign, Intervention

# Beside the report's what-ifs. Each is a whole solve, so they are fewer than a plain plan's.
SPENDING_LEVELS = [Decimal(level) for level in ("0", "0.1", "0.75", "1.5", "2")]
# The interval on events prevented rests on the risks that hold all but this share of them.
LOW_RISKS = 0.1


@dataclass(frozen=True)
class TailoredPlan:
    campaign: Campaign
    choice: Choice
    free: Choice  # Without the quotas.
    groups: Sequence[Record]  # Each with its group_name and its eligible people.

    @classmethod
    def make(
        cls,
        campaign: Campaign,
        market: Market,
        limits: Limits,
        groups: Sequence[Record],
        *,
        population_events: float,
    ) -> Self:
        if campaign.recall:
            limits = for_recall(market, limits, campaign.recall * population_events)
        free = choice = market.choose(limits, with_controls=True)
        if campaign.quotas:
            unbound = without_quotas(limits)
            if not campaign.is_bounded or (campaign.recall and math.isinf(limits.contacts)):
                # The quotas set the list's length, so they are compared with a list as long.
                unbound = replace(unbound, contacts=choice.contacted)
            # The plan meets these limits too, so rounding cannot make the quotas look a gain.
            free = max(choice, market.choose(unbound), key=lambda c: float(c.offers.gain.sum()))
        return cls(campaign, choice, free, groups)

    @cached_property
    def bound(self) -> str:
        return bound_of(self.campaign, self.choice)

    def totals(self, holdout: Holdout) -> Record:
        totals, free = self._worth(self.choice, holdout), self._worth(self.free, holdout)
        totals |= self._at_random(self.choice.cost, self.choice.limits.contacts)
        if self.campaign.quotas:
            totals["quota_column"] = self.campaign.quotas.by
            totals["events_lost_to_quotas"] = free["events_prevented"] - totals["events_prevented"]
            if totals["net_value"] is not None:
                totals["net_value_lost_to_quotas"] = free["net_value"] - totals["net_value"]
        return totals | {"value_column": self.campaign.value_column}

    def budgets(self, holdout: Holdout) -> Iterator[Record]:
        options = self.campaign.interventions
        for option in sorted(options, key=lambda option: -option.effect):
            part = self.choice.of_option(place := options.index(option))
            typical = self._average_options[place]
            unit_cost = (
                as_money(part.cost / part.contacted) if part.contacted else typical.fixed_cost
            )
            yield {
                "intervention": option.name,
                "unit_cost": unit_cost,
                "cost_column": option.cost_column,
                "reach": option.reach,
                "participation": option.participation,
                "efficacy": option.efficacy,
                **funnel(typical, contacted=part.contacted, events=0),
                **self._worth(part, holdout),
            }

    def quotas(self) -> Iterator[Record]:
        choice, limits = self.choice, self.choice.limits
        prevented = np.bincount(choice.offers.group, choice.prevented, len(self.groups))
        contacted, free = choice.by_group, self.free.by_group
        for place, binds in enumerate(binding_quotas(choice, self.free)):
            yield {
                "group_name": self.groups[place]["group_name"],
                "most": None if math.isinf(limits.most[place]) else int(limits.most[place]),
                "least": int(limits.least[place]) or None,
                "eligible": self.groups[place]["eligible"],
                "contacted": int(contacted[place]),
                "contacted_without_quotas": int(free[place]),
                "events_prevented": float(prevented[place]),
                "binds": binds,
            }

    def curve(self, holdout: Holdout) -> Iterator[Record]:
        """What each spend would buy. One that cannot meet the quotas has no point."""
        plan, market = self.choice, self.choice.market.regardless_of_cost()
        if not market.offers.cost.any():
            return
        cost, most = plan.cost, plan.limits.contacts
        base = self.campaign.budget or cost
        spends = {cost, *(as_money(base * level) for level in SPENDING_LEVELS)}
        for spend in sorted({*spends, *what_if_spends(bound=self.bound, budget=base, cost=cost)}):
            people = most
            if math.isfinite(most) and cost and (spend > cost or plan.contacted == most):
                people = math.ceil(int(most) * spend / cost)
            limits = replace(plan.limits, budget=int(spend / MONEY_UNIT), contacts=people)
            with suppress(InfeasibleError):
                totals = self._worth(plan if spend == cost else market.choose(limits), holdout)
                at_random = self._at_random(spend, people)["events_prevented_at_random"]
                figures = {key: totals[key] for key in CURVE_FIGURES}
                yield {"spend": spend, **figures, "events_prevented_at_random": at_random}

    def _worth(self, choice: Choice, holdout: Holdout) -> Record:
        """The interval is that of a plain list with the same risks and the same mean effect."""
        order = np.argsort(choice.risks)
        risks, running = choice.risks[order], np.abs(choice.prevented[order]).cumsum()
        bulk = risks[running >= LOW_RISKS * running[-1:].sum()][::-1]
        prevented, cost = float(choice.prevented.sum()), choice.cost
        option = Intervention.model_construct(
            name="", cost=Decimal(0), efficacy=prevented / (float(bulk.sum()) or 1)
        )
        plain = self.campaign.model_copy(update={"value": None})
        totals = Plan(plain, Queue.of(bulk), [option], [len(bulk)], Bounds()).totals(holdout)
        value = choice.value
        return totals | {
            "contacted": choice.contacted,
            "cost": cost,
            "expected_events": float(risks.sum()),
            "min_risk": float(risks[0]) if risks.size else None,
            "cost_per_event_prevented": cost_per_event(cost, prevented),
            "net_value": None if value is None else as_money(Decimal(value) - cost),
        }

    @cached_property
    def _average_options(self) -> list[Intervention]:
        """Each at its mean cost, for as many as may have it, and with the events that it prevents
        for the average one of them as its effect."""
        market, found = self.choice.market, []
        for place, option in enumerate(self.campaign.interventions):
            is_its = (market.offers.option == place) & ~market.is_control
            people = int(is_its.sum())
            cost = float(market.offers.cost[is_its].sum(dtype=float)) / max(people, 1)
            prevented = float(market.pool.prevented[market.rows[is_its], place].sum())
            room = people if option.capacity is None else min(people, option.capacity)
            average = {
                "cost": round(cost) * MONEY_UNIT if option.cost_column else option.cost,
                # What does no good on the whole would not be given at random.
                "capacity": room if prevented > 0 else 0,
                "efficacy": max(prevented, 0)
                / max(people, 1)
                / option.reach
                / option.participation,
            }
            found.append(option.model_copy(update=average))
        return found

    def _at_random(self, spend: Decimal, people: float) -> Record:
        """The most that the same money could do with no ranking."""
        pool, options = self.choice.market.pool, strongest_first(self._average_options)
        if self.bound == "quotas":
            people = min(people, self.choice.contacted)
        everyone = Queue(np.ones(1), np.array([float(self._contactable)]))
        counts = allocate(
            everyone, options, Bounds(spend, None if math.isinf(people) else int(people))
        )
        prevented = events_prevented(everyone, options, counts)
        found: Record = {"events_prevented_at_random": prevented}
        if self.campaign.value_column and pool.value is not None and pool.risk.size:
            value = prevented * float(np.average(pool.value, weights=pool.risk))
            found["net_value_at_random"] = as_money(Decimal(value) - cost_of(options, counts))
        return found

    @cached_property
    def _contactable(self) -> int:
        market = self.choice.market
        return int((~market.is_control[market.offers.starts[:-1]]).sum())
