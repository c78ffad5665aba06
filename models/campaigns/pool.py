"""People who differ by more than risk: in value, cost, eligibility or quota."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import brentq

from risklist.models.campaigns.allocation import MONEY_UNIT, RankedRisks
from risklist.models.campaigns.assignment import Assignment, InfeasibleError, assign
from risklist.models.campaigns.offers import Limits, Offers
from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.settings.study import Campaign

NOT_OFFERED = -1


@dataclass(frozen=True, kw_only=True)
class Pool:
    """The rows that could be listed. A person's are adjacent, and equals are in random order."""

    person: Integers
    group: Integers
    is_control: Flags
    risk: Floats  # As adjusted.
    own_risk: Floats  # As the model gave it.
    value: Floats | None  # Of a prevented event.
    cost: Integers  # A column an intervention: in ten-thousandths, or NOT_OFFERED.
    prevented: Floats  # The same shape: the events that it prevents, which may be negative.


@dataclass(frozen=True)
class PoolOffers:
    """A pool as offers. The gain is the events prevented or, given their value, the net value."""

    pool: Pool
    offers: Offers
    rows: Integers  # Each offer's row of the pool.

    @classmethod
    def of(cls, pool: Pool) -> Self:
        rows, option = (part.astype(np.int32) for part in np.nonzero(pool.cost != NOT_OFFERED))
        gain, cost = pool.prevented[rows, option], pool.cost[rows, option]
        if pool.value is not None:
            # A contact that only breaks even is not made, whichever way the float error falls.
            gain = gain * pool.value[rows] - cost * float(MONEY_UNIT) * (1 + 1e-12)
        offers = Offers(pool.person[rows], option, pool.group[rows], gain, cost)
        if not rows.size:
            return cls(pool, offers, rows)
        order = offers.places_of(offers.alike_together())
        return cls(pool, offers.take(order), rows[order])

    @cached_property
    def is_control(self) -> Flags:
        return self.pool.is_control[self.rows]

    def choose(self, limits: Limits, *, with_controls: bool = False) -> "Choice":
        found = assign(self.offers, limits, self.is_control, with_controls=with_controls)
        return Choice(self, limits, found)

    @cached_property
    def regardless_of_cost(self) -> Self:
        """For asking what a sum would buy, whether or not each contact pays for itself."""
        if self.pool.value is None:
            return self
        gain = self.pool.prevented[self.rows, self.offers.option] * self.pool.value[self.rows]
        return replace(self, offers=replace(self.offers, gain=gain))


@dataclass(frozen=True)
class Choice:
    """The offers that are taken. Its figures are those of the contact arm."""

    offered: PoolOffers
    limits: Limits
    assignment: Assignment

    @cached_property
    def _contacts(self) -> Integers:
        taken = self.assignment.taken
        return taken[~self.offered.is_control[taken]]

    @cached_property
    def offers(self) -> Offers:
        return self.offered.offers.take(self._contacts)

    @property
    def contacted(self) -> int:
        return len(self._contacts)

    @property
    def cost(self) -> Decimal:
        return sum(self.offers.cost.tolist()) * MONEY_UNIT

    @property
    def risks(self) -> Floats:
        return self.offered.pool.risk[self.offered.rows[self._contacts]]

    @property
    def own_risks(self) -> Floats:
        return self.offered.pool.own_risk[self.offered.rows[self._contacts]]

    @property
    def prevented(self) -> Floats:
        return self.offered.pool.prevented[self.offered.rows[self._contacts], self.offers.option]

    @property
    def value(self) -> float | None:
        """Of all the events that are prevented."""
        values = self.offered.pool.value
        rows = self.offered.rows[self._contacts]
        return None if values is None else float(self.prevented @ values[rows])

    @cached_property
    def by_group(self) -> Integers:
        return np.bincount(self.offers.group, minlength=len(self.limits.most))

    def of_option(self, option: int) -> Self:
        taken = self._contacts[self.offers.option == option]
        return replace(self, assignment=replace(self.assignment, taken=taken))

    def ranked(self) -> tuple[Integers, Integers]:
        """The rows and options of both arms, from the greatest benefit down."""
        pool, taken = self.offered.pool, self.assignment.taken
        rows, options = self.offered.rows[taken], self.offered.offers.option[taken]
        benefit = pool.prevented[rows, options] * (1 if pool.value is None else pool.value[rows])
        order = np.lexsort((rows, -benefit))
        return rows[order], options[order]


def limits_of(campaign: Campaign, *, most: Floats, least: Floats) -> Limits:
    capacities = [option.capacity for option in campaign.interventions]
    return Limits(
        capacity=np.array([math.inf if room is None else room for room in capacities], float),
        most=most,
        least=least,
        budget=math.inf if campaign.budget is None else int(campaign.budget / MONEY_UNIT),
        contacts=math.inf if campaign.contacts is None else campaign.contacts,
    )


def for_recall(offered: PoolOffers, limits: Limits, events: float) -> Limits:
    """Add the limit on contacts at which the best list first holds so many expected events."""
    wanted, whole = events * (1 - 1e-10), offered.choose(limits)
    if whole.risks.sum() < wanted:
        return limits
    shortfalls = {whole.contacted: wanted - whole.risks.sum()}

    def shortfall(contacts: float) -> float:
        if (count := round(contacts)) not in shortfalls:
            try:
                risks = offered.choose(replace(limits, contacts=count)).risks
            except InfeasibleError:
                risks = np.zeros(0)
            shortfalls[count] = wanted - risks.sum()
        return float(shortfalls[count])

    # No shorter list could do it: these are the highest risks of all.
    fewest = RankedRisks.of(np.sort(offered.pool.risk[~offered.pool.is_control])[::-1]).people_for(
        events
    )
    start = min(max(fewest or 0, int(limits.least.sum())), whole.contacted)
    if shortfall(start) > 0:
        brentq(shortfall, start, whole.contacted, xtol=0.25, disp=False)
    return replace(limits, contacts=min(n for n, short in shortfalls.items() if short <= 0))


def bound_of(campaign: Campaign, choice: Choice) -> str:
    """Name what stopped the list from being longer or stronger."""
    offered, limits = choice.offered, choice.limits
    if choice.contacted == limits.contacts:
        return "contacts" if choice.contacted == campaign.contacts else "recall"
    if campaign.budget is not None:
        dearest = int(offered.offers.cost.max(initial=0)) * MONEY_UNIT
        is_near = choice.cost + dearest > campaign.budget
        if is_near and offered.choose(replace(limits, budget=math.inf)).cost > campaign.budget:
            return "budget"
    persons, groups = offered.offers.person, offered.offers.group
    is_left = ~offered.is_control & ~np.isin(persons, choice.offers.person)
    if not is_left.any():
        return "eligible"
    is_wanted = is_left & (offered.offers.gain > 0)
    if not is_wanted.any():
        return "effect" if campaign.value is None else "value"
    return "quotas" if (choice.by_group >= limits.most)[groups[is_wanted]].any() else "capacity"


def binding_quotas(choice: Choice, free: Choice) -> Iterator[str | None]:
    """A quota binds if its group stands at it, and one more or one fewer would be better."""
    limits, prices = choice.limits, choice.assignment.prices
    _, at_most, at_least = limits.split(prices > 1e-9 * np.abs(prices).max())
    is_same = np.array_equal(choice.by_group, free.by_group)
    for group, (contacted, wanted) in enumerate(zip(choice.by_group, free.by_group, strict=True)):
        if contacted == limits.most[group] and wanted > contacted:
            yield "most"
        elif contacted == limits.least[group] and wanted < contacted:
            yield "least"
        elif not is_same and (at_most[group] or at_least[group]):
            yield "most" if at_most[group] else "least"
        else:
            yield None
