"""Weighs models' logits by how well they did on rows that they had not seen."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from risklist.models.data.arrays import Flags, Floats

# Standard deviations of the prior, on the two shares' sum about 1 and their difference about 0.
# With few cases the blend stays near the plain mean, which is then hard to beat.
SUM_SPREAD = 0.2
DIFFERENCE_SPREAD = 0.7


def fit_shares(logits: Floats, cases: Flags) -> tuple[Floats, float]:
    """The shares of the two columns, neither negative, and the intercept.

    The shares need not add up to 1. Penalties and early stopping draw risks toward the mean, most
    of all the highest, and a sum above 1 draws them apart again.
    """
    centre = logits.mean(axis=0)
    design = np.vstack([(logits - centre).T, np.ones(len(cases))])
    prior = np.array([[1, 1, 0], [1, -1, 0]]) / [[SUM_SPREAD], [DIFFERENCE_SPREAD]]
    start, of_cases = np.array([0.5, 0.5, centre.mean()]), design @ cases

    def loss(fitted: Floats) -> tuple[float, Floats]:
        blended, strain = fitted @ design, prior @ (fitted - start)
        softplus = np.maximum(blended, 0) + np.log1p(np.exp(-np.abs(blended)))
        value = softplus.sum() - fitted @ of_cases + strain @ strain / 2
        gradient = design @ expit(blended) - of_cases + strain @ prior
        return value / cases.sum(), gradient / cases.sum()

    bounds = [(0, None), (0, None), (None, None)]
    fitted = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return fitted[:2], float(fitted[2] - fitted[:2] @ centre)
