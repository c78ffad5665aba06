"""Cuts a ranking into strata. A tie that straddles a cut shares its events pro rata."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Self

import numpy as np
import pandas as pd

from risklist.models.data.arrays import Floats

Fractions = Iterable[float | Decimal]


def as_decimals(top: Fractions) -> list[Decimal]:
    # Through text, so that 0.07 is seven hundredths and not the float beside it.
    fractions = sorted({Decimal(str(fraction)) for fraction in top})
    if not fractions or not all(0 < fraction <= 1 for fraction in fractions):
        raise ValueError("Top fractions must be above 0 and at most 1.")
    return fractions


def people_in_top(top: Fractions, total: float) -> Floats:
    """⌈fN⌉, exactly. Rounding N first forgives the error in a sum of weights."""
    is_whole = math.isclose(total, round(total), rel_tol=1e-10)
    whole = Fraction(round(total)) if is_whole else Fraction(f"{total:.12g}")
    return np.minimum([math.ceil(Fraction(f) * whole) for f in as_decimals(top)], float(whole))


@dataclass(frozen=True)
class Ranking:
    """Distinct scores from the highest down, with the people and events up to each."""

    scores: Floats
    people: Floats
    events: Floats

    @classmethod
    def of(cls, scores: Floats, *, people: Floats, events: Floats) -> Self:
        distinct, group = np.unique(-scores, return_inverse=True)
        return cls(-distinct, _running(group, people), _running(group, events))

    def events_among(self, people: Floats) -> Floats:
        return np.interp(people, np.r_[0, self.people], np.r_[0, self.events])

    def score_at(self, people: Floats) -> Floats:
        """The score of the last of the top `people`."""
        last = np.searchsorted(self.people, people * (1 - 1e-12))
        return self.scores[np.minimum(last, len(self.scores) - 1)]

    def people_to_reach(self, events: float) -> int:
        wanted = events * (1 - 1e-12)
        group = int(np.searchsorted(self.events, wanted))
        people, found = np.r_[0, self.people], np.r_[0, self.events]
        ends = slice(group, group + 2)
        return math.ceil(float(np.interp(wanted, found[ends], people[ends])))

    def strata(self, top: Fractions) -> pd.DataFrame:
        fractions = as_decimals(top)
        people = people_in_top(fractions, self.people[-1])
        events = self.events_among(people)
        rate = self.events[-1] / self.people[-1]
        band_people, band_events = np.diff(people, prepend=0), np.diff(events, prepend=0)
        # In a small population, two strata can hold the same people and leave a band empty.
        with np.errstate(invalid="ignore", divide="ignore"):
            return pd.DataFrame(
                {
                    "top_fraction": [float(fraction) for fraction in fractions],
                    "people": people,
                    "events": events,
                    "precision": events / people,
                    "recall": events / self.events[-1],
                    "lift": events / people / rate,
                    "lift_low": np.nan,
                    "lift_high": np.nan,
                    "min_risk": self.score_at(people),
                    "band_people": band_people,
                    "band_events": band_events,
                    "band_precision": band_events / band_people,
                    "band_lift": band_events / band_people / rate,
                    "band_lift_low": np.nan,
                    "band_lift_high": np.nan,
                }
            )


def _running(group: np.ndarray, amounts: Floats) -> Floats:
    # Extended precision keeps a long sum of weights from drifting across a whole person.
    return np.cumsum(np.bincount(group, amounts), dtype=np.longdouble).astype(float)
