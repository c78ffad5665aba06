"""If one of these fails after an upgrade, models/estimators/sklearn_internals.py must follow."""

import re
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from risklist.models.estimators import sklearn_internals

NODE_FIELDS = (
    "is_leaf value left right missing_go_to_left is_categorical bitset_idx feature_idx "
    "num_threshold"
)


@pytest.fixture(scope="module")
def model():
    codes = np.arange(200) % 4
    booster = HistGradientBoostingClassifier(max_iter=1, categorical_features=[1])
    return booster.fit(np.c_[np.arange(200), codes], codes == 2)


@pytest.mark.parametrize(
    "name", ["_predictors", "_baseline_prediction", "_preprocessor.named_transformers_"]
)
def test_a_fitted_booster_has_the_private_names_that_the_export_reads(model, name):
    assert attrgetter(name)(model) is not None


def test_a_tree_has_the_fields_that_the_export_reads(model):
    ((tree,),) = model._predictors
    assert set(NODE_FIELDS.split()) <= set(tree.nodes.dtype.names)
    assert tree.raw_left_cat_bitsets.dtype == np.uint32
    assert tree.nodes[0]["feature_idx"] == 0, "Categorical features no longer come first."


def test_params_are_checked_without_data():
    sklearn_internals.check_params(LogisticRegression(C=1))
    with pytest.raises(ValueError, match="'C' parameter"):
        sklearn_internals.check_params(LogisticRegression(C=-1))


def test_no_other_module_uses_them():
    private = re.compile(r"\._(predictors|baseline_prediction|preprocessor|validate_params)\b")
    here = Path(sklearn_internals.__file__)
    assert [f for f in here.parents[1].rglob("*.py") if private.search(f.read_text())] == [here]
