"""The traits that an effect may vary with, and a quick search for the likeliest of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from risklist.models.data.arrays import Flags, Floats, Integers

STEPS = 16
# A trait is looked at only if it leaves at least this share of the information on each side.
SMALLEST_SIDE = 0.01


@dataclass(frozen=True)
class Trait:
    """A function of one coded column, from 0 to 1."""

    column: int
    kind: Literal["line", "above", "is", "missing"]
    at: float = 0  # The threshold or the category; for a line, what a missing value counts as.
    low: float = 0  # A line runs from here to `high`, and is flat beyond.
    high: float = 1
    is_reversed: bool = False

    def of(self, matrix: Floats) -> Floats:
        cells = matrix[:, self.column]
        found: Floats | Flags
        if self.kind == "line":
            cells = np.where(np.isnan(cells), self.at, cells).clip(self.low, self.high)
            found = (cells - self.low) / (self.high - self.low)
        elif self.kind == "missing":
            found = np.isnan(cells)
        else:
            found = cells > self.at if self.kind == "above" else cells == self.at
        return np.asarray(1.0 - found if self.is_reversed else found, float)

    def reversed(self) -> Self:
        return replace(self, is_reversed=not self.is_reversed)


Term = tuple[Trait, ...]  # Their product.


def values_of(term: Term, matrix: Floats) -> Floats:
    return np.asarray(math.prod((trait.of(matrix) for trait in term), start=np.ones(len(matrix))))


def line_through(column: int, cells: Floats) -> Trait | None:
    """None if nearly all values are the same. Outliers do not set its ends."""
    low, middle, high = np.quantile(cells[~np.isnan(cells)], [0.005, 0.5, 0.995]).tolist()
    return Trait(column, "line", middle, low, high) if 0 < high - low < math.inf else None


@dataclass(frozen=True)
class Lead:
    trait: Trait
    strength: float  # A squared z-score.
    toll: float  # What the best of so many tries would reach by chance, beyond a single try.


@dataclass(frozen=True)
class Binned:
    """A column in bins, so that all of its traits are scored from two sums a bin."""

    bins: Integers  # Each row's. The last is for missing values.
    traits: list[Trait]
    values: Floats  # A row a trait, with its value in each bin.

    @classmethod
    def of(cls, column: int, cells: Floats, *, is_category: bool) -> Self:
        is_known = ~np.isnan(cells)
        known, traits = cells[is_known], list[Trait]()
        if is_category:
            codes, counts = np.unique(known, return_counts=True)
            common = np.sort(codes[counts >= SMALLEST_SIDE * len(cells) / 2])
            places = np.where(np.isin(known, common), common.searchsorted(known), len(common))
            typical = np.r_[common, -1]
            traits += [Trait(column, "is", code) for code in common.tolist()]
        else:
            shares = np.r_[0.02, np.arange(1, STEPS) / STEPS, 0.98]
            cuts = np.unique(np.quantile(known, shares, method="lower")) if known.size else known
            cuts = cuts[cuts < known.max(initial=-np.inf)]
            places = cuts.searchsorted(known)
            sizes = np.maximum(np.bincount(places, minlength=len(cuts) + 1), 1)
            typical = np.bincount(places, known, len(sizes)) / sizes
            # A mean may pass its bin's edge by a rounding error.
            typical = np.minimum(typical, np.r_[cuts, np.inf])
            traits += [Trait(column, "above", cut) for cut in cuts.tolist()]
            if len(cuts) > 1 and (line := line_through(column, known)):
                traits.append(line)
        traits += [] if is_known.all() else [Trait(column, "missing")]
        bins = np.full(len(cells), len(typical), np.int16)
        bins[is_known] = places
        middles = np.r_[typical, np.nan][:, None]
        values = [replace(trait, column=0).of(middles) for trait in traits]
        return cls(bins, traits, np.reshape(values, (len(traits), len(middles))))

    def take(self, rows: Flags) -> Self:
        return replace(self, bins=self.bins[rows])

    def lead(self, scores: Floats, information: Floats) -> Lead | None:
        """The trait that the rows' scores follow most, if they have these variances."""
        size = self.values.shape[1]
        sums, weights = (np.bincount(self.bins, part, size) for part in (scores, information))
        if not self.traits or not (total := weights.sum()) > 0:
            return None
        centred = self.values - (self.values @ weights / total)[:, None]
        spreads = centred**2 @ weights
        is_wide = spreads > SMALLEST_SIDE * (1 - SMALLEST_SIDE) * total
        strengths = np.where(is_wide, (centred @ sums) ** 2 / np.where(is_wide, spreads, 1), 0)
        steps = sum(trait.kind in ("above", "is") for trait in self.traits)
        tolls = [0 if t.kind in ("line", "missing") else 1.5 * math.log(steps) for t in self.traits]
        best = int(np.argmax(strengths - tolls))
        return (
            Lead(self.traits[best], float(strengths[best]), tolls[best]) if is_wide[best] else None
        )


def binned(matrix: Floats, is_category: Sequence[bool]) -> list[Binned]:
    return [Binned.of(j, matrix[:, j], is_category=kind) for j, kind in enumerate(is_category)]


def leads(columns: Sequence[Binned], scores: Floats, information: Floats) -> Iterator[Lead]:
    return filter(None, (column.lead(scores, information) for column in columns))
