"""Undoes, in a sample, what contact did to its labels.

Contact multiplies a person's odds by some ratio. To keep only that share of the contacted controls
(or its inverse of the cases) multiplies them back, as a case/control sample does. Every risk
stays in the sample, and no estimator needs to know.
"""

import numpy as np

from risklist.models.data.arrays import Flags, Floats

# Contact that is said to do more is not undone in full: too few rows would be left.
LEAST_KEPT = 0.1


def chances_to_keep(cases: Flags, *, risks: Floats, ratios: Floats) -> Floats:
    """`risks` are without contact, and `ratios` are what contact multiplied them by."""
    risks = risks.clip(1e-12, 1 - 1e-6)
    after = (risks * ratios).clip(1e-15, 1 - 1e-9)
    odds_ratios = after / (1 - after) * (1 - risks) / risks
    return np.asarray(np.where(cases, 1 / odds_ratios, odds_ratios).clip(LEAST_KEPT, 1))


def effect_borne_out(assumed: float, *, events: float, predicted: float, direction: int) -> float:
    """No more of an assumed effect than the contacted people's events leave room for.

    Else a useless contact would raise the listed people's risks at each retraining.
    """
    return min(assumed, max(direction * (events / predicted - 1), 0))
