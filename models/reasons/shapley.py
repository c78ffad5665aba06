"""Each feature's part in a person's logit, measured against the population."""

import json
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from risklist.errors import RisklistError
from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.risk_model import Blend, RiskModel, Scorer

BACKGROUND_ROWS = 2_000
PROBED_ROWS = 50


class NoReasonsError(RisklistError):
    """The model's Shapley values cannot be had exactly."""


@dataclass(frozen=True)
class Background:
    """Coded rows of equal weight that stand for the population."""

    matrix: Floats

    @classmethod
    def draw(cls, rows: Dataset, risks: Floats) -> Self:
        """Take rows at even steps of weight along the risks, which undoes the sampling of cases."""
        order = np.lexsort((risks, rows.cases))
        shares = rows.weights[order].cumsum() / rows.weights.sum()
        return cls(rows.matrix[order[shares.searchsorted(even_steps(BACKGROUND_ROWS))]])

    def to_json(self) -> str:
        cells = np.where(np.isnan(self.matrix), None, np.nan_to_num(self.matrix))  # type: ignore[call-overload]
        return json.dumps(cells.T.tolist(), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(np.array(json.loads(text), dtype=float).T)


def even_steps(count: int) -> Floats:
    return (np.arange(count) + 0.5) / max(count, 1)


def contributions(model: RiskModel, background: Background, matrix: Floats) -> Floats:
    """One column a feature. A row sums to its logit, less the background's mean logit."""
    scorer, behind = model.scorer, background.matrix
    if isinstance(scorer, Blend):
        parts = (replace(model, scorer=part) for part in (scorer.linear, scorer.forest))
        return np.asarray(np.add(*(contributions(part, background, matrix) for part in parts)))
    if isinstance(scorer, Linear):
        return np.asarray(scorer.parts(matrix) - scorer.parts(behind).mean(axis=0))
    if not isinstance(scorer, Forest):
        return _if_additive(scorer, matrix, behind)
    from risklist.models.reasons.tree_shapley import BITS, forest_contributions

    try:
        return forest_contributions(scorer, matrix, behind)
    except OverflowError:
        raise NoReasonsError(
            f"The model gives no reasons: a leaf of its trees depends on more than {BITS} "
            "features. Lower max_leaf_nodes, and run `risklist train`."
        ) from None


def _if_additive(scorer: Scorer, matrix: Floats, behind: Floats) -> Floats:
    """A user's estimator, if its logit is a sum with one term a feature, whatever its class."""
    anchor = behind[len(behind) // 2]
    level = scorer.logits(anchor[None])

    def parts(rows: Floats) -> Floats:
        found = np.empty(rows.shape)
        for j, column in enumerate(rows.T):
            values, places = np.unique(column, return_inverse=True)
            varied = np.tile(anchor, (len(values), 1))
            varied[:, j] = values
            found[:, j] = (scorer.logits(varied) - level)[places]
        if not np.allclose(found.sum(axis=1) + level, scorer.logits(rows), rtol=0, atol=1e-6):
            raise NoReasonsError(
                "The model gives no reasons: it is your own estimator, and its features interact, "
                "so its Shapley values cannot be worked out exactly. Use logistic or "
                "boosted_trees, or set reasons = 0 in the campaign."
            )
        return found

    # A few rows first, since most estimators fail at once.
    parts(behind[:: max(len(behind) // PROBED_ROWS, 1)])
    return np.asarray(parts(matrix) - parts(behind).mean(axis=0))
