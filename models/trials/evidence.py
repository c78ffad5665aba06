"""What held-out rows of a trial say that a list would gain."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from risklist.models.campaigns.arm_comparison import Z
from risklist.models.data.arrays import Floats, Integers

BANDS = 20
# How far a list's predicted effects may scale what was measured in its bands.
MOST_STRETCH = 3.0


class Measured(NamedTuple):
    value: float
    error: float

    @property
    def low(self) -> float:
        return self.value - Z * self.error

    @property
    def high(self) -> float:
        return self.value + Z * self.error


def bands_of(order: Floats, weights: Floats, folds: Integers, seed: int) -> Integers:
    """Each row's twentieth of its own fold, from the highest `order` down.

    A fold's model is the more hopeful the worse that fold's own rows did. So to rank across folds
    would put the worst rows first.
    """
    bands = np.empty(len(order), int)
    shuffled = np.random.default_rng(seed).permutation(len(order))
    for fold in np.unique(folds):
        rows = shuffled[folds[shuffled] == fold]
        rows = rows[np.argsort(-order[rows])]
        middles = weights[rows].cumsum() - weights[rows] / 2
        bands[rows] = middles / weights[rows].sum() * BANDS
    return bands


@dataclass(frozen=True)
class HeldOutEffects:
    """For one way to rank people: a row an arm, and a column a band from the top down."""

    measured: Floats  # The mean effect on held-out rows.
    covariance: Floats  # Of `measured`, flattened. Arms share the control arm's noise.
    cuts: Floats  # Where the final model's ranking passes from each band to the next.
    predicted: Floats  # The final model's mean effect.

    @classmethod
    def gather(
        cls,
        *,
        scores: Floats,
        bands: Integers,
        weights: Floats,
        entities: Integers,
        final_order: Floats,
        final_effects: Floats,
    ) -> Self:
        """Each matrix has a row an arm. `scores` are unbiased for each person's effect."""
        arms, size = len(scores), len(scores) * BANDS
        cells = (bands + BANDS * np.arange(arms)[:, None]).ravel()
        each = np.tile(weights, arms)
        people = np.maximum(np.bincount(cells, each, size), 1e-300)
        measured = np.bincount(cells, each * scores.ravel(), size) / people
        pulls = each * (scores.ravel() - measured[cells]) / people[cells]
        # An entity's rows are summed first, since they are not independent.
        by_entity = csr_array((pulls, (np.tile(entities, arms), cells)), (entities.max() + 1, size))
        cuts, predicted = [], []
        for order, effects in zip(final_order, final_effects, strict=True):
            rows = np.argsort(-order)
            shares = np.r_[0, weights[rows].cumsum()] / weights.sum()
            running = np.r_[0, (weights * effects)[rows].cumsum()] / weights.sum()
            edges = np.linspace(0, 1, BANDS + 1)
            cuts.append(order[rows][shares[1:].searchsorted(edges[1:-1])])
            predicted.append(np.diff(np.interp(edges, shares, running)) * BANDS)
        covariance = (by_entity.T @ by_entity).toarray()
        return cls(measured.reshape(arms, BANDS), covariance, np.array(cuts), np.array(predicted))

    def top(self, arm: int, bands: int) -> Measured:
        """The mean effect of an arm in its first so many bands."""
        people = np.zeros_like(self.measured)
        people[arm, :bands] = 1 / bands
        return self._total(people)

    def claim(self, listed: Mapping[int, tuple[Floats, Floats]]) -> Measured:
        """A list's gain. By arm, `listed` has its people's ranking values and predicted effects.

        Each person counts for what was measured in their band. That is scaled where the list's
        predicted effects differ from their bands', as in a list that is shorter than one band.
        """
        people = np.zeros_like(self.measured)
        for arm, (order, effects) in listed.items():
            people[arm] = self._spread(arm, order)
            if (typical := people[arm] @ self.predicted[arm]) * effects.sum() > 0:
                people[arm] *= np.clip(effects.sum() / typical, 1 / MOST_STRETCH, MOST_STRETCH)
        return self._total(people)

    def _spread(self, arm: int, order: Floats) -> Floats:
        """People in each band. Those tied across several bands are shared among them."""
        first, last = ((-self.cuts[arm]).searchsorted(-order, side) for side in ("left", "right"))
        share = 1 / (last - first + 1)
        steps = np.bincount(first, share, BANDS + 1) - np.bincount(last + 1, share, BANDS + 1)
        return np.asarray(steps.cumsum()[:BANDS])

    def _total(self, people: Floats) -> Measured:
        variance = float(people.ravel() @ self.covariance @ people.ravel())
        return Measured(float((people * self.measured).sum()), math.sqrt(max(variance, 0)))

    def to_data(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in asdict(self).items()}

    @classmethod
    def from_data(cls, stored: dict[str, Any]) -> Self:
        return cls(**{name: np.array(values) for name, values in stored.items()})
