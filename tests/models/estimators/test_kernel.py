import json

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from risklist.errors import RisklistError
from risklist.models.data.features import Feature
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.kernel_input import Split, Tree
from risklist.models.estimators.risk_model import RiskModel, expit
from risklist.models.estimators.sklearn_internals import export_trees, verify

NUMBERS, CODES = (0, 2, 4), (1, 3)


def draw(rng, count, levels):
    matrix = rng.normal(size=(count, 5))
    matrix[:, 1] = rng.integers(0, 3, count)
    matrix[:, 2] = np.exp(3 * matrix[:, 2])
    matrix[:, 3] = 2 * rng.integers(0, levels, count)  # Odd codes stay unseen.
    logits = matrix[:, 0] + np.sin(7 * matrix[:, 3]) + (matrix[:, 1] == 1) * (matrix[:, 2] > 1)
    gaps = rng.random((count, 5)) < [0, 0.1, 0.2, 0.05, 0.3]
    matrix[gaps] = np.nan
    return matrix, rng.random(count) < expit(logits + gaps[:, 4] - 1)


def fit(rng, levels, leaves):
    model = HistGradientBoostingClassifier(
        max_iter=40, max_leaf_nodes=leaves, min_samples_leaf=3, categorical_features=list(CODES)
    )
    return model.fit(*draw(rng, 3000, levels))


def awkward(rng, forest, levels):
    """Rows with values on, just under and just over thresholds, and others never trained on."""
    matrix = draw(rng, 2500, levels)[0]
    splits = [split for tree in forest.trees for split in tree.splits]
    for j in NUMBERS:
        edges = np.array([s.threshold for s in splits if s.feature == j and s.threshold] or [0.0])
        near = np.r_[edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)]
        matrix[:1500, j] = rng.choice(near, 1500)
        matrix[1500:2000, j] = rng.choice([np.nan, np.inf, -np.inf, -0.0, 1e308, -1e308], 500)
    for j in CODES:
        matrix[rng.random(2500) < 0.1, j] = rng.choice([5, 7, 251, 254])
    return matrix


@pytest.mark.parametrize(("levels", "leaves"), [(2, 2), (4, 8), (30, 16), (60, 31), (125, 256)])
def test_risks_equal_scikit_learns_on_awkward_rows(levels, leaves):
    rng = np.random.default_rng(leaves)
    members = [fit(rng, levels, leaves) for _ in range(3)]
    forest = Forest.mean([export_trees(member) for member in members])
    matrix = awkward(rng, forest, levels)
    theirs = np.mean([member.decision_function(matrix) for member in members], axis=0)
    np.testing.assert_allclose(expit(forest.logits(matrix)), expit(theirs), rtol=0, atol=1e-12)


@pytest.mark.parametrize("count", [1, 2, 253, 254, 255, 256, 508, 509, 1024])
@pytest.mark.parametrize("missing_goes_right", [False, True])
def test_stumps_count_the_thresholds_below_a_value(count, missing_goes_right):
    edges = np.arange(count, dtype=float)
    stumps = [Tree([Split(0, 0, 1, missing_goes_right, edge, None)], [0, 1]) for edge in edges]
    values = np.r_[edges, edges + 0.5, -np.inf, np.inf]
    logits = Forest(0, stumps).logits(np.r_[values, np.nan][:, None])
    assert logits[:-1].tolist() == (values[:, None] > edges).sum(axis=1).tolist()
    assert logits[-1] == count * missing_goes_right


@pytest.mark.parametrize("missing_goes_right", [False, True])
def test_a_split_on_codes_sends_just_the_listed_ones_against_missing(missing_goes_right):
    rng = np.random.default_rng(0)
    values = np.r_[np.arange(255), np.nan]
    for size in (0, 1, 8, 9, 100, 255):
        codes = rng.choice(255, size, replace=False).tolist()
        forest = Forest(0, [Tree([Split(0, 0, 1, missing_goes_right, None, codes)], [0, 1])])
        expected = np.isin(values, codes) != missing_goes_right
        assert forest.logits(values[:, None]).tolist() == expected.tolist()


def test_trees_without_splits_add_their_one_leaf():
    forest = Forest(1, [Tree([], [0.5]), Tree([], [0.25]), Tree([], [2.0])])
    assert forest.logits(np.zeros((3, 2))).tolist() == [3.75] * 3
    assert forest.logits(np.zeros((0, 2))).tolist() == []


def test_neither_batch_size_nor_row_order_nor_storing_changes_a_risk():
    rng = np.random.default_rng(1)
    features = tuple(Feature(f"x{j}", "category" if j in CODES else "number") for j in range(5))
    model = RiskModel(features, export_trees(fit(rng, 20, 8)))
    matrix = draw(rng, 5000, 20)[0]
    whole, order = model.risks(matrix), rng.permutation(5000)
    assert np.array_equal(model.risks(matrix[order]), whole[order])
    for size in (7, 2047, 2049):
        parts = [model.risks(matrix[start : start + size]) for start in range(0, 5000, size)]
        assert np.array_equal(np.concatenate(parts), whole)
    assert np.array_equal(RiskModel.from_json(model.to_json()).risks(matrix), whole)


def test_a_model_that_differs_from_scikit_learn_is_refused():
    with pytest.raises(RisklistError, match=r"differ from scikit-learn's by up to 0\.001"):
        verify(np.array([1.0, 2.0]), np.array([1.0, 2.001]))


def test_a_model_from_a_newer_release_is_refused():
    with pytest.raises(RisklistError, match="newer release"):
        RiskModel.from_json(json.dumps({"format": 99}))
