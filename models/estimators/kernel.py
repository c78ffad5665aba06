"""Scores boosted trees a block of rows at a time.

Every row starts at leaf 0 of a tree. Splits are visited in pre-order, and a row that is at the
split's first leaf and goes right moves to the right child's first leaf. With features turned into
columns of bytes, that loop over rows has no branches and compiles to byte-wide vector instructions.
`risklist.models.estimators.kernel_input` builds the arguments and says what they hold.
"""

from typing import Any

import numpy as np
from numpy import uint8, uint32

from risklist.models.compiling import compiled
from risklist.models.estimators.kernel_input import CODES_A_COLUMN, MISSING, THRESHOLDS_A_COLUMN

Array = np.ndarray[Any, Any]

BLOCK = 2048


@compiled
def _bin_numbers(values: Array, edges: Array, below: Array, out: Array) -> None:
    """Count the edges below each value. Steps run outside rows, so that rows do not wait."""
    below[:] = 0
    step = len(edges) // 2
    while step:
        ahead = edges[step - 1 :]
        for i in range(len(values)):
            below[i] += uint32(step) * uint32(ahead[below[i]] < values[i])
        step //= 2
    for c in range(len(out)):
        column = out[c]
        for i in range(len(values)):
            rank = min(max(np.int32(below[i]) - c * THRESHOLDS_A_COLUMN, 0), THRESHOLDS_A_COLUMN)
            column[i] = MISSING if np.isnan(values[i]) else rank


@compiled
def _bin_encoded(values: Array, ranks: Array, below: Array, out: Array) -> None:
    """Look each code's rank up. The last rank is that of missing."""
    last = len(ranks) - 1
    for i in range(len(values)):
        below[i] = ranks[uint32(values[i] if 0 <= values[i] < last else last)]
    for c in range(len(out)):
        column = out[c]
        for i in range(len(values)):
            rank = np.int32(below[i]) - c * THRESHOLDS_A_COLUMN
            column[i] = min(max(rank, 0), THRESHOLDS_A_COLUMN)


@compiled
def _bin_codes(values: Array, codes: Array, out: Array) -> None:
    """One bit a code, so that a set of codes is a mask. A look-up by code would not vectorise."""
    for i in range(len(values)):
        codes[i] = uint32(values[i]) if 0 <= values[i] < MISSING else MISSING
    for c in range(len(out)):
        column = out[c]
        for i in range(len(values)):
            bit = uint8(uint32(1) << (codes[i] % uint32(CODES_A_COLUMN)))
            column[i] = bit if codes[i] // uint32(CODES_A_COLUMN) == c else 0


@compiled
def _descend(bins: Array, splits: Array, masks: Array, leaf: Array) -> None:
    leaf[:] = 0
    listed = bins[-1]
    for s in range(len(splits)):
        if splits[s, 0] < 0:
            listed[:] = 0
            for m in range(splits[s, 5], splits[s, 6]):
                bits, mask = bins[masks[m, 0]], uint8(masks[m, 1])
                for i in range(BLOCK):
                    listed[i] |= bits[i] & mask
        column = bins[splits[s, 0]]
        lift, rank = uint8(splits[s, 1]), uint8(splits[s, 2])
        first, right = uint8(splits[s, 3]), uint8(splits[s, 4])
        for i in range(BLOCK):
            moves = (leaf[i] == first) & (uint8(column[i] + lift) > rank)
            leaf[i] = right if moves else leaf[i]


@compiled
def add_trees(
    features: Array,
    total: Array,
    readings: Array,
    edges: Array,
    ranks: Array,
    splits: Array,
    masks: Array,
    pairs: Array,
    values: Array,
) -> None:
    """Add every tree's leaf to `total`. `features` has one row a feature."""
    bins = np.zeros((readings[:, 2].max() + 1 if len(readings) else 1, BLOCK), uint8)
    one, other, wide = np.zeros(BLOCK, uint8), np.zeros(BLOCK, uint8), np.zeros(BLOCK, uint32)
    for start in range(0, len(total), BLOCK):
        block = total[start : start + BLOCK]
        for r in range(len(readings)):
            column = features[readings[r, 0], start : start + BLOCK]
            out = bins[readings[r, 1] : readings[r, 2]]
            if readings[r, 3] < readings[r, 4]:
                _bin_numbers(column, edges[readings[r, 3] : readings[r, 4]], wide, out)
            elif readings[r, 5] < readings[r, 6]:
                _bin_encoded(column, ranks[readings[r, 5] : readings[r, 6]], wide, out)
            else:
                _bin_codes(column, wide, out)
        first = 0
        for p in range(len(pairs)):
            middle, last = pairs[p, 0], pairs[p, 1]
            _descend(bins, splits[first:middle], masks, one)
            _descend(bins, splits[middle:last], masks, other)
            first = last
            for i in range(BLOCK):
                one[i] += other[i]
            sums = values[p]
            for i in range(len(block)):
                block[i] += sums[one[i]]
