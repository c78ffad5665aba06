"""Every use of scikit-learn's private names. It has no public way to do these jobs."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from risklist.errors import RisklistError
from risklist.models.data.arrays import Floats
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.kernel_input import Split, Tree


class Booster(HistGradientBoostingClassifier):  # type: ignore[misc]
    """Its bins ignore the weights. So they are finest among the riskiest rows, of which the most
    are drawn; and scikit-learn's weighted bins take far longer than the trees do."""

    def _bin_data(self, matrix: Floats, _weights: Floats | None, **options: Any) -> Any:
        return super()._bin_data(matrix, None, **options)


def check_params(estimator: Any) -> None:
    """Raise the ValueError that fitting would, without data."""
    estimator._validate_params()


def verify(ours: Floats, theirs: Floats) -> None:
    """Hold an exported model's logits to scikit-learn's, in case its private names changed."""
    if not np.allclose(ours, theirs, rtol=1e-9, atol=1e-7):
        raise RisklistError(
            f"The exported model's logits differ from scikit-learn's by up to "
            f"{np.abs(ours - theirs).max():.2g}, so it was not stored. "
            "Install the scikit-learn version in requirements.lock."
        )


def export_trees(model: HistGradientBoostingClassifier) -> Forest:
    """Assumes that categorical features were given as whole codes from 0 to 254."""
    features = np.arange(model.n_features_in_)
    codes = []
    if model.is_categorical_ is not None:
        # scikit-learn moves categorical features to the front, and numbers the codes it saw.
        features = np.r_[features[model.is_categorical_], features[~model.is_categorical_]]
        seen = model._preprocessor.named_transformers_["encoder"].categories_
        codes = [levels[~np.isnan(levels)].astype(int).tolist() for levels in seen]
    trees = [_export_tree(tree, features.tolist(), codes) for (tree,) in model._predictors]
    return Forest(float(model._baseline_prediction.item()), trees)


def _export_tree(predictor: Any, features: list[int], codes: list[list[int]]) -> Tree:
    tree = Tree([], [])

    def visit(node: Any) -> None:
        if node["is_leaf"]:
            tree.leaves.append(float(node["value"]))
            return
        place, first_leaf = len(tree.splits), len(tree.leaves)
        visit(predictor.nodes[node["left"]])
        missing_goes_right = not node["missing_go_to_left"]
        threshold, opposite = None, None
        if node["is_categorical"]:
            left = predictor.raw_left_cat_bitsets[node["bitset_idx"]].tolist()
            opposite = [
                code
                for i, code in enumerate(codes[node["feature_idx"]])
                if bool(left[i // 32] >> i % 32 & 1) == missing_goes_right
            ]
        elif node["num_threshold"] != np.inf:
            threshold = float(node["num_threshold"])
        feature = features[node["feature_idx"]]
        split = Split(
            feature, first_leaf, len(tree.leaves), missing_goes_right, threshold, opposite
        )
        tree.splits.insert(place, split)
        visit(predictor.nodes[node["right"]])

    visit(predictor.nodes[0])
    return tree
