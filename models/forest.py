"""Fitted boosted trees as plain data, and their compilation for the kernel."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from risklist.models.arrays import Floats

MAX_LEAVES = 256
# A byte numbers the intervals between 254 thresholds, and keeps 255 for missing.
THRESHOLDS_A_COLUMN = 254


class Split(NamedTuple):
    """Leaves are numbered left to right. A row at `first_leaf` that goes right moves to `right_leaf`."""

    feature: int
    first_leaf: int
    right_leaf: int
    missing_goes_right: bool
    # For a number, the greatest value that goes left; None sends every value left.
    threshold: float | None
    # For a category, the codes that go the other way than missing does.
    codes: list[int] | None


class Tree(NamedTuple):
    splits: list[Split]  # In pre-order.
    leaves: list[float]


@dataclass(frozen=True)
class Forest:
    intercept: float
    trees: list[Tree]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        trees = [Tree([Split(*s) for s in splits], leaves) for splits, leaves in data["trees"]]
        return cls(data["intercept"], trees)

    @classmethod
    def mean(cls, members: Sequence[Self]) -> Self:
        shares = [member.rescaled(slope=1 / len(members), offset=0) for member in members]
        trees = [tree for share in shares for tree in share.trees]
        return cls(sum(share.intercept for share in shares), trees)

    def rescaled(self, *, slope: float, offset: float) -> Self:
        trees = [Tree(tree.splits, [leaf * slope for leaf in tree.leaves]) for tree in self.trees]
        return type(self)(self.intercept * slope + offset, trees)

    def logits(self, matrix: Floats) -> Floats:
        from risklist.models.kernel import add_trees

        total = np.full(len(matrix), self.intercept)
        add_trees(np.ascontiguousarray(matrix.T, dtype=float), total, *self._program)
        return total

    @cached_property
    def _program(self) -> tuple[np.ndarray, ...]:
        columns, edges, place = self._byte_columns()
        splits, tables, groups, values = [], [np.zeros(256, np.uint8)], [], []
        for pair in _pairs(self.trees):
            # Two small trees share one byte and one look-up in the table of their summed leaves.
            strides = (len(pair[-1].leaves), 1)[-len(pair) :]
            ends = []
            for tree, stride in zip(pair, strides, strict=True):
                for split in tree.splits:
                    if split.codes is None:
                        column, rank = place[split.feature, split.threshold]
                        # Adding 1 wraps missing from 255 to 0, which goes left.
                        lift = 0 if split.missing_goes_right else 1
                        test = (column, 0, lift, rank + lift)
                    else:
                        table = np.full(256, split.missing_goes_right)
                        table[split.codes] = not split.missing_goes_right
                        tables.append(table.astype(np.uint8))
                        test = (place[split.feature, "codes"][0], len(tables) - 1, 0, 0)
                    splits.append((*test, split.first_leaf * stride, split.right_leaf * stride))
                ends.append(len(splits))
            groups.append((ends[0], ends[-1]))
            sums = np.add.outer(pair[0].leaves, pair[1].leaves if len(pair) > 1 else [0.0]).ravel()
            values.append(np.pad(sums, (0, 256 - len(sums))))
        return (
            np.array(columns, dtype=np.int64).reshape(-1, 2),
            np.array(edges, dtype=float).reshape(-1, 256),
            np.array(splits, dtype=np.int64).reshape(-1, 6),
            np.array(tables),
            np.array(groups, dtype=np.int64).reshape(-1, 2),
            np.array(values, dtype=float).reshape(-1, 256),
        )

    def _byte_columns(
        self,
    ) -> tuple[list[tuple[int, int]], list[Floats], dict[tuple[int, object], tuple[int, int]]]:
        """Plan the bytes that rows are binned to: (feature, threshold count, or -1 for codes).

        A feature with more thresholds than a byte can number gets several columns.
        """
        thresholds: dict[int, set[float]] = defaultdict(set)
        coded = set()
        for split in (split for tree in self.trees for split in tree.splits):
            if split.codes is not None:
                coded.add(split.feature)
            else:
                thresholds[split.feature].add(
                    np.inf if split.threshold is None else split.threshold
                )
        columns, edges = [], []
        place: dict[tuple[int, object], tuple[int, int]] = {}
        for feature in sorted(coded):
            place[feature, "codes"] = (len(columns), 0)
            columns.append((feature, -1))
            edges.append(np.zeros(256))
        for feature, used in sorted(thresholds.items()):
            ordered = sorted(used)
            for start in range(0, len(ordered), THRESHOLDS_A_COLUMN):
                own = ordered[start : start + THRESHOLDS_A_COLUMN]
                for rank, threshold in enumerate(own):
                    place[feature, None if threshold == np.inf else threshold] = (
                        len(columns),
                        rank,
                    )
                columns.append((feature, len(own)))
                edges.append(np.pad(own, (0, 256 - len(own)), constant_values=np.inf))
        return columns, edges, place


def _pairs(trees: list[Tree]) -> list[list[Tree]]:
    pairs: list[list[Tree]] = []
    for tree in trees:
        if pairs and len(pairs[-1]) == 1 and len(pairs[-1][0].leaves) * len(tree.leaves) <= 256:
            pairs[-1].append(tree)
        else:
            pairs.append([tree])
    return pairs
