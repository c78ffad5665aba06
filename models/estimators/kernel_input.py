"""Lays trees out as the arrays that the kernel runs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from risklist.models.data.encoding import Encoding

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
    # For a category that is split as a number, the place of its encoding among the forest's.
    encoding: int | None = None

    @property
    def edge(self) -> float:
        return np.inf if self.threshold is None else self.threshold


class Tree(NamedTuple):
    splits: list[Split]  # In pre-order.
    leaves: list[float]


class Program(NamedTuple):
    # Per way of reading a feature: its row in the matrix, and its ranges of byte columns, of
    # `edges` and of `ranks`.
    readings: np.ndarray
    # Each number's thresholds in order, padded with infinity to a power of two.
    edges: np.ndarray
    # For each code of an encoded category, how many of its thresholds lie below the code's value.
    ranks: np.ndarray
    # Column, lift, rank, first leaf, right leaf and a range of `masks`. A row goes right if its
    # byte plus the lift, which may wrap, is above the rank.
    splits: np.ndarray
    # Column and bits.
    masks: np.ndarray
    # Where the splits of each pair's first and second tree end.
    pairs: np.ndarray
    # Each pair's summed leaves: two small trees share one byte and one look-up.
    values: np.ndarray


def lay_out(trees: Sequence[Tree], encodings: Sequence[Encoding]) -> Program:
    columns = _Columns([split for tree in trees for split in tree.splits], encodings)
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
        np.array(columns.readings, dtype=np.int64).reshape(-1, 7),
        np.array(columns.edges, dtype=float),
        np.array(columns.code_ranks, dtype=np.uint32),
        np.array(splits, dtype=np.int64).reshape(-1, 7),
        np.array(masks, dtype=np.int64).reshape(-1, 2),
        np.array(ends, dtype=np.int64).reshape(-1, 2),
        np.array(values, dtype=float).reshape(-1, MAX_LEAVES),
    )


class _Reading(NamedTuple):
    feature: int
    is_coded: bool
    encoding: int | None

    @classmethod
    def of(cls, split: Split) -> "_Reading":
        return cls(split.feature, split.codes is not None, split.encoding)


class _Columns:
    """The bytes that rows are binned to. A feature gets as many as its thresholds or codes need."""

    def __init__(self, splits: list[Split], encodings: Sequence[Encoding]) -> None:
        used: dict[_Reading, set[float]] = defaultdict(set)
        for split in splits:
            marks = [split.edge] if split.codes is None else split.codes or [0]
            used[_Reading.of(split)].update(marks)
        self.readings: list[tuple[int, ...]] = []
        self.edges: list[float] = []
        self.code_ranks: list[int] = []
        self.first: dict[_Reading, int] = {}
        self.ranks: dict[tuple[_Reading, float], int] = {}
        end = 0
        for reading, found in used.items():
            marks = sorted(found)
            start, edges_start, ranks_start = end, len(self.edges), len(self.code_ranks)
            if reading.is_coded:
                end += int(marks[-1]) // CODES_A_COLUMN + 1
            else:
                end += (len(marks) - 1) // THRESHOLDS_A_COLUMN + 1
                self.ranks |= {(reading, edge): rank for rank, edge in enumerate(marks)}
                if reading.encoding is None:
                    self.edges += marks + [np.inf] * (2 ** len(marks).bit_length() - len(marks))
                else:
                    values = encodings[reading.encoding].values
                    self.code_ranks += np.searchsorted(marks, values).tolist()
            self.first[reading] = start
            ranges = (start, end, edges_start, len(self.edges), ranks_start, len(self.code_ranks))
            self.readings.append((reading.feature, *ranges))

    def test(self, split: Split) -> tuple[tuple[int, int, int], list[tuple[int, int]]]:
        """The split's column, lift and rank, and the masks that must be applied first."""
        reading = _Reading.of(split)
        first = self.first[reading]
        if split.codes is None:
            column, rank = divmod(self.ranks[reading, split.edge], THRESHOLDS_A_COLUMN)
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
