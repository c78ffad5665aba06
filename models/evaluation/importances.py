"""What a model leans on, and which features look too good to be true."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.evaluation.metrics import row_losses

PERMUTED_CELLS = 600_000
LEAK_AUC = 0.95
LEAK_ROWS = 50_000
LEAK_BINS = 32


def coefficients(model: RiskModel, linear: Linear, rows: Dataset) -> Iterator[dict[str, Any]]:
    """Logits for one standard deviation of a number, for a category, and for being missing."""
    for feature, term, column in zip(model.features, linear.terms, rows.matrix.T, strict=True):
        known = column[~np.isnan(column)]
        levels: dict[str | None, float] = {}
        if feature.is_category:
            levels |= dict(zip(feature.categories, term, strict=False))
            if (known == feature.other).any():
                levels["(other)"] = term[-2]
        elif known.size:
            levels[None] = term[0] * (1 if feature.kind == "boolean" else known.std())
        if 0 < known.size < column.size:
            typical = 0 if feature.is_category else term[0] * np.median(known)
            levels["(missing)"] = term[-1] - typical
        for level, value in levels.items():
            yield {"feature": feature.name, "level": level, "kind": "coefficient", "value": value}


def permutation_importances(
    model: RiskModel, unseen: Dataset, seed: int
) -> Iterator[dict[str, Any]]:
    """The rise in weighted log-loss when one feature is drawn at random from the population."""
    rows = unseen.at_most(max(5_000, PERMUTED_CELLS // len(model.features)), seed)
    rng = np.random.default_rng(seed)
    donors = rng.choice(len(rows), len(rows), p=rows.weights / rows.weights.sum())
    matrix = np.array(rows.matrix, order="F")

    def loss() -> float:
        return float(np.average(row_losses(rows.cases, model.risks(matrix)), weights=rows.weights))

    before = loss()
    for j, feature in enumerate(model.features):
        matrix[:, j] = rows.matrix[donors, j]
        yield {"feature": feature.name, "kind": "permutation", "value": loss() - before}
        matrix[:, j] = rows.matrix[:, j]


def feature_weights(model: RiskModel, rows: Floats) -> dict[str, float]:
    """How far shuffling each feature moves the logits of typical rows, as shares of the total."""
    donors = np.random.default_rng(0).permutation(len(rows))
    matrix, before, moves = np.array(rows, order="F"), model.scorer.logits(rows), {}
    for j, feature in enumerate(model.features):
        matrix[:, j] = rows[donors, j]
        moves[feature.name] = np.std(model.scorer.logits(matrix) - before)
        matrix[:, j] = rows[:, j]
    total = sum(moves.values()) or 1
    return {name: float(move / total) for name, move in moves.items()}


def likely_leaks(rows: Dataset, seed: int) -> Iterator[tuple[str, float]]:
    """Each feature, or its being missing, that alone almost separates the labels, with its AUC."""
    rows = rows.at_most(LEAK_ROWS, seed)
    half = rows.folds(2, seed) == 0
    for feature, column in zip(rows.features, rows.matrix.T, strict=True):
        missing = np.isnan(column)
        gap = abs(missing[rows.cases].mean() - missing[~rows.cases].mean())
        if 0.5 + gap / 2 >= LEAK_AUC:
            yield f"Whether {feature.name} is missing", 0.5 + gap / 2
        elif (auc := _auc_alone(column, feature.is_category, rows, half)) >= LEAK_AUC:
            yield feature.name, auc


def _auc_alone(column: Floats, is_category: bool, rows: Dataset, half: np.ndarray) -> float:
    """Score each half of the rows by the other half's rate in the same bin."""
    missing = np.isnan(column)
    if not is_category and not missing.all():
        edges = np.unique(np.nanquantile(column, np.linspace(0, 1, LEAK_BINS + 1)))
        column = np.add(edges.searchsorted(column, "left"), edges.searchsorted(column, "right"))
    bins = np.where(missing, 0, column + 1).astype(int)
    places = (bins * 2 + half) * 2 + rows.cases
    counts = np.bincount(places, minlength=4 * bins.max() + 4).reshape(-1, 2, 2)
    rates = (counts[..., 1] + rows.sample_rate) / (counts.sum(axis=2) + 1)
    scores = np.repeat(rates[:, ::-1].ravel(), 2)
    return float(roc_auc_score(np.arange(counts.size) % 2, scores, sample_weight=counts.ravel()))
