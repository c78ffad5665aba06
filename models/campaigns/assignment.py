"""Who gets which intervention, when gains, costs and quotas differ from person to person."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csc_array, csr_array, vstack

from risklist.errors import RisklistError
from risklist.models.campaigns.offers import NO_CONTACT, Limits, Offers, best_choices
from risklist.models.campaigns.pricing import Relaxed, extend, lowest, relax
from risklist.models.data.arrays import Flags, Floats, Integers

# How many people near the margin are reconsidered along with those who are split.
NEAR, NEAR_AT_MOST = 40, 1_000
# The search stops after the first number of steps if it has a plan, and else after the second.
ENOUGH_STEPS, MOST_STEPS = 40, 1_000
HAIR = 1e-7
# Floats hold every whole number up to here.
EXACT = 2**53


class InfeasibleError(RisklistError):
    """The groups' least numbers cannot all be met within the other limits."""


@dataclass(frozen=True)
class Assignment:
    taken: Integers  # The places of the offers that are taken.
    prices: Floats  # What one more of each entry of `limits.vector` would gain.


def assign(
    offers: Offers, limits: Limits, is_control: Flags | None = None, *, with_controls: bool = True
) -> Assignment:
    """Take at most one offer a person, for the greatest gain within the limits.

    People should come in the order of `Offers.alike_together`. `is_control` marks the offers to
    those who are held back. They count against no limit, and take what they would have been given:
    the same prices decide for both arms.
    """
    is_open = (limits.capacity[offers.option] > 0) & (limits.most[offers.group] > 0)
    is_open &= (offers.cost <= limits.budget) & (limits.contacts > 0)
    # An offer that gains nothing is made only to fill a quota.
    is_open &= (offers.gain > 0) | (limits.least[offers.group] > 0)
    is_held = np.zeros(len(is_open), bool) if is_control is None else is_control
    places = np.flatnonzero(is_open & ~is_held)
    if not places.size:
        if limits.least.any():
            raise InfeasibleError("No one can be contacted.")
        return Assignment(places, np.zeros(len(limits.vector)))

    unit = float(np.abs(offers.gain[places]).mean()) or 1.0
    offers = replace(offers, gain=offers.gain / unit)
    contacts = offers.take(places)
    if np.isfinite(limits.budget) and (coin := int(np.gcd.reduce(contacts.cost))):
        # Change that buys nothing is not on offer.
        budget = limits.budget if limits.budget < EXACT else limits.budget * (1 - 1e-12)
        limits = replace(limits, budget=budget // coin * coin)
    solved = _make_whole(relax(contacts, limits), limits)
    taken = places[solved.choices[solved.choices != NO_CONTACT]]
    if with_controls and taken.size and (is_open & is_held).any():
        places = np.flatnonzero(is_open)
        everyone = offers.take(places)
        is_held = is_held[places[everyone.starts[:-1]]]
        at_cuts = replace(solved, prices=_prices_at_last_contacts(solved, limits))
        choices = extend(at_cuts, np.flatnonzero(~is_held), everyone, limits)[is_held]
        taken = np.sort(np.r_[taken, places[choices[choices != NO_CONTACT]]])
    return Assignment(taken, solved.prices * unit)


def _prices_at_last_contacts(solved: Relaxed, limits: Limits) -> Floats:
    """Cut each group that a quota stops at its last contact, as a plain list is cut.

    Any price down to the next person in line gives the same contacts. But it would add controls
    of lower risk in every such group, and contact would look worse than it is.
    """
    taken, prices = solved.offers.take(solved.choices[solved.choices != NO_CONTACT]), solved.prices
    slack = np.full(len(limits.most), np.inf)
    np.minimum.at(slack, taken.group, taken.net_gains(limits, prices).clip(0))
    is_full = np.isfinite(slack) & (np.bincount(taken.group, minlength=len(slack)) == limits.most)
    capacity, most, least = limits.split(prices)
    most = most + np.where(is_full, slack, np.minimum(slack, least))
    return np.concatenate([prices[:2], capacity, most, least])


def _make_whole(relaxed: Relaxed, limits: Limits) -> Relaxed:
    """Settle those who are split, then see whether others near the margin can do better."""
    offers, best, best_gain = relaxed.offers, None, -np.inf
    leads = best_choices(offers.net_gains(limits, relaxed.prices), offers.starts)[2]
    rows, scales = np.isfinite(limits.vector), offers.scales(limits)
    for size in (0, NEAR, NEAR_AT_MOST):
        people, choices = np.union1d(relaxed.split, lowest(leads, size)), relaxed.choices.copy()
        choices[people] = NO_CONTACT
        kept, places = offers.take(choices[choices != NO_CONTACT]), offers.places_of(people)
        doubtful = offers.take(places)
        shape = (len(people), len(places))
        starts = doubtful.starts if people.size else [0]
        one_each = csr_array((np.ones(len(places)), np.arange(len(places)), starts), shape)
        usage = (doubtful.usage(limits) / scales[:, None]).tocsr()[rows]
        left = np.r_[((limits.vector - kept.used(limits)) / scales)[rows], np.ones(len(people))]
        found = _search(
            doubtful.gain, vstack([usage, one_each], "csc"), left, best_gain - kept.gain.sum()
        )
        if found is not None:
            choices[offers.starts.searchsorted(places[found], "right") - 1] = places[found]
            best = _spend_change(offers, limits, choices, relaxed.prices)
            best_gain = offers.gain[best[best != NO_CONTACT]].sum()
        if best is not None and (size or not relaxed.split.size):
            return replace(relaxed, choices=best, split=people[:0])
    raise InfeasibleError("No plan meets every limit.")


def _spend_change(offers: Offers, limits: Limits, choices: Integers, prices: Floats) -> Integers:
    """What is too little for one more dear contact may still buy cheap ones."""
    left = limits.vector - offers.take(choices[choices != NO_CONTACT]).used(limits)
    capacity, most, _ = limits.split(left)
    is_open = np.repeat(choices == NO_CONTACT, np.diff(offers.starts)) & (offers.gain > 0)
    is_open &= (offers.cost <= left[0]) & (capacity[offers.option] > 0) & (most[offers.group] > 0)
    places = np.flatnonzero(is_open & (left[1] > 0))
    # The price of a least is no merit in one more than that.
    merit = offers.take(places).net_gains(limits, prices)
    merit -= limits.split(prices)[2][offers.group[places]]
    nearest = lowest(-merit, NEAR_AT_MOST)
    for place in places[nearest[np.argsort(-merit[nearest], kind="stable")]]:
        person = offers.starts.searchsorted(place, "right") - 1
        after = left - offers.take(place[None]).used(limits)
        if choices[person] == NO_CONTACT and (after >= 0).all():
            choices[person], left = place, after
    return choices


def _search(gains: Floats, usage: csc_array, left: Floats, to_beat: float) -> Flags | None:
    """Branch and bound for offers with `usage @ taken <= left` exactly, that gain over `to_beat`.

    SciPy's milp prints debugging lines on these problems, and overspends by its tolerance.
    """
    best = None
    if not gains.size:
        return np.zeros(0, bool) if to_beat < 0 and (left >= 0).all() else None
    branches = [np.tile([0.0, 1.0], (len(gains), 1))]
    for step in range(MOST_STEPS):
        if not branches or (step >= ENOUGH_STEPS and to_beat > -np.inf):
            break
        bounds = branches.pop()
        solved = linprog(-gains, usage, left, bounds=bounds, method="highs-ds")
        if solved.status or -solved.fun <= to_beat + HAIR:
            continue
        for taken in (solved.x > 0.5, solved.x > 1 - HAIR):
            if gains[taken].sum() > to_beat and (usage @ taken.astype(float) <= left).all():
                best, to_beat = taken, gains[taken].sum()
        is_split = np.abs(solved.x - solved.x.round()) > HAIR
        # With no one split, a limit was passed by a hair, and some offer has to go.
        doubtful = is_split if is_split.any() else (solved.x > 0.5) & (bounds[:, 0] == 0)
        if doubtful.any() and -solved.fun > to_beat + HAIR:
            place = np.argmax(np.where(doubtful, gains, -np.inf))
            for share in (1, 0):
                branches.append(bounds.copy())
                branches[-1][place] = share
    return best
