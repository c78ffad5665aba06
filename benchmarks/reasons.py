"""Times exact Shapley values of boosted trees beside the shap package's, which must be installed.

python benchmarks/reasons.py [LEAVES]
"""

import sys
import time

import numpy as np
import shap
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from risklist.models.estimators.sklearn_internals import export_trees
from risklist.models.reasons.shapley import BACKGROUND_ROWS
from risklist.models.reasons.tree_shapley import forest_contributions

TREES, FEATURES, PEOPLE = 630, 30, 50_000


def rows_a_second(explain, rows):
    explain(rows[:10])
    times = []
    for _ in range(3):
        start = time.process_time()
        explain(rows)
        times.append(time.process_time() - start)
    return len(rows) / min(times)


def main(leaves=8):
    # No categories: shap reads scikit-learn's categorical splits wrongly. It rounds to float32.
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(PEOPLE, FEATURES)).astype(np.float32).astype(float)
    logits = rows[:, :10].sum(axis=1) / 3 + rows[:, 10] * rows[:, 11] / 2 - 3
    cases = rng.random(PEOPLE) < expit(logits)
    rows[:, 5:15][rng.random((PEOPLE, 10)) < 0.1] = np.nan
    model = HistGradientBoostingClassifier(
        max_iter=TREES, max_leaf_nodes=leaves, learning_rate=0.03, early_stopping=False
    ).fit(rows[:20_000], cases[:20_000])
    forest, background = export_trees(model), rows[-BACKGROUND_ROWS:]

    like_ours = shap.TreeExplainer(model, background[:100], feature_perturbation="interventional")
    gap = like_ours.shap_values(rows[:50], check_additivity=False) - forest_contributions(
        forest, rows[:50], background[:100]
    )
    print(f"Against shap with the same background: the median gap is {np.median(abs(gap)):.0e}")
    fastest = shap.TreeExplainer(model, feature_perturbation="tree_path_dependent")
    theirs = rows_a_second(lambda x: fastest.shap_values(x, check_additivity=False), rows[:2000])
    for size in (1000, 10_000, PEOPLE):
        ours = rows_a_second(lambda x: forest_contributions(forest, x, background), rows[:size])
        print(
            f"{TREES} trees of {leaves} leaves, {size:,} people: {ours:,.0f} rows a CPU-second "
            f"against {theirs:,.0f} for shap's fastest method: {ours / theirs:.1f}x"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
