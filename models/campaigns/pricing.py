"""Solves the allocation with parts of people allowed, by finding a price for each limit.

It is a linear program with a variable for every offer, but few limits are shared. Once each limit
has a price, everyone simply takes their best offer net of prices. So the solver sees only the
moves that lose least at the current prices. Its new prices show who else would move, and their
moves join the rest, until no one would: that proves the plan optimal. The first prices come from
the same problem on every eighth person.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csc_array, eye_array, hstack, vstack

from risklist.errors import RisklistError
from risklist.models.campaigns.offers import NO_CONTACT, Limits, Offers, best_choices
from risklist.models.data.arrays import Floats, Integers

MOVES = 2_000
THINNING = 8
MAX_ROUNDS = 2_000
# In units of a middling offer's gain. The solver's own tolerance is 1e-7.
TIE = 1e-6
# Breaking a limit by one contact costs this many times the greatest gain.
PENALTY = 1e4
NO_PLAN = "The solver found no plan. Check the costs and values for extremes."


@dataclass(frozen=True)
class Relaxed:
    offers: Offers
    choices: Integers  # Each person's offer, or NO_CONTACT.
    split: Integers  # The people who are divided between choices.
    prices: Floats  # What one more of each entry of `limits.vector` would gain.


def relax(offers: Offers, limits: Limits) -> Relaxed:
    """Limits that cannot be met are broken as little as possible."""
    size = MOVES + 20 * int(np.isfinite(limits.vector).sum())
    scales, penalty = offers.scales(limits), PENALTY * max(float(np.abs(offers.gain).max()), 1)
    prices, base = np.zeros(len(scales)), np.full(offers.people, NO_CONTACT)
    # A move is to an offer, or, past the last offer, to no contact for that person.
    moves: Integers = np.arange(len(offers.gain))
    reach = np.full(len(scales), penalty)
    if len(offers.gain) > size and offers.people > THINNING:
        members = np.arange(THINNING // 2, offers.people, THINNING)
        share = len(members) / offers.people
        thinned = relax(offers.take(offers.places_of(members)), limits.scaled(share))
        prices, base = thinned.prices, extend(thinned, members, offers, limits)
        losses = _losses(offers, offers.net_gains(limits, prices), base)
        moves = lowest(losses, size)
        reach[:] = max(losses[moves].max(), 1e-3)
    left = (limits.vector - offers.take(base[base != NO_CONTACT]).used(limits)) / scales
    for _ in range(MAX_ROUNDS):
        # With few moves to choose from, prices would swing wildly. So they are held in a box.
        low, high = (np.clip(prices * scales + way * reach, 0, penalty) for way in (-1, 1))
        solved, is_boxed = _solve(offers, limits, base, moves, left, scales, low, high)
        is_boxed &= solved.prices * scales < penalty * (1 - 1e-9)
        prices = solved.prices
        net = offers.net_gains(limits, prices)
        best, gains, _ = best_choices(net, offers.starts)
        regrets = gains - np.where(solved.choices == NO_CONTACT, 0, net[solved.choices])
        wanting = np.flatnonzero((regrets > TIE) & (best != base))
        wanted = np.where(best[wanting] == NO_CONTACT, len(net) + wanting, best[wanting])
        is_new = ~np.isin(wanted, moves)
        if not is_new.any() and not is_boxed.any():
            return solved
        added = wanted[is_new][lowest(-regrets[wanting[is_new]], max(size, len(moves) // 2))]
        moves = np.union1d(moves, added)
        reach[is_boxed] = np.minimum(reach[is_boxed] * 4, penalty)
    raise RisklistError(NO_PLAN)


def extend(solved: Relaxed, members: Integers, offers: Offers, limits: Limits) -> Integers:
    """Choose for everyone at the prices that were found for some `members`.

    In a tie a person does as the next member did, so that equals split in the same proportion.
    """
    net = offers.net_gains(limits, solved.prices)
    choices, gains, _ = best_choices(net, offers.starts)
    model = np.minimum(members.searchsorted(np.arange(offers.people)), len(members) - 1)
    copied = solved.choices[model]
    place = offers.starts[:-1] + copied - solved.offers.starts[model]
    copied = np.where(copied == NO_CONTACT, NO_CONTACT, np.minimum(place, offers.starts[1:] - 1))
    regrets = gains - np.where(copied == NO_CONTACT, 0, net[copied])
    return np.where(regrets <= TIE, copied, choices)


def _losses(offers: Offers, net: Floats, base: Integers) -> Floats:
    """What each move loses against its person's base choice."""
    now = np.where(base == NO_CONTACT, 0, net[base])
    losses = np.r_[np.repeat(now, np.diff(offers.starts)) - net, now]
    losses[np.where(base == NO_CONTACT, len(net) + np.arange(len(base)), base)] = np.inf
    return np.asarray(losses)


def _solve(
    offers: Offers,
    limits: Limits,
    base: Integers,
    moves: Integers,
    left: Floats,
    scales: Floats,
    low: Floats,
    high: Floats,
) -> tuple[Relaxed, np.ndarray]:
    """Room in a limit may be bought at `high` and sold at `low`. Also returns where it was."""
    count, rows = len(offers.gain), np.flatnonzero(np.isfinite(left))
    to = np.where(moves < count, moves, NO_CONTACT)
    people = np.where(moves < count, offers.starts.searchsorted(moves, "right") - 1, moves - count)

    def effects(places: Integers) -> tuple[Floats, csc_array]:
        taken, is_contact = offers.take(places), places != NO_CONTACT
        return taken.gain * is_contact, taken.usage(limits) * is_contact

    (gained, used), (lost, freed) = effects(to), effects(base[people])
    usage = ((used - freed) / scales[:, None]).tocsr()[rows]
    # Only a person with several moves needs a row, to make at most one of them.
    _, owner, sizes = np.unique(people, return_inverse=True, return_counts=True)
    one_each = csc_array((np.ones(len(moves)), (owner, np.arange(len(moves))))).tocsr()[sizes > 1]
    matrix = vstack([usage, one_each])
    trade = eye_array(matrix.shape[0], len(rows))
    solved = linprog(
        np.r_[lost - gained, high[rows], -low[rows]],
        hstack([matrix, -trade, trade]),
        np.r_[left[rows], np.ones(one_each.shape[0])],
        bounds=np.repeat([[0, 1], [0, np.inf]], [len(moves), 2 * len(rows)], axis=0),
        method="highs-ds",
        options={"presolve": False},
    )
    if solved.status:
        raise RisklistError(NO_PLAN)
    shares, bought, sold = np.split(solved.x, [len(moves), len(moves) + len(rows)])
    choices, prices, is_boxed = base.copy(), np.zeros(len(left)), np.zeros(len(left), bool)
    # Whoever is split goes by their largest share, which is as good as any at these prices.
    stays = 1 - np.bincount(owner, shares)[owner]
    made = np.flatnonzero(shares > stays)
    made = made[np.argsort(shares[made])]
    choices[people[made]] = to[made]
    prices[rows] = -solved.ineqlin.marginals[: len(rows)] / scales[rows]
    is_boxed[rows] = (bought > 1e-9) | ((sold > 1e-9) & (low[rows] > 0))
    split = np.unique(people[np.abs(shares - shares.round()) > 1e-9])
    return Relaxed(offers, choices, split, prices), is_boxed


def lowest(values: Floats, count: int) -> Integers:
    """The places of the lowest values, in order of place."""
    if not 0 < count < len(values):
        return np.arange(min(count, len(values)))
    # Among equals, an even spread: neighbours are alike, and every kind is needed.
    edge = np.partition(values, count - 1)[count - 1]
    below, level = np.flatnonzero(values < edge - TIE), np.flatnonzero(abs(values - edge) <= TIE)
    return np.union1d(below, level[np.linspace(0, len(level) - 1, count - len(below)).astype(int)])
