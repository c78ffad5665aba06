"""Lays trees out as the arrays that the kernel runs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_LEAVES = 256
# A byte numbers the intervals between 254 thresholds, and keeps 255 for missing.
THRESHOLDS_A_COLUMN = 254
MISSING = 255
CODES_A_COLUMN = 8
# The last byte column is scratch: not zero where a row's code is in the split's set.
LISTED = -1


class Split(NamedTuple):
    """A row at `first_leaf` that goes right moves to `right_leaf`. Leaves count from the left."""

    feature: int
    first_leaf: int
    right_leaf: int
    missing_goes_right: bool
    # For a number, the greatest value that goes left; None sends every value left.
    threshold: float | None
    # For a category, the codes that go the other way than missing does.
    codes: list[int] | None

    @property
    def edge(self) -> float:
        return np.inf if self.threshold is None else self.threshold


class Tree(NamedTuple):
    splits: list[Split]  # In pre-order.
    leaves: list[float]


class Program(NamedTuple):
    # Per feature: its row in the matrix, its range of byte columns and its range of `edges`.
    readings: np.ndarray
    # Each number's thresholds in order, padded with infinity to a power of two.
    edges: np.ndarray
    # Column, lift, rank, first leaf, right leaf and a range of `masks`. A row goes right if its
    # byte plus the lift, which may wrap, is above the rank.
    splits: np.ndarray
    # Column and bits.
    masks: np.ndarray
    # Where the splits of each pair's first and second tree end.
    pairs: np.ndarray
    # Each pair's summed leaves: two small trees share one byte and one look-up.
    values: np.ndarray


def lay_out(trees: Sequence[Tree]) -> Program:
    columns = _Columns([split for tree in trees for split in tree.splits])
    splits, ends, values = [], [], []
    masks: list[tuple[int, int]] = []
    for one, other in _pairs(trees):
        for tree, stride in ((one, len(other.leaves)), (other, 1)):
            for split in tree.splits:
                test, needed = columns.test(split)
                leaves = (split.first_leaf * stride, split.right_leaf * stride)
                splits.append((*test, *leaves, len(masks), len(masks) + len(needed)))
                masks += needed
            ends.append(len(splits))
        sums = np.add.outer(one.leaves, other.leaves).ravel()
        values.append(np.pad(sums, (0, MAX_LEAVES - len(sums))))
    return Program(
        np.array(columns.readings, dtype=np.int64).reshape(-1, 5),
        np.array(columns.edges, dtype=float),
        np.array(splits, dtype=np.int64).reshape(-1, 7),
        np.array(masks, dtype=np.int64).reshape(-1, 2),
        np.array(ends, dtype=np.int64).reshape(-1, 2),
        np.array(values, dtype=float).reshape(-1, MAX_LEAVES),
    )


class _Columns:
    """The bytes that rows are binned to. A feature gets as many as its thresholds or codes need."""

    def __init__(self, splits: list[Split]) -> None:
        used: dict[tuple[int, bool], set[float]] = defaultdict(set)
        for split in splits:
            is_coded = split.codes is not None
            used[split.feature, is_coded].update((split.codes or [0]) if is_coded else [split.edge])
        self.readings: list[tuple[int, ...]] = []
        self.edges: list[float] = []
        self.first: dict[tuple[int, bool], int] = {}
        self.ranks: dict[tuple[int, float], int] = {}
        end = 0
        for (feature, is_coded), marks in sorted(used.items()):
            start, edges_start = end, len(self.edges)
            if is_coded:
                end += int(max(marks)) // CODES_A_COLUMN + 1
            else:
                end += (len(marks) - 1) // THRESHOLDS_A_COLUMN + 1
                self.ranks |= {(feature, edge): rank for rank, edge in enumerate(sorted(marks))}
                padding = 2 ** len(marks).bit_length() - len(marks)
                self.edges += sorted(marks) + [np.inf] * padding
            self.first[feature, is_coded] = start
            self.readings.append((feature, start, end, edges_start, len(self.edges)))

    def test(self, split: Split) -> tuple[tuple[int, int, int], list[tuple[int, int]]]:
        """The split's column, lift and rank, and the masks that must be applied first."""
        first = self.first[split.feature, split.codes is not None]
        if split.codes is None:
            column, rank = divmod(self.ranks[split.feature, split.edge], THRESHOLDS_A_COLUMN)
            # Adding 1 wraps missing from 255 to 0, which goes left.
            lift = 0 if split.missing_goes_right else 1
            return (first + column, lift, rank + lift), []
        masks: dict[int, int] = defaultdict(int)
        for code in split.codes:
            masks[first + code // CODES_A_COLUMN] |= 1 << code % CODES_A_COLUMN
        # Adding 255 leaves only the unlisted rows, which hold 0, above 254.
        test = (LISTED, 255, 254) if split.missing_goes_right else (LISTED, 0, 0)
        return test, list(masks.items())


def _pairs(trees: Sequence[Tree]) -> list[tuple[Tree, Tree]]:
    nothing = Tree([], [0.0])
    pairs: list[tuple[Tree, Tree]] = []
    for tree in trees:
        last, beside = pairs[-1] if pairs else (tree, tree)
        if beside is nothing and len(last.leaves) * len(tree.leaves) <= MAX_LEAVES:
            pairs[-1] = (last, tree)
        else:
            pairs.append((tree, nothing))
    return pairs
