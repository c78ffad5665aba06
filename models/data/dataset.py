"""Labelled rows in coded form, and their division into folds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.data.features import Feature


@dataclass(frozen=True)
class Dataset:
    features: tuple[Feature, ...]
    matrix: Floats
    cases: Flags
    weights: Floats  # How many people of the population each row stands for.
    entities: Integers  # Equal for the rows of one entity.

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def sample_rate(self) -> float:
        return float(self.cases.mean())

    @property
    def population_rate(self) -> float:
        return float(np.average(self.cases, weights=self.weights))

    def take(self, rows: Flags | Integers) -> Self:
        places = np.arange(len(self))[rows]
        # Column by column, which is how every model reads it.
        matrix = self.matrix.T.take(places, axis=1).T
        parts = (matrix, self.cases[places], self.weights[places], self.entities[places])
        return type(self)(self.features, *parts)

    def only(self, names: list[str]) -> Self:
        known = [feature.name for feature in self.features]
        if names == known:
            return self
        places = [known.index(name) for name in names]
        features = tuple(self.features[place] for place in places)
        return replace(self, features=features, matrix=self.matrix.T[places].T)

    def at_most(self, size: int, seed: int) -> Self:
        """A random subset, with the labels in the same proportion."""
        if len(self) <= size:
            return self
        shuffled = np.random.default_rng(seed).permutation(len(self))
        by_label = shuffled[np.argsort(self.cases[shuffled], kind="stable")]
        return self.take(np.sort(by_label[np.linspace(0, len(self) - 1, size).astype(int)]))

    def folds(self, count: int, seed: int) -> Integers:
        """Each row's fold. Entities stay whole, and those with cases are dealt out evenly.

        StratifiedGroupKFold does this with a Python loop over entities, which takes minutes.
        """
        entity = np.unique(self.entities, return_inverse=True)[1]
        cases = np.bincount(entity, self.cases)
        order = np.lexsort((np.random.default_rng(seed).permutation(len(cases)), -cases))
        fold = np.empty(len(cases), dtype=int)
        fold[order] = np.arange(len(cases)) % count
        return np.asarray(fold[entity])
