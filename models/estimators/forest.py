"""Fitted boosted trees as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from risklist.models.data.arrays import Floats
from risklist.models.data.encoding import Encoding
from risklist.models.estimators.kernel_input import Program, Split, Tree, lay_out


@dataclass(frozen=True)
class Forest:
    intercept: float
    trees: list[Tree]
    encodings: list[Encoding] = field(default_factory=list)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        trees = [Tree([Split(*s) for s in splits], leaves) for splits, leaves in data["trees"]]
        return cls(data["intercept"], trees, [Encoding(*e) for e in data["encodings"]])

    def to_data(self) -> dict[str, Any]:
        return {"intercept": self.intercept, "trees": self.trees, "encodings": self.encodings}

    @classmethod
    def mean(cls, members: Sequence[Self]) -> Self:
        trees: list[Tree] = []
        encodings: list[Encoding] = []
        shares = [member.rescaled(slope=1 / len(members), offset=0) for member in members]
        for share in shares:
            places = {e.feature: len(encodings) + k for k, e in enumerate(share.encodings)}
            trees += _reading(share.trees, places)
            encodings += share.encodings
        return cls(sum(share.intercept for share in shares), trees, encodings)

    def through(self, encodings: list[Encoding]) -> Self:
        """Trees that were fitted on encoded categories, as trees that take their codes."""
        places = {encoding.feature: k for k, encoding in enumerate(encodings)}
        return type(self)(self.intercept, _reading(self.trees, places), encodings)

    def rescaled(self, *, slope: float, offset: float) -> Self:
        trees = [Tree(tree.splits, [leaf * slope for leaf in tree.leaves]) for tree in self.trees]
        return replace(self, intercept=self.intercept * slope + offset, trees=trees)

    def logits(self, matrix: Floats) -> Floats:
        from risklist.models.estimators.kernel import add_trees

        total = np.full(len(matrix), self.intercept, dtype=float)
        add_trees(np.ascontiguousarray(matrix.T, dtype=float), total, *self._program)
        return total

    @cached_property
    def _program(self) -> Program:
        return lay_out(self.trees, self.encodings)


def _reading(trees: list[Tree], places: dict[int, int]) -> list[Tree]:
    """One fit's trees, with each feature's splits sent to the encoding at its place."""
    if not places:
        return trees
    return [
        Tree([split._replace(encoding=places.get(split.feature)) for split in splits], leaves)
        for splits, leaves in trees
    ]
