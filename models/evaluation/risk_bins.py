"""People and their events in narrow bins of risk: all that health and recalibration work from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.evaluation.dependence import widening

# Bins in one unit of log-odds: to measure a ranking, and to keep.
FINE, COARSE = 200, 10
# The curve of true against given risks may bend where this share of the events lies above.
BEND_SHARE = 0.25
# So faint a prior leaves a fit alone, but keeps it finite where the bins say nothing.
FAINT_PRIOR = np.eye(3) / 5**2
# Outcomes that are known this much less often than the best known are not taken for a fair sample.
LOPSIDED_KNOWLEDGE = 2


def log_odds(risks: Floats) -> Floats:
    return np.asarray(logit(np.clip(risks, 1e-15, 1 - 1e-15)))


@dataclass(frozen=True)
class Curve:
    """Adds level + slope·(x − centre) + bend·max(x − knee, 0) to a risk's log-odds x."""

    centre: float = 0
    knee: float = 0

    def terms(self, risks: Floats) -> Floats:
        x = log_odds(risks)
        return np.stack([np.ones_like(x), x - self.centre, np.maximum(x - self.knee, 0)], axis=-1)

    def risks(self, risks: Floats, change: Floats) -> Floats:
        """`change` is (level, slope, bend), or a row of them for each row of the result."""
        return np.asarray(expit(log_odds(risks) + change @ self.terms(risks).T))


@dataclass(frozen=True)
class RiskBins:
    """From the highest risk down. People and events are weighted to those whom they stand for."""

    risk: Floats
    people: Floats
    events: Floats
    dispersion: Floats  # The variance of the events, over that of a plain count among as many.

    @classmethod
    def of_rows(
        cls, cases: Flags, risks: Floats, weights: Floats, persons: Integers | None = None
    ) -> Self:
        """`persons` numbers each row's person, whose rows may share one event."""
        dispersion = weights[cases].mean() * (1 - risks) + weights[~cases].mean() * risks
        errors = weights * (cases - risks * (weights @ cases) / (weights @ risks or 1))
        dispersion *= widening(errors, np.zeros_like(cases), persons) ** 2
        return cls(risks, weights, weights * cases, dispersion).merged(FINE)

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns)).merged(COARSE)

    def merged(self, per_unit: int) -> Self:
        kept = self.people > 0
        place = np.unique(-np.floor(log_odds(self.risk[kept]) * per_unit), return_inverse=True)[1]
        people, predicted, events, dispersed = (
            np.bincount(place, column[kept]).astype(float)
            for column in (
                self.people,
                self.people * self.risk,
                self.events,
                self.people * self.dispersion,
            )
        )
        return type(self)(predicted / people, people, events, dispersed / people)

    def times(self, share: Floats | float) -> Self:
        """The same evidence, for only a share of the people."""
        return replace(self, people=self.people * share, events=self.events * share)

    def at_level_of(self, other: Self) -> Self:
        """The same ranking, with as many events for each one expected as `other` has."""
        own = self.events.sum() * (other.people @ other.risk)
        wanted = other.events.sum() * (self.people @ self.risk)
        return replace(self, risk=np.minimum(self.risk * own / wanted, 1)) if own * wanted else self

    def restated(self, old: Self, new: Self) -> Self:
        """In another model's risks, rank for rank. `old` and `new` are the two's held-out rows."""
        ranks, new_ranks = ((b.people.cumsum() - b.people / 2) / b.people.sum() for b in (old, new))
        x, own = log_odds(old.risk), log_odds(self.risk)
        moves = np.interp(ranks, new_ranks, log_odds(new.risk)) - x
        return replace(self, risk=expit(own + np.interp(-own, -x, moves)))

    @property
    def curve(self) -> Curve:
        """The one that suits these risks."""
        x, expected = log_odds(self.risk), self.people * self.risk + 1e-300
        knee = x[np.searchsorted(expected.cumsum(), BEND_SHARE * expected.sum())]
        return Curve(float(np.average(x, weights=expected)), float(knee))

    def fit(self, curve: Curve) -> tuple[Floats, Floats]:
        """The change that makes the risks come true, and its covariance: a logistic regression."""
        terms, x, change = curve.terms(self.risk), log_odds(self.risk), np.zeros(3)
        people, events = self.people / self.dispersion, self.events / self.dispersion

        def loss(change: Floats) -> float:
            logits = x + terms @ change
            prior = change @ FAINT_PRIOR @ change / 2
            return float(people @ np.logaddexp(0, logits) - events @ logits + prior)

        for _ in range(100):
            risks = expit(x + terms @ change)
            information = (terms.T * people * risks * (1 - risks)) @ terms + FAINT_PRIOR
            gradient = terms.T @ (events - people * risks) - FAINT_PRIOR @ change
            step = np.linalg.solve(information, gradient)
            if abs(step).max() < 1e-5:
                break
            while loss(change + step) > loss(change):
                step /= 2
            change = change + step
        return change, np.linalg.inv(information)


@dataclass(frozen=True)
class Uncontacted:
    """What would have happened without contact, as far as outcomes can tell."""

    bins: RiskBins
    ranks: Floats  # Rising shares of everyone scored, from the highest risk down.
    covered: Floats  # The share of everyone that the bins stand for, down to each of those.
    known: float  # The share of those people whose outcome is known.
    unmatched_contacts: int  # Contacted, with no control whose outcome could stand for theirs.

    @classmethod
    def of(cls, groups: pd.DataFrame, *, design_effect: float = 1) -> Self:
        """Weight those who were left alone, and whose outcome is known, to stand for their like.

        A group is one list's people, or people on no list (''), at one narrow `risk`. It has how
        many were `scored` and `contacted`, how many outcomes are `known`, and the `people` and
        `events` among those known who were not contacted. Alike are the members of one list, and
        the unlisted in one tenth of the ranking.
        """
        groups = groups.sort_values("risk", ascending=False, kind="stable")
        ranks = groups["scored"].cumsum() / groups["scored"].sum()
        tenth = np.ceil(ranks * 10).where(groups["list_id"] == "", 0)
        counts = groups[["scored", "known", "people"]]
        alike = counts.groupby([groups["list_id"], tenth]).transform("sum")
        # Counted as if ten more were unknown, so that no handful of people sets the standard.
        best_known = (alike["known"] / (alike["scored"] + 10)).max()
        is_fair = LOPSIDED_KNOWLEDGE * alike["known"] >= best_known * alike["scored"]
        is_covered = is_fair & (alike["people"] > 0)
        known, scored = (groups[name][is_covered].sum() for name in ("known", "scored"))
        weight = (is_covered * alike["scored"] / alike["people"].clip(lower=1)).to_numpy(float)
        weight = weight * known / max(scored, 1)
        risk, people, events = (groups[n].to_numpy(float) for n in ("risk", "people", "events"))
        return cls(
            RiskBins(risk, people * weight, events * weight, weight * design_effect).merged(FINE),
            ranks.to_numpy(),
            ((groups["scored"] * is_covered).cumsum() / groups["scored"].sum()).to_numpy(),
            known / max(scored, 1),
            int(groups["contacted"][alike["people"] == 0].sum()),
        )

    def like_for_like(self, held_out: RiskBins) -> RiskBins:
        """Held-out rows, less the same parts of the ranking that these outcomes leave out."""
        ends = np.r_[0, held_out.people.cumsum()] / held_out.people.sum()
        covered = np.interp(ends, np.r_[0, self.ranks], np.r_[0, self.covered])
        return held_out.times(np.diff(covered) / np.diff(ends)).merged(FINE)
