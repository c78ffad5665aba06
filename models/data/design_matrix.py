"""The numeric form of a coded matrix: scaled, median-imputed with missing flags, one-hot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from risklist.models.data.arrays import Floats
from risklist.models.data.features import Feature
from risklist.models.data.ranges import Range, held_to, range_of

# Scaled values beyond this would overflow the float32 that some estimators work in.
FARTHEST = 1e18
# Values count as no larger than this, or their squares would overflow.
LARGEST = 1e150


@dataclass(frozen=True)
class DesignMatrix:
    """Each feature owns `widths` columns: its value or its categories, then its missing flag."""

    widths: list[int]
    is_category: list[bool]
    centres: list[float]
    scales: list[float]
    ranges: list[Range]

    @classmethod
    def learn(cls, features: Sequence[Feature], matrix: Floats) -> Self:
        centres, scales = [], []
        for column in matrix.T:
            known = np.clip(column[~np.isnan(column)], -LARGEST, LARGEST)
            centres.append(float(np.median(known)) if known.size else 0.0)
            varies = known.size and known.min() < known.max()
            scales.append(float(known.std()) if varies else 1.0)
        widths = [feature.other + 2 if feature.is_category else 2 for feature in features]
        is_category = [feature.is_category for feature in features]
        return cls(widths, is_category, centres, scales, []).within(matrix)

    def within(self, matrix: Floats) -> Self:
        """The same scales, held to the ranges of other rows."""
        columns = zip(self.is_category, matrix.T, strict=True)
        ranges = [
            None if coded else range_of(one.clip(-LARGEST, LARGEST)) for coded, one in columns
        ]
        return replace(self, ranges=ranges)

    @property
    def starts(self) -> list[int]:
        return [0, *np.cumsum(self.widths).tolist()]

    def transform(self, matrix: Floats) -> csr_array:
        # Centred on the median, an imputed value is 0. So every feature has one entry a row.
        values, columns = np.ones(matrix.shape, order="F"), np.empty(matrix.shape, np.int32, "F")
        for j, start in enumerate(self.starts[:-1]):
            column = matrix[:, j]
            missing = np.isnan(column)
            place = column if self.is_category[j] else 0
            columns[:, j] = start + np.where(missing, self.widths[j] - 1, place)
            if not self.is_category[j]:
                column = held_to(self.ranges[j], column)
                scaled = np.clip((column - self.centres[j]) / self.scales[j], -FARTHEST, FARTHEST)
                values[:, j] = np.where(missing, 1, scaled)
        rows = np.arange(0, matrix.size + 1, matrix.shape[1])
        rows = rows.astype(np.int32) if matrix.size < 2**31 else rows
        return csr_array((values.ravel(), columns.ravel(), rows), (len(matrix), self.starts[-1]))

    def restore(self, dense: Floats) -> Floats:
        """Code rows again. One that lies between two categories takes the nearer."""
        matrix = np.empty((len(dense), len(self.widths)))
        for j, block in enumerate(np.split(dense, self.starts[1:-1], axis=1)):
            if self.is_category[j]:
                code = block.argmax(axis=1)
                matrix[:, j] = np.where(code == self.widths[j] - 1, np.nan, code)
            else:
                value = block[:, 0] * self.scales[j] + self.centres[j]
                matrix[:, j] = np.where(block[:, 1] > 0.5, np.nan, value)
        return matrix
