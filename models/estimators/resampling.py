"""imbalanced-learn's resamplers, applied to coded rows."""

import pkgutil
from typing import Any

import numpy as np

from risklist.errors import SettingsError
from risklist.models.data.dataset import Dataset
from risklist.models.data.design_matrix import DesignMatrix

RESAMPLERS = {
    "random_over": "imblearn.over_sampling:RandomOverSampler",
    "random_under": "imblearn.under_sampling:RandomUnderSampler",
    "smote": "imblearn.over_sampling:SMOTE",
    "adasyn": "imblearn.over_sampling:ADASYN",
    "smote_tomek": "imblearn.combine:SMOTETomek",
    "smote_enn": "imblearn.combine:SMOTEENN",
    "cluster_centroids": "imblearn.under_sampling:ClusterCentroids",
}


def build_resampler(name: str, seed: int) -> Any:
    try:
        return pkgutil.resolve_name(RESAMPLERS[name])(random_state=seed)
    except ImportError as error:
        raise SettingsError(
            f"The resampler {name} needs imbalanced-learn ({error}). "
            "Install risklist with its `resample` extra."
        ) from None


def resample(rows: Dataset, name: str, seed: int) -> Dataset:
    """Balance the labels. Neighbours are found in the design matrix, whose columns are scaled."""
    design = DesignMatrix.learn(rows.features, rows.matrix)
    dense = design.transform(rows.matrix).toarray()
    dense, labels = build_resampler(name, seed).fit_resample(dense, rows.cases * 1)
    # Copies of a row count as one entity, so that early stopping is not fooled by them.
    copies = np.unique(
        dense @ np.random.default_rng(seed).normal(size=dense.shape[1]), return_inverse=True
    )[1]
    return Dataset(rows.features, design.restore(dense), labels == 1, np.ones(len(labels)), copies)
