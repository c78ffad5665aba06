import itertools
import math

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

from risklist.models.data.dataset import Dataset
from risklist.models.data.features import Feature
from risklist.models.data.profile import Profile
from risklist.models.estimators.cross_fitting import cross_fit
from risklist.models.estimators.custom import Custom
from risklist.models.estimators.fit_logistic import fit_logistic
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.kernel_input import Split, Tree
from risklist.models.estimators.risk_model import Blend, RiskModel
from risklist.models.estimators.sklearn_internals import export_trees
from risklist.models.older_formats import background_from
from risklist.models.reasons import tree_shapley
from risklist.models.reasons.shapley import Background, NoReasonsError, contributions
from risklist.settings.study import Candidate

FEATURES = (
    Feature("x", "number"),
    Feature("kind", "category", (*"abc",)),
    Feature("near_x", "number"),
    Feature("place", "category", (*"abcdefghijkl",)),
    Feature("noise", "number"),
)


def draw(count, seed=0):
    """Features that are correlated, interact, and have gaps that matter."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(count, 5))
    matrix[:, 1], matrix[:, 3] = rng.integers(0, 4, count), rng.integers(0, 12, count)
    matrix[:, 2] += matrix[:, 0]
    logits = matrix[:, 0] + np.sin(7 * matrix[:, 3]) + (matrix[:, 1] == 1) * matrix[:, 2]
    gaps = rng.random((count, 5)) < [0, 0.1, 0.2, 0.05, 0.3]
    matrix[gaps] = np.nan
    cases = rng.random(count) < expit(logits + gaps[:, 2] - 3)
    return Dataset(FEATURES, matrix, cases, np.ones(count), np.arange(count))


ROWS = draw(2000)
BEHIND = Background(draw(40, seed=1).matrix)
PEOPLE = draw(25, seed=2).matrix
PEOPLE[0, 3], PEOPLE[1, 0], PEOPLE[2] = 12, np.nan, np.nan  # None of these was trained on.


def trees(leaves):
    model = HistGradientBoostingClassifier(
        max_iter=4, max_leaf_nodes=leaves, min_samples_leaf=2, categorical_features=[1, 3]
    )
    return export_trees(model.fit(ROWS.matrix, ROWS.cases))


def built_in(name, **params):
    scorer = cross_fit(Candidate(name=name, params=params), ROWS, correction="shift", seed=0)
    assert any(s.encoding for tree in scorer.model.scorer.trees for s in tree.splits)
    return scorer.model.scorer


def brute_force(scorer, people, behind):
    """Shapley's definition: a feature's mean gain over every order of joining."""
    size = people.shape[1]
    worth = {}
    for known in itertools.product([False, True], repeat=size):
        mixed = np.where(known, people[:, None], behind[None]).reshape(-1, size)
        worth[known] = scorer.logits(mixed).reshape(len(people), -1).mean(axis=1)
    found = np.zeros(people.shape)
    for order in itertools.permutations(range(size)):
        known = [False] * size
        for j in order:
            before, known[j] = worth[tuple(known)], True
            found[:, j] += worth[tuple(known)] - before
    return found / math.factorial(size)


SCORERS = {
    "stumps": lambda: trees(2),
    "8 leaves": lambda: trees(8),
    "31 leaves": lambda: trees(31),
    "65 leaves": lambda: trees(65),
    "100 leaves": lambda: trees(100),
    "encoded categories": lambda: built_in("boosted_trees", max_iter=3),
    "blend": lambda: Blend(fit_logistic(ROWS, {}, False, 0), built_in("boosted_trees", max_iter=3)),
    "logistic": lambda: fit_logistic(ROWS, {}, False, 0),
    "user's logistic": lambda: Custom.fit(
        "sklearn.linear_model.LogisticRegression", ROWS, {}, None, 0
    ).rescaled(slope=0.9, offset=-1),
}


@pytest.mark.parametrize("name", SCORERS)
def test_contributions_equal_brute_force_and_add_up_to_the_logit(name):
    scorer = SCORERS[name]()
    found = contributions(RiskModel(FEATURES, scorer), BEHIND, PEOPLE)
    np.testing.assert_allclose(found, brute_force(scorer, PEOPLE, BEHIND.matrix), atol=1e-10)
    base = scorer.logits(BEHIND.matrix).mean()
    np.testing.assert_allclose(found.sum(axis=1) + base, scorer.logits(PEOPLE), atol=1e-10)
    assert contributions(RiskModel(FEATURES, scorer), BEHIND, PEOPLE[:0]).shape == (0, 5)


def test_a_persons_contributions_do_not_depend_on_who_else_is_explained(monkeypatch):
    model = RiskModel(FEATURES, trees(16))
    whole = contributions(model, BEHIND, ROWS.matrix)
    monkeypatch.setattr(tree_shapley, "BLOCK", 333)
    assert np.array_equal(contributions(model, BEHIND, ROWS.matrix[::-1])[::-1], whole)
    assert np.array_equal(contributions(model, BEHIND, ROWS.matrix[:1]), whole[:1])


def chain(length):
    """One tree that gives 1 if every feature is positive."""
    splits = [Split(j, j, j + 1, False, 0.0, None) for j in range(length)]
    return RiskModel((), Forest(0, [Tree([], [2.0]), Tree(splits, [0.0] * length + [1.0])]))


def test_features_that_are_all_needed_share_equally_and_too_many_are_refused():
    found = contributions(chain(64), Background(-np.ones((1, 64))), np.ones((1, 64)))
    np.testing.assert_allclose(found, 1 / 64)
    with pytest.raises(NoReasonsError, match="more than 64 features"):
        contributions(chain(65), Background(-np.ones((1, 65))), np.ones((1, 65)))


def test_an_estimator_whose_features_interact_says_why_it_has_no_reasons():
    scorer = Custom.fit("sklearn.tree.DecisionTreeClassifier", ROWS, {"max_depth": 5}, None, 0)
    with pytest.raises(NoReasonsError, match="its features interact"):
        contributions(RiskModel(FEATURES, scorer), BEHIND, PEOPLE)


@pytest.mark.parametrize("stored", ["rows", "profiles"])
def test_the_background_is_the_population_and_not_the_sample(stored):
    everyone = draw(40_000, seed=3)
    drawn = np.r_[np.flatnonzero(everyone.cases), np.flatnonzero(~everyone.cases)[:5000]]
    weights = np.where(everyone.cases, 1, (~everyone.cases).sum() / 5000)[drawn]
    sample = Dataset(FEATURES, everyone.matrix[drawn], everyone.cases[drawn], weights, drawn)
    model = RiskModel(FEATURES, fit_logistic(sample, {}, False, 0))
    if stored == "rows":
        background = Background.draw(sample, model.risks(sample.matrix))
    else:
        profiles = [Profile.of(f, sample.matrix[:, j], weights) for j, f in enumerate(FEATURES)]
        background = background_from(FEATURES, profiles)
    again = Background.from_json(background.to_json())
    assert np.array_equal(again.matrix, background.matrix, equal_nan=True)
    tolerance = 0.03 if stored == "rows" else 0.08
    assert np.abs(contributions(model, again, everyone.matrix).mean(axis=0)).max() < tolerance
    assert contributions(model, again, sample.matrix).mean(axis=0).max() > 0.3


def test_a_background_from_profiles_keeps_whole_numbers_and_empty_columns():
    features = [Feature("flag", "boolean"), Feature("empty", "number")]
    columns = [np.repeat([0.0, 1.0], [70, 30]), np.full(100, np.nan)]
    profiles = [Profile.of(*pair, np.ones(100)) for pair in zip(features, columns, strict=True)]
    flag, empty = background_from(features, profiles).matrix.T
    assert (set(flag), flag.mean(), np.isnan(empty).all()) == ({0, 1}, 0.3, True)
