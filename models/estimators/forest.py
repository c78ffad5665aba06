"""Fitted boosted trees as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from risklist.models.data.arrays import Floats
from risklist.models.estimators.kernel_input import Program, Split, Tree, lay_out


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
        from risklist.models.estimators.kernel import add_trees

        total = np.full(len(matrix), self.intercept, dtype=float)
        add_trees(np.ascontiguousarray(matrix.T, dtype=float), total, *self._program)
        return total

    @cached_property
    def _program(self) -> Program:
        return lay_out(self.trees)
