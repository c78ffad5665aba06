"""Array types, and the one check that scored rows pass before any statistic."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]


def as_cases(y_true: ArrayLike, pos_label: object = None) -> Flags:
    labels = np.asarray(y_true)
    if labels.ndim != 1 or not labels.size:
        raise ValueError("y_true must be a one-dimensional array with at least one row.")
    if labels.dtype == bool and pos_label is None:
        return labels
    import pandas as pd

    if unknown := int(pd.isna(labels).sum()):
        raise ValueError(f"{unknown} labels are missing. An unknown label is not a control.")
    values = set(pd.unique(labels).tolist())
    if len(values) > 2:
        raise ValueError(f"y_true has {len(values)} values; expected two.")
    if pos_label is None and not values <= {0, 1}:
        raise ValueError(f"The labels are {sorted(values)}; name the case's with pos_label.")
    if pos_label is not None and len(values) == 2 and pos_label not in values:
        raise ValueError(f"pos_label is {pos_label!r}, but the labels are {sorted(values)}.")
    return np.asarray(labels == (1 if pos_label is None else pos_label))


def scored_rows(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None, pos_label: object
) -> tuple[Flags, Floats, Floats]:
    """Return cases, scores and weights, without the rows of weight 0."""
    cases = as_cases(y_true, pos_label)
    scores = np.asarray(y_score, dtype=float)
    weights = np.ones(len(cases)) if sample_weight is None else np.asarray(sample_weight, float)
    if scores.shape != cases.shape or weights.shape != cases.shape:
        raise ValueError("Labels, scores and weights must be one-dimensional and equally long.")
    if missing := int(np.isnan(scores).sum()):
        raise ValueError(f"{missing} scores are missing; every row needs one.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("Weights must be finite and not negative.")
    kept = weights > 0
    if cases[kept].all() or not cases[kept].any():
        raise ValueError("The rows must hold both cases and controls.")
    return cases[kept], scores[kept], weights[kept]


def require_risks(risks: Floats) -> None:
    if not ((risks >= 0) & (risks <= 1)).all():
        raise ValueError("Risks must lie between 0 and 1.")
