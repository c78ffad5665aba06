"""How many more events one ranking's lists find than another's, over several days."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from risklist.models.data.arrays import Floats

# With fewer, the spread between days says too little to use.
FEWEST_DAYS = 4


@dataclass(frozen=True)
class Gain:
    gain: float
    gain_low: float
    gain_high: float


def places_on_list(order: Floats, top: int) -> Floats:
    """1 for those in the top, and 0 for the rest. A tie at the cut shares the last places."""
    if top >= len(order):
        return np.ones(len(order))
    cut = np.partition(order, -top)[-top]
    above, tied = order > cut, order == cut
    return np.asarray(above + tied * ((top - above.sum()) / tied.sum()))


@dataclass(frozen=True)
class Only:
    """By person: the places that only one of two rankings gave them, and their events then."""

    places: Floats
    events: Floats

    def surprises(self) -> Floats:
        return np.asarray(self.events - self.places * self.events.sum() / (self.places.sum() or 1))


def paired_gain(by_day: Floats, *, first: Only, second: Only) -> Gain:
    """The first ranking's total gain, with a 95% interval on what other such days would give.

    People whom both rankings list, or neither, add nothing, so the interval is paired. Chance acts
    through who has an event, and one person may be listed often; and a ranking may suit some days
    better than others. The wider of those two reckonings is taken.
    """
    gain, days = float(by_day.sum()), len(by_day)
    surprises = first.surprises() - second.surprises()
    # One event more, so that different lists without any event do not pass for certainly equal.
    margin = ndtri(0.975) * np.sqrt(surprises @ surprises + first.places.any())
    if days >= FEWEST_DAYS:
        margin = max(margin, stdtrit(days - 1, 0.975) * np.sqrt(days * by_day.var(ddof=1)))
    return Gain(gain, gain - float(margin), gain + float(margin))
