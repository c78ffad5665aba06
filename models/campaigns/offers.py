"""The contacts that could be made, and the limits that they share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csc_array

from risklist.models.compiling import compiled
from risklist.models.data.arrays import Flags, Floats, Integers

NO_CONTACT = -1


@dataclass(frozen=True)
class Offers:
    """One entry for each way to contact a person, who can take one. A person's are adjacent."""

    person: Integers
    option: Integers  # The intervention's number.
    group: Integers  # The number of the group whose quota it counts against.
    gain: Floats
    cost: Integers  # In ten-thousandths, so that sums are exact.

    @cached_property
    def starts(self) -> Integers:
        """Where each person's offers start, and where the last one's end."""
        return np.flatnonzero(np.diff(self.person, prepend=-1, append=-1))

    @property
    def people(self) -> int:
        return max(len(self.starts) - 1, 0)

    def places_of(self, people: Integers) -> Integers:
        """The places of these people's offers. People count from 0, in order of appearance."""
        firsts, sizes = self.starts[people], self.starts[people + 1] - self.starts[people]
        return np.asarray(
            np.repeat(firsts - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
        )

    def take(self, places: Integers | Flags) -> Self:
        parts = (self.person, self.option, self.group, self.gain, self.cost)
        return type(self)(*(part[places] for part in parts))  # type: ignore[arg-type]

    def alike_together(self) -> Integers:
        """The people, ordered so that neighbours have similar offers. Equals keep their order."""
        firsts = self.starts[:-1]
        sums = [np.add.reduceat(part, firsts) for part in (self.cost, self.gain, 1 << self.option)]
        return np.lexsort((*sums, self.group[firsts]))

    def usage(self, limits: "Limits") -> csc_array:
        """A column an offer, with what it takes from each entry of `limits.vector`."""
        options, groups, ones = len(limits.capacity), len(limits.most), np.ones(len(self.gain))
        group = 2 + options + self.group.astype(int)
        rows = np.c_[0 * group, 0 * group + 1, 2 + self.option, group, group + groups].ravel()
        amounts = np.c_[self.cost, ones, ones, ones, -ones].ravel()
        shape = (len(limits.vector), len(ones))
        return csc_array((amounts, rows, np.arange(0, len(rows) + 1, 5)), shape)

    def scales(self, limits: "Limits") -> Floats:
        """Units that make the limits alike in size. A power of two keeps sums of money exact."""
        scales, costs = np.ones(len(limits.vector)), self.cost[self.cost > 0]
        if costs.size:
            middling = max(np.median(costs[:: len(costs) // 1000 + 1]), costs.max() / 1e6)
            scales[0] = 2.0 ** round(np.log2(middling))
        return scales

    def used(self, limits: "Limits") -> Floats:
        """What all of these offers together take from each entry of `limits.vector`."""
        by_option = np.bincount(self.option, minlength=len(limits.capacity))
        by_group = np.bincount(self.group, minlength=len(limits.most))
        totals = [self.cost.sum(dtype=float), len(self.cost)]
        return np.concatenate([totals, by_option, by_group, -by_group], dtype=float)

    def net_gains(self, limits: "Limits", prices: Floats) -> Floats:
        """Each offer's gain, less what it takes from the limits at these prices."""
        by_option, most, least = limits.split(prices)
        net = self.gain - prices[0] * self.cost
        net -= (by_option + prices[1])[self.option]
        net -= (most - least)[self.group]
        return np.asarray(net)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Infinity is no limit."""

    capacity: Floats  # For each option.
    most: Floats  # For each group.
    least: Floats
    budget: float = math.inf  # In the unit of the costs.
    contacts: float = math.inf

    @cached_property
    def vector(self) -> Floats:
        """Every limit as an upper one."""
        least = np.where(self.least > 0, -self.least, np.inf)
        totals = [self.budget, self.contacts]
        return np.concatenate([totals, self.capacity, self.most, least], dtype=float)

    def split(self, vector: Floats) -> list[Floats]:
        """The entries for the capacities, the groups' most and the groups' least."""
        return np.split(vector[2:], np.cumsum([len(self.capacity), len(self.most)]))

    def scaled(self, share: float) -> Self:
        names = ("budget", "contacts", "capacity", "most", "least")
        return replace(self, **{name: getattr(self, name) * share for name in names})


@compiled
def best_choices(net: Floats, starts: Integers) -> tuple[Integers, Floats, Floats]:
    """Each person's best offer or NO_CONTACT, its net gain, and its lead over the next best."""
    people = len(starts) - 1
    choices, gains, leads = np.empty(people, np.int64), np.empty(people), np.empty(people)
    for person in range(people):
        choice, best, second = NO_CONTACT, 0.0, -np.inf
        for offer in range(starts[person], starts[person + 1]):
            second = max(second, min(best, net[offer]))
            if net[offer] > best:
                choice, best = offer, net[offer]
        choices[person], gains[person], leads[person] = choice, best, best - second
    return choices, gains, leads
