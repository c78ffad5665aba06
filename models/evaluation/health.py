"""Whether a model still ranks as well as on held-out rows, and still gets the level right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from risklist.models.data.arrays import Floats, Integers
from risklist.models.evaluation.risk_bins import RiskBins, Uncontacted

HealthVerdict = Literal["steady", "rate moved", "worse", "too few"]

LIFT_TOP = 0.1
# A change counts if it is beyond chance, by so many standard errors, and large enough to act on:
CLEARLY = 2.6
LOST_AUC, LOST_LIFT = 1 / 3, 1 / 2  # This share of the lead over a random ranking is gone,
MOVED_RATE = 1.15  # or events are this many times more, or fewer, than expected.
# A ranking holds only if losing this share of its lead would have shown.
RULED_OUT_LOSS = 2 / 3
FEWEST_EVENTS = 20
# A period with fewer rows has no ranking of its own to speak of.
FEWEST_ROWS = 200


class Figure(NamedTuple):
    value: float
    error: float

    def interval(self, most: float = math.inf) -> tuple[float, float]:
        return max(self.value - 1.96 * self.error, 0), min(self.value + 1.96 * self.error, most)


@dataclass(frozen=True)
class Performance:
    roc_auc: Figure
    lift: Figure  # In the top tenth.
    observed_expected: Figure  # Events over the sum of risks.
    plain_events: float  # As many unweighted events, or non-events, as would say as much.

    @classmethod
    def of(cls, bins: RiskBins) -> Self | None:
        """None unless there are both events and people without one."""
        events, others = bins.events, bins.people - bins.events
        if min(found := events.sum(), spared := others.sum()) < 1e-9:
            return None
        fitted = bins.curve.risks(bins.risk, bins.fit(bins.curve)[0])
        variance = bins.dispersion * bins.people * fitted * (1 - fitted)

        def figure(value: float, by_event: Floats) -> Figure:
            """`by_event` is how far one more event in each bin would move it."""
            return Figure(float(value), math.sqrt(variance @ by_event**2))

        others_below = 1 - (others.cumsum() - others / 2) / spared
        events_above = (events.cumsum() - events / 2) / found
        auc = events @ others_below / found
        room = LIFT_TOP * bins.people.sum() - (bins.people.cumsum() - bins.people)
        in_top = np.clip(room / bins.people, 0, 1) / LIFT_TOP
        lift, expected = events @ in_top / found, bins.people @ bins.risk + 1e-300
        return cls(
            figure(auc, (others_below - auc) / found - (events_above - auc) / spared),
            figure(lift, (in_top - lift) / found),
            figure(found / expected, np.full(len(events), 1 / expected)),
            float(min((events / bins.dispersion).sum(), (others / bins.dispersion).sum())),
        )


def ranked_within(periods: Integers, risks: Floats, weights: Floats) -> Floats:
    """The same risks, dealt out again so that each period's top tenth is the top tenth of all.

    Over several periods, a model gets credit for telling a bad month from a good one. One day's
    outcomes give it none, and would look like a loss beside that.
    """

    def ranks(rows: Integers) -> tuple[Floats, Floats, Integers]:
        distinct, place = np.unique(risks[rows], return_inverse=True)
        people = np.bincount(place, weights[rows])
        return (people.cumsum() - people / 2) / people.sum(), distinct, place

    parts = [np.flatnonzero(periods == period) for period in np.unique(periods)]
    if len(parts := [rows for rows in parts if len(rows) >= FEWEST_ROWS]) < 2:
        return risks
    shares, levels, _ = ranks(np.concatenate(parts))
    dealt = risks.copy()
    for rows in parts:
        own, _, place = ranks(rows)
        dealt[rows] = np.interp(own, shares, levels)[place]
    return dealt


def judge_health(now: Performance | None, held_out: Performance | None) -> HealthVerdict:
    if not now or not held_out or now.plain_events < FEWEST_EVENTS:
        return "too few"
    ranked = (now.roc_auc, held_out.roc_auc, 0.5, LOST_AUC), (now.lift, held_out.lift, 1, LOST_LIFT)
    for new, old, at_random, lost in ranked:
        noise = CLEARLY * math.hypot(new.error, old.error)
        if old.value - new.value > max(noise, lost * (old.value - at_random)):
            return "worse"
    lead = held_out.roc_auc.value - 0.5
    if now.roc_auc.interval()[0] <= held_out.roc_auc.value - RULED_OUT_LOSS * lead:
        return "too few"
    # The stored model has learnt from the held-out rows too, so either level would be no news.
    level, error = now.observed_expected
    usual = sorted((1, held_out.observed_expected.value, level))[1]
    if abs(math.log(level / usual)) > max(CLEARLY * error / level, math.log(MOVED_RATE)):
        return "rate moved"
    return "steady"


def may_lack_non_events(seen: Uncontacted, held_out: RiskBins) -> bool:
    """Whether events are too common among known outcomes, but not if the unknown have none.

    An event is often reported as it happens, and its absence only at the end.
    """
    bins = seen.bins
    expected = bins.people * bins.risk
    usual = max(1, held_out.events.sum() / (held_out.people @ held_out.risk + 1e-300))
    most = usual * (MOVED_RATE * expected.sum() + CLEARLY * math.sqrt(expected @ bins.dispersion))
    events = bins.events.sum()
    return bool(seen.known * MOVED_RATE < 1 and seen.known * events <= most < events)


def judge_with_earlier(
    own: RiskBins, held_out: RiskBins, *, new_share: float = 1, earlier: Sequence[RiskBins] = ()
) -> tuple[HealthVerdict, int]:
    """The verdict, and how many runs it rests on. Too few events are joined by earlier runs'.

    `earlier` goes from the newest back, with each event counted once. `new_share` is the share of
    this run's events that those do not hold.
    """
    reference, pool = Performance.of(held_out), own.times(new_share)
    if (verdict := judge_health(Performance.of(own), reference)) != "too few":
        return verdict, 1
    for runs, bins in enumerate(earlier, start=2):
        pool = RiskBins.pooled([pool, bins])
        if (verdict := judge_health(Performance.of(pool), reference)) != "too few":
            return verdict, runs
    return "too few", 1
