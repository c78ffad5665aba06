"""From a case/control sample's rate to the population's. Controls must be drawn at random."""

import math

import numpy as np
from numpy.typing import ArrayLike

from risklist.models.data.arrays import Floats, as_cases, require_risks


def logit_offset(*, sample_rate: float, population_rate: float) -> float:
    """What a logit fitted on the sample lacks of the population's."""
    for name, rate in (("sample_rate", sample_rate), ("population_rate", population_rate)):
        if not 0 < rate < 1:
            raise ValueError(f"{name} is {rate}; expected a rate strictly between 0 and 1.")
    population_odds = population_rate / (1 - population_rate)
    return math.log(population_odds * (1 - sample_rate) / sample_rate)


def shift(risk: ArrayLike, *, sample_rate: float, population_rate: float) -> Floats:
    """Correct risks from any classifier that was fitted on a case/control sample.

    Keeps 0, 1 and the order of the risks (Elkan, 2001).

    Parameters
    ----------
    risk : array-like
        Probabilities of a case, at the sample's rate.
    sample_rate, population_rate : float
        The share of cases in the training sample, and in the population.

    Returns
    -------
    ndarray
        Probabilities at the population's rate.

    Examples
    --------
    >>> shift([0, 0.5, 1], sample_rate=0.25, population_rate=0.01).round(7).tolist()
    [0.0, 0.0294118, 1.0]
    """
    risks = np.asarray(risk, dtype=float)
    require_risks(risks)
    offset = logit_offset(sample_rate=sample_rate, population_rate=population_rate)
    # Odds, not logits: these stay finite at 0 and 1.
    scaled = risks * math.exp(offset)
    shifted: Floats = scaled / (scaled + (1 - risks))
    return shifted


def prevalence_weights(y: ArrayLike, *, population_rate: float, pos_label: object = None) -> Floats:
    """Weigh a case/control sample's rows so that they stand for the population.

    Parameters
    ----------
    y : array-like
        The sample's labels.
    population_rate : float
        The share of cases in the population.
    pos_label : optional
        The label of a case, unless the labels are 0/1 or booleans.

    Returns
    -------
    ndarray
        One weight a row. Their mean is 1.

    Examples
    --------
    >>> prevalence_weights([1, 0, 0, 0], population_rate=0.01).round(2).tolist()
    [0.04, 1.32, 1.32, 1.32]
    """
    cases = as_cases(y, pos_label)
    rate = float(cases.mean())
    logit_offset(sample_rate=rate, population_rate=population_rate)
    return np.where(cases, population_rate / rate, (1 - population_rate) / (1 - rate))
