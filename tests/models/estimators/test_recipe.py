"""Encoded categories, the blend, and the rounds and rows that each fit gets."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

from risklist.models.data.dataset import Dataset
from risklist.models.data.encoding import Encoding, learn_encodings
from risklist.models.data.features import Feature
from risklist.models.data.profile import Profile, drift
from risklist.models.estimators import thinning, threads
from risklist.models.estimators.blending import fit_shares
from risklist.models.estimators.cross_fitting import cross_fit
from risklist.models.estimators.fit_logistic import fit_fold_logistic, fit_logistic
from risklist.models.estimators.forest import Forest
from risklist.models.estimators.kernel_input import Split, Tree
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.evaluation.metrics import skill
from risklist.settings.study import Candidate

LEVELS = 400
FEATURES = (Feature("x", "number"), Feature("shop", "category", (*map(str, range(LEVELS)),)))
EFFECTS = np.random.default_rng(0).normal(size=LEVELS)


def draw(count, seed, *, signal=1.0):
    """A risk that is a curve in the number, which suits trees, plus one effect a shop."""
    rng = np.random.default_rng(seed)
    x, shop = rng.normal(size=count), rng.integers(0, LEVELS, count)
    risks = expit(signal * (np.abs(x) + EFFECTS[shop]) - 3)
    cases = rng.random(count) < risks
    return Dataset(FEATURES, np.c_[x, shop], cases, np.ones(count), np.arange(count)), risks


def fit_all(rows, correction="shift"):
    fits = {}
    for name in ("logistic", "boosted_trees", "blend"):
        fits[name] = cross_fit(
            Candidate(name=name), rows, correction=correction, seed=0, parts=fits
        )
    return fits


ROWS, _ = draw(8000, 1)
FUTURE, TRUE_RISKS = draw(40_000, 2)


@pytest.fixture(scope="module")
def fits():
    return fit_all(ROWS)


def expected_loss(risks):
    return -np.mean(TRUE_RISKS * np.log(risks) + (1 - TRUE_RISKS) * np.log1p(-risks))


def test_trees_learn_levels_past_the_255_that_scikit_learn_takes(fits):
    matrix = np.c_[np.zeros(LEVELS), np.arange(LEVELS)]
    logits = fits["boosted_trees"].model.scorer.logits(matrix)
    assert np.corrcoef(logits[255:], EFFECTS[255:])[0, 1] > 0.65


def test_the_blend_is_as_good_as_its_better_part_and_right_at_the_top(fits):
    risks = {name: fit.model.risks(FUTURE.matrix) for name, fit in fits.items()}
    losses = {name: expected_loss(own) for name, own in risks.items()}
    assert losses["blend"] < min(losses["logistic"], losses["boosted_trees"])
    top = np.argsort(-risks["blend"])[:400]
    assert TRUE_RISKS[top].sum() == pytest.approx(risks["blend"][top].sum(), rel=0.1)


def test_a_blend_is_stored_whole_and_is_the_weighted_sum_of_its_parts(fits):
    stored = RiskModel.from_json(fits["blend"].model.to_json())
    assert np.array_equal(stored.risks(FUTURE.matrix), fits["blend"].model.risks(FUTURE.matrix))
    rest = stored.scorer.logits(FUTURE.matrix) - sum(
        share * fits[name].model.scorer.logits(FUTURE.matrix)
        for name, share in fits["blend"].params.items()
    )
    assert np.ptp(rest) < 0.01


def test_a_blend_on_its_own_fits_the_same_parts():
    rows = ROWS.take(np.arange(600))
    alone = cross_fit(Candidate(name="blend"), rows, correction="shift", seed=0)
    assert np.array_equal(alone.risks, fit_all(rows)["blend"].risks)


def test_interactions_get_larger_trees_that_keep_the_users_params():
    matrix = np.random.default_rng(0).normal(size=(2500, 3))
    cases = (matrix > 0.3).sum(axis=1) % 2 == 1
    features = tuple(Feature(name, "number") for name in "abc")
    rows = Dataset(features, matrix, cases, np.ones(2500), np.arange(2500))
    own = {"learning_rate": 0.05, "max_iter": 70}
    fit = cross_fit(Candidate(name="boosted_trees", params=own), rows, correction="shift", seed=0)
    assert fit.params.items() >= (own | {"max_leaf_nodes": 24, "max_features": 1.0}).items()
    assert np.mean((fit.risks > 0.5) == cases) > 0.95


def test_random_labels_show_no_skill():
    rows, _ = draw(3000, 3, signal=0)
    assert all(
        skill(rows.cases, rows.weights, fit.risks, np.zeros(len(rows), int)) < 1
        for fit in fit_all(rows).values()
    )


@pytest.mark.parametrize(("true", "found"), [((0.3, 0.9), (0.3, 0.9)), ((-0.5, 1), (0, 0.95))])
def test_shares_are_the_true_ones_but_never_negative(true, found):
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 1, size=(40_000, 2))
    shares, _ = fit_shares(logits, rng.random(40_000) < expit(logits @ true - 0.5))
    np.testing.assert_allclose(shares, found, atol=0.04)


def test_an_entitys_labels_do_not_show_in_its_own_encoded_rows():
    rows = replace(ROWS, entities=ROWS.matrix[:, 1].astype(int))
    (encoding,), matrix = learn_encodings(rows, np.ones(len(rows), bool), [1], seed=0)
    assert np.corrcoef(encoding.of(rows.matrix[:, 1]), rows.cases)[0, 1] > 0.3
    np.testing.assert_allclose(matrix[:, 0], rows.sample_rate, atol=1e-6)


def test_levels_that_differ_only_by_chance_are_drawn_to_the_overall_rate():
    rows, _ = draw(8000, 4, signal=0)
    (encoding,), _ = learn_encodings(rows, np.ones(len(rows), bool), [1], seed=0)
    codes = rows.matrix[:, 1].astype(int)
    raw = np.bincount(codes, rows.cases) / np.bincount(codes)
    assert np.std(encoding.values) < raw.std() / 5


@pytest.mark.parametrize("count", [1, 254, 255, 700])
def test_stumps_count_the_thresholds_below_a_codes_value(count):
    rng = np.random.default_rng(count)
    encodings = [Encoding(0, rng.permutation(800).astype(float).tolist()) for _ in range(2)]
    edges = rng.choice(800, count, replace=False).astype(float)
    stumps = [Tree([Split(0, 0, 1, False, edge, None)], [0, 1]) for edge in edges]
    forest = Forest.mean([Forest(0, stumps).through([encoding]) for encoding in encodings])
    below = [(np.array(encoding.values)[:, None] > edges).sum(axis=1) for encoding in encodings]
    codes = np.r_[np.arange(799), np.nan]
    assert forest.logits(codes[:, None]).tolist() == np.mean(below, axis=0).tolist()


@pytest.mark.parametrize("correction", ["shift", "weights", "none"])
def test_fits_on_a_share_of_the_controls_keep_the_rate(monkeypatch, correction):
    monkeypatch.setattr(thinning, "ENOUGH_CONTROLS", 0)
    monkeypatch.setattr(thinning, "ENOUGH_CONTROLS_A_CASE", 2)
    rows = replace(ROWS, weights=np.where(ROWS.cases, 1.0, 5.0)).only(["x"])
    assert thinning.enough_controls(rows) < 0.5 * (~rows.cases).sum()
    rate = rows.sample_rate if correction == "none" else rows.population_rate
    weights = None if correction == "none" else rows.weights
    for fit in fit_all(rows, correction).values():
        for risks in (fit.risks, fit.model.risks(rows.matrix)):
            assert np.average(risks, weights=weights) == pytest.approx(rate, rel=0.05)


@pytest.mark.parametrize(("intercept", "controls"), [(-7, 20_000), (-4.5, None)])
def test_a_fit_draws_the_controls_that_look_like_cases_and_some_that_stand_for_the_rest(
    intercept, controls
):
    rng, size = np.random.default_rng(0), 200_000
    x = rng.normal(size=size)
    risks = expit(2 * x + intercept)
    is_case = rng.random(size) < risks
    rows = Dataset(FEATURES[:1], x[:, None], is_case, np.ones(size), np.arange(size))
    draws = thinning.Draws.whole(rows, False).thinned(
        lambda few: fit_logistic(few.rows, {}, False, 0), seed=0
    )
    first, second = draws.drawn(0), draws.drawn(1)
    assert first[is_case | (risks > 25 * risks.mean())].all()
    assert first[~is_case].sum() == pytest.approx(controls or 5 * is_case.sum(), rel=0.03)
    for part in (x < 0, (x > 0) & (x < 2), x > 2):
        assert draws.rows.weights[first & part].sum() == pytest.approx(part.sum(), rel=0.05)
    assert not (first & second)[~is_case & (x < -1)].any()


def test_a_category_is_encoded_by_its_rate_among_all_controls_and_not_those_drawn(monkeypatch):
    trees = Candidate(name="boosted_trees", params={"max_iter": 2})
    whole = cross_fit(trees, ROWS, correction="shift", seed=0)
    monkeypatch.setattr(thinning, "ENOUGH_CONTROLS", 0)
    monkeypatch.setattr(thinning, "ENOUGH_CONTROLS_A_CASE", 2)
    thinned = cross_fit(trees, ROWS, correction="shift", seed=0)
    assert thinned.model.scorer.trees != whole.model.scorer.trees
    assert thinned.model.scorer.encodings == whole.model.scorer.encodings != []


@pytest.mark.parametrize("weighted", [False, True])
def test_where_a_logistic_fit_starts_does_not_change_where_it_ends(weighted):
    rows = ROWS.take(ROWS.matrix[:, 1] < 20)
    folds = rows.folds(2, 0)
    cold, warm = (
        fit_fold_logistic(rows, order, {"C": 1}, weighted, 0)[0][place]
        for place, order in enumerate((folds, 1 - folds))
    )
    assert np.abs(cold.logits(FUTURE.matrix) - warm.logits(FUTURE.matrix)).max() < 1e-3


@pytest.mark.parametrize("controls", [0, 20_000])
def test_trees_grown_side_by_side_are_those_grown_in_turn(monkeypatch, controls):
    monkeypatch.setattr(thinning, "ENOUGH_CONTROLS", controls)
    monkeypatch.setattr(thinning, "ENOUGH_CONTROLS_A_CASE", 2)
    trees = Candidate(name="boosted_trees", params={"max_iter": 10})
    together = cross_fit(trees, ROWS, correction="shift", seed=0)
    monkeypatch.setattr(threads, "THREADED_CELLS", 0)
    in_turn = cross_fit(trees, ROWS, correction="shift", seed=0)
    assert in_turn.model.scorer.trees == together.model.scorer.trees


def test_both_solvers_give_one_logistic_model():
    rows = ROWS.take(ROWS.matrix[:, 1] < 20)
    dense = fit_logistic(rows, {}, False, 0)
    other = fit_logistic(rows, {"solver": "newton-cg"}, False, 0)
    assert np.abs(dense.logits(FUTURE.matrix) - other.logits(FUTURE.matrix)).max() < 1e-3
    assert logit(expit(dense.logits(rows.matrix)).mean()) == pytest.approx(
        logit(rows.sample_rate), abs=1e-3
    )


def test_levels_that_were_only_just_common_enough_raise_no_alarm():
    rng = np.random.default_rng(0)
    sampled, population = rng.integers(0, 4000, 20_000), rng.integers(0, 4000, 50_000)
    kept = np.flatnonzero(np.bincount(sampled, minlength=4000) >= 5)
    feature, codes = (
        Feature("shop", "category", (*map(str, kept),)),
        np.full(4000, len(kept), float),
    )
    codes[kept] = np.arange(len(kept))
    trained = Profile.of(feature, codes[sampled], np.ones(20_000))
    gaps = drift(feature, trained, codes[population])
    assert gaps["unseen_categories"] < 0.01
    assert gaps["distribution"] < 0.05
    assert drift(feature, trained, np.full(50_000, len(kept), float))["unseen_categories"] > 0.5


@pytest.mark.parametrize("huge", [1e300, -np.finfo(float).max])
def test_a_huge_value_in_one_column_leaves_the_others_to_be_learnt(huge):
    rows = ROWS.take(np.arange(1000))
    x = np.abs(rows.matrix[:, 0])
    features = (FEATURES[0], Feature("odd", "number"))
    odd = replace(rows, features=features, matrix=np.c_[x, np.r_[huge, np.zeros(999)]])
    risks = [
        cross_fit(Candidate(name="logistic"), one, correction="shift", seed=0).risks
        for one in (odd, odd.only(["x"]))
    ]
    np.testing.assert_allclose(*risks, atol=0.02)
