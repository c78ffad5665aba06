"""Labelled rows in coded form, and their division into folds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.data.features import Feature

# With fewer, log-loss holds but the very top of the ranking suffers: there, controls are scarce.
ENOUGH_CONTROLS = 100_000
ENOUGH_CONTROLS_A_CASE = 5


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
        parts = (self.matrix[rows], self.cases[rows], self.weights[rows], self.entities[rows])
        return type(self)(self.features, *parts)

    def only(self, names: list[str]) -> Self:
        known = [feature.name for feature in self.features]
        if names == known:
            return self
        places = [known.index(name) for name in names]
        features = tuple(self.features[place] for place in places)
        return type(self)(features, self.matrix[:, places], self.cases, self.weights, self.entities)

    def at_most(self, size: int, seed: int) -> Self:
        """A random subset, with the labels in the same proportion."""
        if len(self) <= size:
            return self
        shuffled = np.random.default_rng(seed).permutation(len(self))
        by_label = shuffled[np.argsort(self.cases[shuffled], kind="stable")]
        return self.take(np.sort(by_label[np.linspace(0, len(self) - 1, size).astype(int)]))

    def thinned(self, seed: int) -> tuple[Flags, float]:
        """Every case and as many controls as one fit needs, and the share of the controls that is.

        Fits that each draw their own use nearly all of them between them, at far less cost.
        """
        cases = int(self.cases.sum())
        share = min(max(ENOUGH_CONTROLS, ENOUGH_CONTROLS_A_CASE * cases) / (len(self) - cases), 1)
        return self.cases | (np.random.default_rng(seed).random(len(self)) < share), share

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
