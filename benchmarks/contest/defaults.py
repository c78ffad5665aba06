"""risklist's default candidates, fitted and selected as `risklist train` does, without a flow."""

import numpy as np
import pandas as pd

from risklist.models.correction import prevalence_weights
from risklist.models.data.dataset import Dataset
from risklist.models.data.features import FEWEST_ROWS_A_CATEGORY, MAX_CATEGORIES, Feature
from risklist.models.estimators.cross_fitting import cross_fit
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.kernel_input import Split, Tree
from risklist.models.evaluation.metrics import row_losses
from risklist.settings.model import Model


def risklist(trial):
    """Fit now, and return a function that gives the test rows' risks."""
    features = tuple(_feature(trial.sample[name]) for name in trial.sample if name != "y")
    cases = trial.sample["y"].to_numpy()
    weights = prevalence_weights(cases, population_rate=trial.population_rate)
    rows = Dataset(features, coded(trial.sample, features), cases, weights, np.arange(len(cases)))
    fits = {}
    for candidate in Model().candidates:
        fits[candidate.name] = cross_fit(candidate, rows, correction="shift", seed=0, parts=fits)
    best = min(fits.values(), key=lambda fit: weights @ row_losses(cases, fit.risks))
    return lambda: best.model.risks(coded(trial.test, features))


def warm_up():
    """Load the compiled kernel, so that the first table is not charged for it."""
    stump = Tree([Split(0, 0, 1, False, 0.0, None)], [0.0, 1.0])
    Forest(0.0, [stump]).logits(np.zeros((1, 1)))


def _feature(column):
    if column.dtype != "str":
        return Feature(column.name, "number")
    counts = column.value_counts()
    common = counts.index[counts >= FEWEST_ROWS_A_CATEGORY][:MAX_CATEGORIES]
    return Feature(column.name, "category", tuple(common))


def coded(frame, features):
    columns = []
    for feature in features:
        column = frame[feature.name]
        if feature.is_category:
            codes = pd.Index(feature.categories, dtype="str").get_indexer(column)
            column = np.where(column.isna(), np.nan, np.where(codes < 0, feature.other, codes))
        columns.append(np.asarray(column, dtype=float))
    return np.column_stack(columns)
