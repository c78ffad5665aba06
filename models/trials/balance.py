"""Do a trial's arms look randomised? If so, nothing known beforehand tells them apart."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from risklist.models.data.arrays import Integers
from risklist.models.data.dataset import Dataset
from risklist.models.trials.learning import CONTROL
from risklist.models.trials.traits import binned, leads

# How often a trial that was randomised is refused, at most.
FALSE_ALARMS = 0.001
# In standard deviations. A huge trial shows differences that are too small to matter.
NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Imbalance:
    arm: int
    column: int
    errors: float  # How many standard errors lie between the arm and the control arm.
    allowed: float


def worst_imbalance(rows: Dataset, arms: Integers) -> Imbalance:
    """Weights undo the sampling by label, which would itself unbalance arms that have an effect."""
    columns = binned(rows.matrix, [feature.is_category for feature in rows.features])
    tries = max(sum(len(column.traits) for column in columns), 1) * (int(arms.max()) + 1)
    allowed = -NormalDist().inv_cdf(FALSE_ALARMS / 2 / tries)
    worst = Imbalance(0, 0, 0, allowed)
    for arm in range(arms.max() + 1):
        weights = rows.weights * np.isin(arms, (arm, CONTROL))
        share = float(np.average(arms == arm, weights=weights))
        scores, variance = weights * ((arms == arm) - share), share * (1 - share)
        for lead in leads(columns, scores, weights**2 * variance):
            values = lead.trait.of(rows.matrix)
            values -= np.average(values, weights=weights)
            gap = abs(float(scores @ values))
            # A person's rows may share an arm. With a small arm, the plain variance is the safer.
            pulls = np.bincount(rows.entities, scores * values)
            noise = math.sqrt(
                max(pulls @ pulls, (weights * values) @ (weights * values) * variance)
            )
            spread = math.sqrt(np.average(values**2, weights=weights))
            if gap > max(NEGLIGIBLE * spread * variance * weights.sum(), worst.errors * noise):
                worst = Imbalance(arm, lead.trait.column, gap / noise, allowed)
    return worst
