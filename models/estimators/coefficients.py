"""A fitted logistic model as plain data, on the features' own scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from risklist.models.data.arrays import Floats


@dataclass(frozen=True)
class Linear:
    """Each feature's term is its slope or its categories' logits, then the logit of missing."""

    intercept: float
    terms: list[list[float]]
    is_category: list[bool]

    def logits(self, matrix: Floats) -> Floats:
        total = np.full(len(matrix), self.intercept, dtype=float)
        for column, term, is_category in zip(matrix.T, self.terms, self.is_category, strict=True):
            missing = np.isnan(column)
            if is_category:
                total += np.array(term)[np.where(missing, -1, column).astype(int)]
            else:
                total += np.where(missing, term[1], column * term[0])
        return total

    def rescaled(self, *, slope: float, offset: float) -> Self:
        terms = [[value * slope for value in term] for term in self.terms]
        return type(self)(self.intercept * slope + offset, terms, self.is_category)

    @classmethod
    def mean(cls, members: Sequence[Self]) -> Self:
        by_feature = zip(*(member.terms for member in members), strict=True)
        terms = [np.mean(term, axis=0).tolist() for term in by_feature]
        intercept = float(np.mean([member.intercept for member in members]))
        return cls(intercept, terms, members[0].is_category)
