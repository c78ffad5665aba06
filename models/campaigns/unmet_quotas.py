"""Why a campaign's quotas cannot be met."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from risklist.models.campaigns.allocation import MONEY_UNIT
from risklist.models.campaigns.offers import Limits, Offers
from risklist.wording import count, money, people


def why_unmet(offers: Offers, limits: Limits, groups: Sequence[str]) -> str:
    """The plainest reason. `offers` are those to the contact arm."""
    least, wanted = limits.least.astype(int), count(limits.least.sum())
    usable = offers.take(limits.capacity[offers.option] > 0)
    # Each person's cheapest offer in each group, the cheapest people first.
    order = np.lexsort((usable.cost, usable.group))
    pairs = usable.person[order].astype(np.int64) * len(groups) + usable.group[order]
    cheapest = usable.take(order[np.sort(np.unique(pairs, return_index=True)[1])])
    starts = cheapest.group.searchsorted(np.arange(len(groups) + 1))
    if limits.least.sum() > limits.capacity.sum():
        return (
            f"the least numbers add up to {wanted}, and the interventions' capacities to "
            f"{count(limits.capacity.sum())}"
        )
    for name, needed, available in zip(groups, least, np.diff(starts), strict=True):
        if needed > available:
            return (
                f"the least for {name!r} is {count(needed)}, and only {people(available)} there "
                "can be contacted, after exclusions and the control arm"
            )
    if limits.least.sum() > limits.contacts:
        return f"the least numbers add up to {wanted}, and contacts is {count(limits.contacts)}"
    ends = zip(starts, starts[:-1] + least, strict=False)
    cost = sum(sum(cheapest.cost[start:end].tolist()) for start, end in ends)
    if cost > limits.budget:
        return (
            f"the least numbers cost at least {money(cost * MONEY_UNIT)}, and the budget is "
            f"{money(Decimal(limits.budget) * MONEY_UNIT)}"
        )
    return (
        "each least number can be met alone, but not all together, with one contact a person and "
        "within the budget and the interventions' capacities"
    )
