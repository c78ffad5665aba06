"""Exact Shapley values of boosted trees, against a background of rows.

Mix a person with one background row, feature by feature. The mixture reaches a leaf only if it
takes from the row each of the `a` features on which the person misses the leaf, and from the
person each of the `b` on which the row misses it. In that game each of the b gains
1 / (b·C(a+b, a)) of the leaf's value, and each of the a loses 1 / (a·C(a+b, a)).

So only the pattern of misses matters. Each distinct pattern is worked out once, and a small tree
has so few that nearly all the time goes to looking them up.
"""

import math

import numpy as np
from numpy import uint64

from risklist.models.compiling import compiled
from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.data.encoding import Encoding
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.kernel import Array
from risklist.models.estimators.kernel_input import MISSING, Tree

BITS = 64
BLOCK = 32_768
# SHARES[a, b] is what each of the b gains.
SHARES = np.array(
    [[b and 1 / (b * math.comb(a + b, a)) for b in range(BITS + 1)] for a in range(BITS + 1)]
)


def forest_contributions(forest: Forest, matrix: Floats, background: Floats) -> Floats:
    """One column a feature. Raises OverflowError if a leaf depends on more than 64 features."""
    totals = np.zeros(matrix.shape[::-1])
    behind = _Rows(background, forest.encodings)
    for start in range(0, len(matrix), BLOCK):
        people = _Rows(matrix[start : start + BLOCK], forest.encodings)
        block = np.zeros(people.columns.shape)
        for tree in forest.trees:
            if not tree.splits:
                continue
            features = list(dict.fromkeys(split.feature for split in tree.splits))
            splits = [(features.index(s.feature), s.first_leaf, s.right_leaf) for s in tree.splits]
            (turns, pattern), (other_turns, other_pattern) = people.turns(tree), behind.turns(tree)
            weights = np.bincount(other_pattern) / len(background)
            table = np.zeros((len(features), turns.shape[1]))
            leaves = np.array(tree.leaves, dtype=float)
            _add_leaves(np.array(splits), leaves, turns, other_turns, weights, SHARES, table)
            _look_up(table, pattern, np.array(features), block)
        totals[:, start : start + BLOCK] = block
    return totals.T


class _Rows:
    def __init__(self, matrix: Floats, encodings: list[Encoding]) -> None:
        self.columns = np.ascontiguousarray(matrix.T, dtype=float)
        self.encoded = [encoding.of(self.columns[encoding.feature]) for encoding in encodings]
        self.codes: dict[int, Integers] = {}

    def turns(self, tree: Tree) -> tuple[Flags, Integers]:
        """Whether each distinct pattern goes right at each split, and each row's pattern."""
        right = np.empty((len(tree.splits), self.columns.shape[1]), dtype=bool)
        for split, out in zip(tree.splits, right, strict=True):
            column = self.columns[split.feature]
            if split.encoding is not None:
                column = self.encoded[split.encoding]
            if split.codes is not None:
                if split.feature not in self.codes:
                    self.codes[split.feature] = np.nan_to_num(column, nan=MISSING).astype(int)
                by_code = np.full(MISSING + 1, split.missing_goes_right)
                by_code[split.codes] = not split.missing_goes_right
                by_code.take(self.codes[split.feature], out=out, mode="clip")
            elif split.missing_goes_right:
                np.logical_not(column <= split.edge, out=out)
            else:
                np.greater(column, split.edge, out=out)
        if len(right) > BITS:
            return right, np.arange(right.shape[1], dtype=np.uint32)
        firsts, pattern = _distinct(_packed(right), len(right))
        return right.take(firsts, axis=1), pattern


@compiled
def _packed(right: Array) -> Array:
    keys = np.zeros(right.shape[1], uint64)
    for bit in range(len(right)):
        for i in range(len(keys)):
            keys[i] |= uint64(right[bit, i]) << uint64(bit)
    return keys


@compiled
def _distinct(keys: Array, bits: int) -> tuple[Array, Array]:
    """Where each distinct key first occurs, and each key's number among them. Does not sort."""
    width = min(bits, int(np.log2(len(keys))) + 2)
    # Short keys are their own address. Longer ones are hashed.
    factor = uint64(0x9E3779B97F4A7C15) if width < bits else uint64(1) << uint64(BITS - width)
    seats = np.full(1 << width, -1, np.int32)
    firsts, numbers, count = np.empty(len(keys), np.int64), np.empty(len(keys), np.uint32), 0
    for i in range(len(keys)):
        seat = (keys[i] * factor) >> uint64(BITS - width)
        while width < bits and seats[seat] >= 0 and keys[firsts[seats[seat]]] != keys[i]:
            seat = (seat + uint64(1)) & uint64(len(seats) - 1)
        if seats[seat] < 0:
            seats[seat], firsts[count] = count, i
            count += 1
        numbers[i] = seats[seat]
    return firsts[:count], numbers


@compiled
def _misses(splits: Array, leaf: int, turns: Array) -> tuple[Array, Array]:
    """The features on the way to a leaf, and for each row a bit for each on which it misses."""
    features, count, at = np.empty(BITS, np.int64), 0, 0
    missed = np.zeros(turns.shape[1], uint64)
    for s in range(len(splits)):
        if splits[s, 1] != at:
            continue
        goes_right = leaf >= splits[s, 2]
        at = splits[s, 2] if goes_right else at
        bit = 0
        while bit < count and features[bit] != splits[s, 0]:
            bit += 1
        if bit == BITS:
            raise OverflowError
        features[bit], count = splits[s, 0], max(count, bit + 1)
        for i in range(len(missed)):
            missed[i] |= uint64(turns[s, i] != goes_right) << uint64(bit)
    return features[:count], missed


@compiled
def _count_bits(key: uint64) -> int:
    count = 0
    while key:
        key &= key - uint64(1)
        count += 1
    return count


@compiled
def _add_leaves(
    splits: Array,
    leaves: Array,
    turns: Array,
    other_turns: Array,
    weights: Array,
    shares: Array,
    out: Array,
) -> None:
    for leaf in range(len(leaves)):
        features, missed = _misses(splits, leaf, turns)
        others = _misses(splits, leaf, other_turns)[1]
        firsts, pattern = _distinct(missed, len(features))
        other_firsts, other_pattern = _distinct(others, len(features))
        values = np.zeros(len(other_firsts))
        for i in range(len(others)):
            values[other_pattern[i]] += weights[i] * leaves[leaf]
        table = np.zeros((len(features), len(firsts)))
        for p in range(len(firsts)):
            mine, lost = missed[firsts[p]], 0.0
            a = _count_bits(mine)
            for q in range(len(values)):
                theirs = others[other_firsts[q]]
                if mine & theirs:
                    continue
                b = _count_bits(theirs)
                lost += values[q] * shares[b, a]
                while theirs:
                    rest = theirs & (theirs - uint64(1))
                    table[_count_bits((theirs ^ rest) - uint64(1)), p] += values[q] * shares[a, b]
                    theirs = rest
            for bit in range(len(features)):
                if mine >> uint64(bit) & uint64(1):
                    table[bit, p] = -lost
        _look_up(table, pattern, features, out)


@compiled
def _look_up(table: Array, pattern: Array, features: Array, out: Array) -> None:
    for j in range(len(features)):
        values, totals = table[j], out[features[j]]
        for i in range(len(pattern)):
            totals[i] += values[pattern[i]]
