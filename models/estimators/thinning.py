"""Spares a fit the controls that teach it least.

Most controls are plainly safe, and a few of them can stand for the rest. Those that look like
cases decide the top of a list, so they are all kept.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq

from risklist.models.data.arrays import Flags, Floats
from risklist.models.data.dataset import Dataset
from risklist.models.estimators.risk_model import Scorer, expit

ENOUGH_CONTROLS = 20_000
ENOUGH_CONTROLS_A_CASE = 5
PILOT_ROWS = 6_000
# Every control counts as this much of the mean risk more, in case the pilot has misjudged it.
DOUBT = 1
# Each fit takes the next stretch of a circle, so that between them they use most controls.
TURN = 0.382


@dataclass(frozen=True)
class Draws:
    rows: Dataset  # Each with the weight that it has in a fit, if it is drawn.
    chances: Floats
    places: Floats  # On the circle.

    @classmethod
    def whole(cls, rows: Dataset, weighted: bool) -> Self:
        """Fits are at the rate of `rows`: by their weights if `weighted`, else by their count."""
        weights = rows.weights / rows.weights.mean() if weighted else np.ones(len(rows))
        return cls(replace(rows, weights=weights), np.ones(len(rows)), np.zeros(len(rows)))

    def thinned(self, pilot: Callable[[Self], Scorer], seed: int) -> Self:
        """`pilot` makes a rough model. A control's chance is in step with its risk by that."""
        rows, rng = self.rows, np.random.default_rng([seed, 2])
        wanted, controls = enough_controls(rows), np.flatnonzero(~rows.cases)
        if wanted == len(controls):
            return self
        sides = (np.flatnonzero(rows.cases), controls)
        cases, others = (rng.permutation(side)[: PILOT_ROWS // 2] for side in sides)
        rough = pilot(self.whole(rows.take(np.sort(np.r_[cases, others])), weighted=False))
        shift = np.log(len(others) / len(controls) * rows.cases.sum() / len(cases))
        worth = expit(rough.logits(rows.matrix)[controls] + shift) + 1e-12
        worth = worth / worth.mean() + DOUBT
        scale = brentq(lambda scale: np.minimum(scale * worth, 1).sum() - wanted, 0, 1 / DOUBT)
        chances = np.ones(len(rows))
        chances[controls] = np.minimum(scale * worth, 1)
        weighed = replace(rows, weights=rows.weights / chances)
        return type(self)(weighed, chances, rng.random(len(rows)))

    def drawn(self, turn: int) -> Flags:
        return np.asarray((self.places + turn * TURN) % 1 < self.chances)


def enough_controls(rows: Dataset) -> int:
    cases = int(rows.cases.sum())
    return min(max(ENOUGH_CONTROLS, ENOUGH_CONTROLS_A_CASE * cases), len(rows) - cases)
