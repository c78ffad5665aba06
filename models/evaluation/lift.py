"""Lift of a ranking on labelled rows that the model did not see."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from risklist.models.data.arrays import Flags, Floats, scored_rows
from risklist.models.evaluation.bootstrap import TAILS, difference_draws, lift_draws
from risklist.models.evaluation.strata import Fractions, Ranking, people_in_top
from risklist.settings.study import DEFAULT_STRATA


class LiftDifference(NamedTuple):
    difference: float
    low: float
    high: float

    @property
    def is_noise(self) -> bool:
        return self.low <= 0 <= self.high


def lift_table(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    top: Fractions = DEFAULT_STRATA,
    pos_label: object = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """Tabulate precision, recall and lift in the top fractions of a ranking.

    The top fraction f of N people holds ⌈fN⌉. A tie across a cut shares its events pro rata.

    Parameters
    ----------
    y_true, y_score : array-like
        Labels, and scores that are higher for a likelier case.
    sample_weight : array-like, optional
        How many people each row stands for.
    top : iterable of float
        The fractions. The default is 0.1% to 0.9%, then every whole percent.
    pos_label : optional
        The label of a case, unless the labels are 0/1 or booleans.
    random_state : int
        Seeds the bootstrap behind the 95% intervals.

    Returns
    -------
    DataFrame
        One row a fraction, with the figures of the ``lift_strata`` table.

    Examples
    --------
    >>> table = lift_table([1, 0, 1, 0], [0.9, 0.5, 0.5, 0.1], top=[0.5])
    >>> table[["people", "events", "lift"]].to_numpy().tolist()
    [[2.0, 1.5, 1.5]]
    """
    cases, scores, weights = _people(y_true, y_score, sample_weight, pos_label)
    ranking = Ranking.of(scores, people=weights, events=weights * cases)
    table = ranking.strata(top)
    draws = lift_draws(ranking, cases, scores, weights, table["people"].to_numpy(), random_state)
    for name, drawn in zip(("lift", "band_lift"), draws, strict=True):
        low, high = np.percentile(drawn, TAILS, axis=0)
        table[f"{name}_low"] = np.minimum(low, table[name])
        table[f"{name}_high"] = np.maximum(high, table[name])
    return table


def compare_lift(
    y_true: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    *,
    top: float | Decimal,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
    random_state: int = 0,
) -> LiftDifference:
    """Compare two rankings of the same rows in one top fraction.

    Parameters
    ----------
    y_true, first, second : array-like
        Labels, and the two models' scores.
    top : float
        The fraction.
    sample_weight, pos_label, random_state
        As in `lift_table`.

    Returns
    -------
    LiftDifference
        ``difference`` is the first's lift less the second's, ``low`` and ``high`` bound its
        paired 95% interval, and ``is_noise`` says whether that holds 0.

    Examples
    --------
    >>> compare_lift([1, 0, 0, 0], [4, 3, 2, 1], [3, 4, 2, 1], top=0.25).is_noise
    True
    """
    cases, one, weights = _people(y_true, first, sample_weight, pos_label)
    other = scored_rows(y_true, second, sample_weight, pos_label)[1]
    lifts = [
        Ranking.of(scores, people=weights, events=weights * cases).strata([top])["lift"].item()
        for scores in (one, other)
    ]
    difference = lifts[0] - lifts[1]
    people = people_in_top([top], weights.sum())[0]
    draws = difference_draws(cases, one, other, weights, people, random_state)
    # Rounded, so that the float error in two lifts that are both 1 is not taken for a difference.
    low, high = np.percentile(draws, TAILS).round(9)
    return LiftDifference(difference, min(float(low), difference), max(float(high), difference))


def people_for_recall(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    recall: float,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
) -> int:
    """Count the fewest people, from the top of a ranking, who hold a share of the events.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `lift_table`.
    recall : float
        The share of all events, above 0 and at most 1.

    Returns
    -------
    int

    Examples
    --------
    >>> people_for_recall([1, 0, 1, 0], [4, 3, 2, 1], recall=0.8)
    3
    """
    if not 0 < recall <= 1:
        raise ValueError(f"recall is {recall}; expected a share above 0 and at most 1.")
    cases, scores, weights = _people(y_true, y_score, sample_weight, pos_label)
    ranking = Ranking.of(scores, people=weights, events=weights * cases)
    return ranking.people_to_reach(recall * ranking.events[-1])


def _people(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None, pos_label: object
) -> tuple[Flags, Floats, Floats]:
    cases, scores, weights = scored_rows(y_true, y_score, sample_weight, pos_label)
    # Cuts are rounded up to a whole person, so with shares for weights each would take everyone.
    if math.isclose(weights.sum(), 1) or weights.sum() < 1:
        raise ValueError(
            f"The weights sum to {weights.sum():.3g}; expected how many people each row stands "
            "for. Multiply them by the population's size."
        )
    return cases, scores, weights
