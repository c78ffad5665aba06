"""A fitted logistic model as plain data, on the features' own scales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from risklist.models.data.arrays import Floats
from risklist.models.data.ranges import Range, held_to, widest


@dataclass(frozen=True)
class Linear:
    """Each feature's term is its slope or its categories' logits, then the logit of missing."""

    intercept: float
    terms: list[list[float]]
    is_category: list[bool]
    # None for a rule, which keeps its order at any value.
    ranges: list[Range] | None = None

    def logits(self, matrix: Floats) -> Floats:
        total = np.full(len(matrix), self.intercept, dtype=float)
        for j, column in enumerate(matrix.T):
            total += self._part(j, column)
        return total

    def parts(self, matrix: Floats) -> Floats:
        """What each feature adds to each row's logit."""
        return np.column_stack([self._part(j, column) for j, column in enumerate(matrix.T)])

    def _part(self, j: int, column: Floats) -> Floats:
        missing, term = np.isnan(column), self.terms[j]
        if self.is_category[j]:
            return np.asarray(np.array(term)[np.where(missing, -1, column).astype(int)])
        column = held_to(self.ranges[j] if self.ranges else None, column)
        return np.asarray(np.where(missing, term[1], column * term[0]))

    def rescaled(self, *, slope: float, offset: float) -> Self:
        terms = [[value * slope for value in term] for term in self.terms]
        return replace(self, intercept=self.intercept * slope + offset, terms=terms)

    @classmethod
    def mean(cls, members: Sequence[Self]) -> Self:
        by_feature = zip(*(member.terms for member in members), strict=True)
        terms = [np.mean(term, axis=0).tolist() for term in by_feature]
        intercept = float(np.mean([member.intercept for member in members]))
        trained = zip(*(member.ranges or () for member in members), strict=True)
        ranges = [widest(of_feature) for of_feature in trained] or None
        return cls(intercept, terms, members[0].is_category, ranges)
