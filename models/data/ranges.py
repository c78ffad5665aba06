"""The range that a feature had in training."""

from collections.abc import Iterable

import numpy as np

from risklist.models.data.arrays import Floats

Range = list[float] | None  # The least and the greatest value, if there were any.


def range_of(column: Floats) -> Range:
    known = column[~np.isnan(column)]
    return [float(known.min()), float(known.max())] if known.size else None


def widest(ranges: Iterable[Range]) -> Range:
    return range_of(np.array([end for ends in ranges for end in ends or ()]))


def held_to(trained: Range, column: Floats) -> Floats:
    """A value beyond the range counts as its end, since nothing was learnt of what lies there."""
    return np.clip(column, trained[0], trained[1]) if trained else column
