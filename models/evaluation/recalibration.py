"""How a model's risks must be changed to come true on the next list, and how sure that is.

The held-out rows, and each recent month of outcomes, measure a change to the risks: see `Curve`.
Whether last month's says anything about next month's depends on the kind of world this is. So
several stories are weighed by how well each explains the measurements: months that differ only
in passing, a drift, and a step or a slide from one of the months on.
Their forecasts are mixed by those weights.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from risklist.models.data.arrays import Floats
from risklist.models.evaluation.risk_bins import COARSE, Curve, RiskBins

MOST_MONTHS, MONTH_DAYS, DRAWS = 9, 28, 2000
# Standard deviations of (level, slope, bend), each with its odds before any evidence.
OWN_ERRORS = {(0.05, 0.05, 0.1): 1, (0.1, 0.15, 0.6): 0.5, (2, 0.5, 0.6): 0.01}
STEPS = {(0.6, 0.05, 0.05): 0.02, (0.6, 0.5, 0.2): 0.01}
FADES = {(0.12, 0.2, 0.05): 0.02}
# A slide goes on at much the same pace each month.
SLIDE, SLIDE_ODDS, SLIDE_DOUBT = (0.1, 0.1, 0.02), 0.005, 0.1
# How far the level moves in a month, in passing or for good, and what else moves with it.
PASSING, PASSING_SHAPE = (0.02, 0.07, 0.15, 0.3, 0.6, 1.5), np.array([1, 0.5, 0.5])
DRIFTS, DRIFT_SHAPE = (0.07, 0.15), np.array([1, 0.1, 0.1])
UNLIKE_HISTORY = 0.01
# A change is made if it is so many standard errors from none, and moves log-odds by this much.
# Less is asked once outcomes are in: held-out rows judged another fit than the one in use.
CLEARLY, PROBABLY, LEAST_CHANGE = 2.3, 1.0, 0.1
# Higher risks stay higher, so that the order of a list is always the model's.
LEAST_SLOPE = 0.02


@dataclass(frozen=True)
class Period:
    day: date
    bins: RiskBins  # With no event that another period has.
    verdict: str


@dataclass(frozen=True)
class Recalibration:
    held_out: RiskBins
    curve: Curve
    draws: Floats  # Changes that the next list may turn out to need, one a row.
    change: Floats = field(default_factory=lambda: np.zeros(3))
    through: date | None = None  # The day of the newest outcomes behind the change, if any are.

    @property
    def basis(self) -> str | None:
        return None if not self.change.any() else "outcomes" if self.through else "holdout"

    def adjusted(self, risks: Floats) -> Floats:
        return self.curve.risks(risks, self.change) if self.basis else risks

    def interval(self, *, low: float, high: float) -> tuple[float, float]:
        """The 95% interval on true over adjusted risks, for risks from `low` to `high`."""
        risks, people = self.held_out.risk, self.held_out.people
        inside = (risks >= low) & (risks <= high)
        risks, people = np.r_[risks[inside], low], np.r_[people[inside], 1e-9]
        ratios = self.curve.risks(risks, self.draws) @ people / (self.adjusted(risks) @ people)
        least, most = np.percentile(ratios, (2.5, 97.5))
        return min(float(least), 1), max(float(most), 1)

    @classmethod
    def of(
        cls,
        held_out: RiskBins,
        periods: Sequence[Period] = (),
        *,
        swing: float | None = None,
        day: date = date.min,
    ) -> Self:
        """For a list on `day`. `swing` is `period_swing`, if the held-out rows are a period."""
        held_out, curve, months = held_out.merged(COARSE), held_out.curve, by_month(periods)
        stories = _Stories.weigh(held_out, months, curve, swing, day)
        draws = stories.draws()
        decided = [month for month in months if month.verdict != "too few"]
        verdicts = [month.verdict for month in decided]
        if verdicts[-1:] == ["steady"] and set(verdicts) != {"steady"}:
            # What went wrong is over. It still widens the interval.
            months = [m for m in months if m.verdict == "steady" or m.day > decided[-1].day]
            stories = _Stories.weigh(held_out, months, curve, swing, day)
        change, errors = stories.lasting_change()
        # It is looked for among everyone, and in ever shorter lists.
        expected = held_out.people * held_out.risk + 1e-300
        tops = [
            expected * (expected.cumsum() - expected < s * expected.sum()) for s in (1, 0.4, 0.1)
        ]
        probes = np.array([top @ curve.terms(held_out.risk) / top.sum() for top in tops])
        noise = (PROBABLY if months else CLEARLY) * np.sqrt(
            ((probes @ errors) * probes).sum(axis=1)
        )
        if (abs(probes @ change) < np.maximum(noise, LEAST_CHANGE)).all():
            return cls(held_out, curve, draws)
        change[1] = max(change[1], LEAST_SLOPE - 1)
        change[2] = max(change[2], LEAST_SLOPE - 1 - change[1])
        return cls(held_out, curve, draws, change, months[-1].day if months else None)


def by_month(periods: Sequence[Period]) -> list[Period]:
    """The latest months, from the oldest on. Daily or weekly lists are pooled, from the newest."""
    months: list[list[Period]] = []
    for period in sorted(periods, key=lambda period: period.day)[::-1]:
        if months and 0 < (months[-1][0].day - period.day).days < MONTH_DAYS:
            months[-1].append(period)
        else:
            months.append([period])
    return [
        Period(own[0].day, RiskBins.pooled([period.bins for period in own]), own[0].verdict)
        for own in months[:MOST_MONTHS][::-1]
    ]


@dataclass(frozen=True)
class _Stories:
    """Each story's probability, and its normal forecast of the next list's change."""

    weights: Floats
    means: Floats
    covariances: Floats
    to_come: Floats  # The part of each covariance that is the next month's own.

    @classmethod
    def weigh(
        cls,
        held_out: RiskBins,
        months: Sequence[Period],
        curve: Curve,
        swing: float | None,
        day: date,
    ) -> Self:
        fits = [bins.fit(curve) for bins in (held_out, *(month.bins for month in months))]
        measured = np.concatenate([change for change, _ in fits])
        days = [month.day.toordinal() for month in months] + [day.toordinal()]
        times = np.r_[0, 1, np.maximum(np.diff(days) / 30.4, 1)].cumsum()
        odds, priors, to_come = _priors(times, swing)
        known = priors[:, :-3, :-3] + block_diag(*(errors for _, errors in fits))
        links = priors[:, :-3, -3:]
        both = np.dstack([links, np.broadcast_to(measured, links.shape[:2])])
        solved = np.linalg.solve(known, both)
        misfit = solved[..., 3] @ measured + np.linalg.slogdet(known)[1]
        gains = links.transpose(0, 2, 1) @ solved
        return cls(
            softmax(np.log(odds) - misfit / 2),
            gains[..., 3],
            priors[:, -3:, -3:] - gains[..., :3],
            to_come,
        )

    def draws(self) -> Floats:
        rng = np.random.default_rng(0)
        story = np.searchsorted(self.weights.cumsum(), (np.arange(DRAWS) + 0.5) / DRAWS)
        noise = np.linalg.cholesky(self.covariances)[story] @ rng.normal(size=(DRAWS, 3, 1))
        return np.asarray(self.means[story] + noise[..., 0])

    def lasting_change(self) -> tuple[Floats, Floats]:
        """Its mean and covariance."""
        mean = self.weights @ self.means
        gaps = self.means - mean
        each = self.covariances - self.to_come + gaps[:, :, None] * gaps[:, None, :]
        return mean, np.tensordot(self.weights, each, 1)


def _priors(times: Floats, swing: float | None) -> tuple[Floats, Floats, Floats]:
    """Each story's odds, and its covariance of the changes at `times`: held out, months, next.

    Last comes the part of the next month's covariance that no earlier month could show.
    """
    always, walk = np.ones((len(times),) * 2), np.minimum.outer(times, times)
    alone = np.diag(np.r_[swing is not None, np.ones(len(times) - 1)])
    ahead = times[-1] - times[-2]
    lasting = [_Part(1, always, (0, 0, 0))]
    lasting += [_Part(0.3, walk, size * DRIFT_SHAPE, ahead, swing=2 * size) for size in DRIFTS]
    lasting += [_Part(odds, walk, sizes, ahead) for sizes, odds in FADES.items()]
    for before in times[:-2]:
        since = np.maximum(times - before, 0)
        lasting += [_Part(odds, walk > before, sizes) for sizes, odds in STEPS.items()]
        lasting.append(_Part(SLIDE_ODDS, np.outer(since, since) + SLIDE_DOUBT * walk, SLIDE))
    passing = [_Part(1, alone, size * PASSING_SHAPE, 1, swing=size) for size in PASSING]
    own = [_Part(odds, always, sizes) for sizes, odds in OWN_ERRORS.items()]

    def summed(term: Callable[[_Part], object]) -> Floats:
        """Over the three parts of every story."""
        a, b, c = (np.array([term(part) for part in parts]) for parts in (lasting, passing, own))
        return np.asarray(a[:, None, None] + b[:, None] + c).reshape(-1, *a.shape[1:])

    # Stories in which months differ as much as they did in history are the likelier.
    usual = (swing or 0) / 2.2  # From a 95% bound to a standard deviation.
    gaps = (np.sqrt(summed(lambda part: part.swing**2)) - usual) / (0.04 + 0.35 * usual)
    odds = np.exp(summed(lambda part: np.log(part.odds))) * (
        np.exp(-(gaps**2) / 2) + UNLIKE_HISTORY
    )
    each = summed(lambda part: np.multiply.outer(part.over_time, np.square(part.sizes)))
    priors = np.einsum("stuk,kl->stkul", each, np.eye(3)).reshape(len(odds), 3 * len(times), -1)
    to_come = summed(lambda part: part.months_to_come * np.diag(np.square(part.sizes)))
    return odds, priors, to_come


class _Part(NamedTuple):
    """One source of change in a story."""

    odds: float
    over_time: np.ndarray  # Its covariance between times, in units of `sizes`.
    sizes: Sequence[float] | Floats
    months_to_come: float = 0
    swing: float = 0  # The spread that it would give the levels of history's months.
