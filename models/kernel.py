"""Scores boosted trees a block of rows at a time.

Every row starts at leaf 0 of a tree. Splits are visited in pre-order, and a row that is at the
split's first leaf and goes right moves to the right child's first leaf. With features binned to
bytes, that loop over rows has no branches and compiles to byte-wide vector instructions.
`Forest._program` builds the arguments.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy import uint8

F = TypeVar("F", bound=Callable[..., None])
Array = np.ndarray[Any, Any]

BLOCK = 2048
MISSING = 255


def _compiled(function: F) -> F:
    return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


@_compiled
def _bin(values: Array, edges: Array, count: int, out: Array) -> None:
    """Count the edges below each value. Steps run outside rows, so that rows do not wait."""
    if count < 0:
        for i in range(len(values)):
            out[i] = uint8(values[i]) if 0 <= values[i] < MISSING else MISSING
        return
    out[:] = 0
    step = 1
    while step * 2 <= count:
        step *= 2
    while step:
        ahead = edges[step - 1 :]
        for i in range(len(values)):
            out[i] += uint8(step) * uint8(ahead[out[i]] < values[i])
        step //= 2
    for i in range(len(values)):
        out[i] = MISSING if np.isnan(values[i]) else out[i]


@_compiled
def _descend(bins: Array, splits: Array, tables: Array, leaf: Array) -> None:
    leaf[:] = 0
    for s in range(len(splits)):
        column = bins[splits[s, 0]]
        first, right = uint8(splits[s, 4]), uint8(splits[s, 5])
        if splits[s, 1]:
            goes_right = tables[splits[s, 1]]
            for i in range(BLOCK):
                moves = (leaf[i] == first) & (goes_right[column[i]] != 0)
                leaf[i] = right if moves else leaf[i]
        else:
            lift, rank = uint8(splits[s, 2]), uint8(splits[s, 3])
            for i in range(BLOCK):
                moves = (leaf[i] == first) & (uint8(column[i] + lift) > rank)
                leaf[i] = right if moves else leaf[i]


@_compiled
def add_trees(
    features: Array,
    total: Array,
    columns: Array,
    edges: Array,
    splits: Array,
    tables: Array,
    groups: Array,
    values: Array,
) -> None:
    """Add every tree's leaf to `total`. `features` has one row a feature."""
    bins = np.zeros((len(columns), BLOCK), uint8)
    one, other = np.zeros(BLOCK, uint8), np.zeros(BLOCK, uint8)
    for start in range(0, len(total), BLOCK):
        block = total[start : start + BLOCK]
        for c in range(len(columns)):
            _bin(features[columns[c, 0], start : start + BLOCK], edges[c], columns[c, 1], bins[c])
        first = 0
        for g in range(len(groups)):
            middle, last = groups[g, 0], groups[g, 1]
            _descend(bins, splits[first:middle], tables, one)
            _descend(bins, splits[middle:last], tables, other)
            first = last
            for i in range(BLOCK):
                one[i] += other[i]
            sums = values[g]
            for i in range(len(block)):
                block[i] += sums[one[i]]
