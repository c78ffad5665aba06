"""A summary of each feature in the population-weighted training data, and drift from it."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from risklist.models.data.arrays import Floats, Integers
from risklist.models.data.features import FEWEST_ROWS_A_CATEGORY, Feature
from risklist.models.data.ranges import Range, range_of

QUANTILES = np.linspace(0.05, 0.95, 19)
# Gaps are reported less this many standard errors, so that chance alone raises no alarm.
NOISE = 4
# A value is far out when it lies this many widths beyond the whole range.
FAR_FROM_RANGE = 5
COINCIDENCE = 1e-4
MOST_STRETCHES = 24


@dataclass(frozen=True)
class Profile:
    rows: float  # The effective number of rows with a value.
    missing: float
    edges: list[float]
    # Among the rows with a value: the share in each category, or at or below each edge.
    shares: list[float]
    range: Range
    # The share in categories that were only just common enough to be kept. As large a share of
    # new rows falls in those that only just were not (Good and Turing's estimate).
    barely_kept: float
    # By each check's measure, how far any one stretch of history's days lay from all of them.
    swing: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, feature: Feature, column: Floats, weights: Floats, edges: list[float] | None = None
    ) -> Self:
        known = ~np.isnan(column)
        missing = float(weights[~known].sum() / weights.sum())
        if not known.any():
            return cls(0, missing, [], [], None, 0.0)
        values, weights = column[known], weights[known] / weights[known].sum()
        barely_kept = 0.0
        if feature.is_category:
            edges, shares = [], np.bincount(values.astype(int), weights, feature.other + 1)
            counts = np.bincount(values.astype(int), None, feature.other + 1)
            barely_kept = float(shares[:-1] @ (counts[:-1] == FEWEST_ROWS_A_CATEGORY))
        else:
            if edges is None:
                cuts = np.quantile(values, QUANTILES, weights=weights, method="inverted_cdf")
                # Both sides of each cut, so that a pile-up on either side of one shows.
                edges = np.unique(np.r_[cuts, np.nextafter(cuts, -np.inf)]).tolist()
            shares = np.bincount(np.searchsorted(edges, values), weights, len(edges) + 1).cumsum()
        ends = None if feature.is_category else range_of(values)
        return cls(
            float(1 / (weights @ weights)), missing, edges, shares.tolist(), ends, barely_kept
        )


def stretches_of(days: np.ndarray) -> list[Integers]:
    """The rows of each day or, if the days are many, of each run of days."""
    distinct, day = np.unique(days, return_inverse=True)
    count = min(len(distinct), MOST_STRETCHES)
    return [np.flatnonzero(day * count // len(distinct) == place) for place in range(count)]


def profile_over_time(
    feature: Feature, column: Floats, weights: Floats, stretches: list[Integers]
) -> Profile:
    whole = Profile.of(feature, column, weights)
    swing: dict[str, float] = {}
    for rows in stretches:
        for kind, gap in drift(feature, whole, column[rows], weights[rows]).items():
            swing[kind] = max(gap, swing.get(kind, 0))
    return replace(whole, swing=swing)


def drift(
    feature: Feature, trained: Profile, column: Floats, weights: Floats | None = None
) -> dict[str, float]:
    """How far a sample of the population lies from training, by each check's measure."""
    weights = np.ones(len(column)) if weights is None else weights
    now = Profile.of(feature, column, weights, trained.edges)
    rows = float(weights.sum() ** 2 / (weights @ weights))
    trained_rows = trained.rows / max(1 - trained.missing, 1e-9) or rows
    gaps = {"missing_share": _beyond_noise(now.missing - trained.missing, trained_rows, rows)}
    # A date moves on by its nature.
    if not now.rows or not trained.rows or feature.kind == "date":
        return gaps
    change = np.subtract(now.shares, trained.shares)
    if feature.is_category:
        unseen = max(change[-1] - trained.barely_kept, 0)
        gaps["unseen_categories"] = _beyond_noise(unseen, trained.rows, now.rows)
        # Chance adds a little to the distance for every category.
        spread = np.sqrt(np.multiply(trained.shares, 1 / trained.rows + 1 / now.rows))
        distance = max(np.abs(change[:-1]).sum() / 2 - 0.4 * spread.sum(), 0)
    else:
        distance = np.abs(change).max()
    return gaps | {"distribution": _beyond_noise(distance, trained.rows, now.rows)}


def has_gone_flat(feature: Feature, trained: Profile, column: Floats) -> bool:
    """Whether it is blank or has one value throughout, and training makes that no coincidence."""
    values = column[~np.isnan(column)]
    if not len(values):
        return trained.missing ** len(column) < COINCIDENCE
    # Everyone in one extract may well share a date, or an age that is counted from one.
    if np.ptp(values) or not trained.rows or feature.kind == "date" or feature.recipe:
        return False
    if feature.is_category:
        share = trained.shares[int(values[0])]
    else:
        share = np.diff(trained.shares, prepend=0)[np.searchsorted(trained.edges, values[0])]
    return bool(share ** len(values) < COINCIDENCE)


def share_outside(trained: Profile, column: Floats) -> float:
    """Of the values that are there, the share beyond any that training saw."""
    values = column[~np.isnan(column)]
    if not trained.range or not len(values):
        return 0.0
    return float(np.mean((values < trained.range[0]) | (values > trained.range[1])))


def far_out(trained: Profile, column: Floats) -> int:
    """How many values lie far beyond those of training, as a placeholder or a wrong unit does."""
    low, high = trained.range or (0, 0)
    margin = FAR_FROM_RANGE * (high - low)
    return int(((column < low - margin) | (column > high + margin)).sum()) if margin else 0


def _beyond_noise(gap: float, rows: float, other_rows: float) -> float:
    return max(float(abs(gap)) - NOISE * 0.5 * math.sqrt(1 / rows + 1 / other_rows), 0.0)


def fold_change(now: float, before: float, *, log_error: float = 0.0) -> float:
    """How many times larger the greater is than the lesser, less what chance explains."""
    tiny = 1e-12
    return math.exp(max(abs(math.log(max(now, tiny) / max(before, tiny))) - NOISE * log_error, 0))
