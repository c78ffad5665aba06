"""A user's own scikit-learn classifier, which sees the design matrix and is stored with skops."""

import base64
import pkgutil
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from typing import Any, Self

import numpy as np
import skops.io
from sklearn.base import clone

from risklist.errors import RisklistError, SettingsError
from risklist.models.classifier import fit_weighted
from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.data.design_matrix import DesignMatrix
from risklist.models.evaluation.metrics import safe_logit

ALWAYS_TRUSTED = ("sklearn", "numpy", "scipy", "collections")
DENSE_CELLS = 4_000_000


def package_of(path: str) -> str:
    return path.replace(":", ".").partition(".")[0]


def build_estimator(path: str, params: dict[str, Any], seed: int) -> Any:
    """`path` names a class, a function that returns a classifier, or a classifier."""
    try:
        found = pkgutil.resolve_name(path)
    except Exception as error:  # Importing runs the user's module, which may raise anything.
        raise SettingsError(f"The estimator {path} cannot be imported: {error}.") from None
    estimator = found(**params) if callable(found) else clone(found).set_params(**params)
    for method in ("predict_proba", "fit", "get_params"):
        if not hasattr(estimator, method):
            raise SettingsError(f"{path} has no {method}; expected a scikit-learn classifier.")
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unseeded, seed))


@dataclass(frozen=True)
class Custom:
    path: str
    estimator: Any
    design: DesignMatrix
    slope: float = 1.0
    offset: float = 0.0

    @classmethod
    def fit(
        cls, path: str, rows: Dataset, params: dict[str, Any], weights: Floats | None, seed: int
    ) -> Self:
        design = DesignMatrix.learn(rows.features, rows.matrix)
        estimator = build_estimator(path, params, seed)
        fit_weighted(estimator, design.transform(rows.matrix).toarray(), rows.cases * 1, weights)
        return cls(path, estimator, design)

    def logits(self, matrix: Floats) -> Floats:
        step = max(1, DENSE_CELLS // self.design.starts[-1])
        risks = [
            self.estimator.predict_proba(self.design.transform(part).toarray())[:, 1]
            for part in (matrix[start : start + step] for start in range(0, len(matrix), step))
        ]
        return safe_logit(np.concatenate([np.empty(0), *risks])) * self.slope + self.offset

    def rescaled(self, *, slope: float, offset: float) -> Self:
        return replace(self, slope=self.slope * slope, offset=self.offset * slope + offset)

    def to_data(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "skops": base64.b64encode(skops.io.dumps(self.estimator)).decode(),
            "scikit_learn": version("scikit-learn"),
            "design": asdict(self.design),
            "slope": self.slope,
            "offset": self.offset,
        }

    @classmethod
    def from_data(cls, data: dict[str, Any], trusted_paths: Collection[str]) -> Self:
        """Loads types only from the scientific stack and from packages that the study names."""
        packages = {*ALWAYS_TRUSTED, *map(package_of, trusted_paths)}
        stored = base64.b64decode(data["skops"])
        try:
            types = skops.io.get_untrusted_types(data=stored)
            if foreign := [name for name in types if package_of(name) not in packages]:
                raise TypeError(f"it needs {foreign[0]}, from a package that no candidate names")
            estimator = skops.io.loads(stored, trusted=types)
            design = DesignMatrix(**data["design"])
            model = cls(data["path"], estimator, design, data["slope"], data["offset"])
            model.logits(np.zeros((1, len(design.widths))))
        except Exception as error:
            raise RisklistError(
                f"The stored {data['path']} can no longer be loaded: {error}. It was saved with "
                f"scikit-learn {data['scikit_learn']}. Restore its package, or run "
                "`risklist train`."
            ) from error
        return model
