"""Turns a category of many levels into one number: its level's rate of cases.

Trees that may group such levels freely fit their noise. A rate puts the levels in one order.
"""

from typing import NamedTuple

import numpy as np

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.data.dataset import Dataset

FOLDS = 5
# The range of the number of average rows that each level is given before its own.
PRIOR_ROWS = (1, 1_000)
DECIMALS = 6


class Encoding(NamedTuple):
    """A number for each of a category's codes, and last one for missing."""

    feature: int
    values: list[float]

    def of(self, codes: Floats) -> Floats:
        return np.asarray(np.array(self.values)[np.where(np.isnan(codes), -1, codes).astype(int)])


def encode(matrix: Floats, encodings: list[Encoding]) -> Floats:
    encoded = matrix.copy(order="F")
    for encoding in encodings:
        encoded[:, encoding.feature] = encoding.of(matrix[:, encoding.feature])
    return encoded


def learn_encodings(
    rows: Dataset, among: Flags, places: list[int], seed: int
) -> tuple[list[Encoding], Floats]:
    """From some of the rows: the encodings of the features at `places`, and columns to fit on.

    There each row has the rates of the other folds, or its own label would show through.
    scikit-learn's TargetEncoder would put one entity's rows on both sides.
    """
    rows = rows.only([rows.features[j].name for j in places]).take(among)
    encodings, columns = [], np.empty(rows.matrix.shape)
    folds = rows.folds(FOLDS, seed) if places else np.empty(0)
    for k, j in enumerate(places):
        size = rows.features[k].other + 2
        codes = np.nan_to_num(rows.matrix[:, k], nan=size - 1).astype(int)
        encodings.append(Encoding(j, _rates(codes, rows.cases, size, rows.sample_rate).tolist()))
        for held in (folds == fold for fold in range(FOLDS)):
            rates = _rates(codes[~held], rows.cases[~held], size, rows.sample_rate)
            columns[held, k] = rates[codes[held]]
    return encodings, columns


def _rates(codes: Integers, cases: Flags, size: int, overall: float) -> Floats:
    """Each level's rate, drawn toward the overall one unless levels differ by more than chance."""
    events, counts = np.bincount(codes, cases, size), np.bincount(codes, None, size)
    # The beta-binomial's method of moments: the excess of chi-squared over its degrees of freedom.
    chi_squared = np.sum((events - counts * overall) ** 2 / np.maximum(counts, 1))
    chi_squared /= overall * (1 - overall)
    freedom = np.count_nonzero(counts) - 1
    information = len(codes) - counts @ counts / len(codes) - freedom
    prior = np.clip(information / max(chi_squared - freedom, 1e-9) - 1, *PRIOR_ROWS)
    return np.asarray(np.round((events + prior * overall) / (counts + prior), DECIMALS))
