"""A fitted, corrected model, and the JSON in which it is stored."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any, Protocol, Self

import numpy as np

from risklist.errors import RisklistError
from risklist.models.data.arrays import Floats
from risklist.models.data.features import Feature
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.forest import Forest

# When it rises, models/older_formats.py must bring the earlier ones forward.
FORMAT = 2


class Scorer(Protocol):
    def logits(self, matrix: Floats) -> Floats: ...

    def rescaled(self, *, slope: float, offset: float) -> Self: ...


def expit(logits: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-logits)))


@dataclass(frozen=True)
class Blend:
    """The sum of two logits, each scaled by its share already."""

    linear: Linear
    forest: Forest

    def logits(self, matrix: Floats) -> Floats:
        return self.linear.logits(matrix) + self.forest.logits(matrix)

    def rescaled(self, *, slope: float, offset: float) -> Self:
        linear = self.linear.rescaled(slope=slope, offset=offset)
        return type(self)(linear, self.forest.rescaled(slope=slope, offset=0))


@dataclass(frozen=True)
class RiskModel:
    features: tuple[Feature, ...]
    scorer: Scorer

    def risks(self, matrix: Floats) -> Floats:
        return expit(self.scorer.logits(matrix))

    def to_json(self) -> str:
        if isinstance(self.scorer, Linear):
            scorer: dict[str, Any] = {"linear": asdict(self.scorer)}
        elif isinstance(self.scorer, Forest):
            scorer = {"forest": self.scorer.to_data()}
        elif isinstance(self.scorer, Blend):
            scorer = {"linear": asdict(self.scorer.linear), "forest": self.scorer.forest.to_data()}
        else:
            scorer = {"custom": self.scorer.to_data()}  # type: ignore[attr-defined]
        features = [asdict(feature) for feature in self.features]
        stored = {"format": FORMAT, "features": features} | scorer
        return json.dumps(stored, allow_nan=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str, trusted_paths: Collection[str] = ()) -> Self:
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise RisklistError("This model is from a newer release of risklist. Upgrade risklist.")
        features = tuple(map(Feature.from_data, stored["features"]))
        if "linear" in stored and "forest" in stored:
            parts = Linear(**stored["linear"]), Forest.from_data(stored["forest"])
            return cls(features, Blend(*parts))
        if "linear" in stored:
            return cls(features, Linear(**stored["linear"]))
        if "forest" in stored:
            return cls(features, Forest.from_data(stored["forest"]))
        from risklist.models.estimators.custom import Custom

        return cls(features, Custom.from_data(stored["custom"], trusted_paths))
