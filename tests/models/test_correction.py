import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from risklist.models import PrevalenceCorrectedClassifier, prevalence_weights, shift

seeded = settings(derandomize=True, deadline=None, max_examples=20, database=None)
rates = st.floats(1e-4, 0.9)
seeds = st.integers(0, 1000)
EXACT = {"C": np.inf, "tol": 1e-10, "solver": "newton-cholesky"}


def sample(seed=0, size=400):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, 3))
    return X, (rng.random(size) < expit(X[:, 0] - 1.2)).astype(int)


def risks(estimator, X, y, weights=None, **options):
    model = PrevalenceCorrectedClassifier(estimator, **{"population_rate": 0.01} | options)
    return model.fit(X, y, weights).predict_proba(X)[:, 1]


@seeded
@given(p=st.floats(1e-6, 1 - 1e-6), b=rates, pi=rates)
def test_shift_is_elkans_formula_and_the_logit_shift(p, b, pi):
    ours = shift(p, sample_rate=b, population_rate=pi)
    assert ours == pytest.approx(pi * (p - p * b) / (b - p * b + pi * p - b * pi), rel=1e-6)
    assert ours == pytest.approx(expit(logit(p) + logit(pi) - logit(b)), rel=1e-9)


@seeded
@given(b=rates, pi=rates)
def test_shift_keeps_zero_one_and_the_order(b, pi):
    shifted = shift(np.linspace(0, 1, 50), sample_rate=b, population_rate=pi)
    assert (shifted[0], shifted[-1]) == (0, 1)
    assert (np.diff(shifted) > 0).all()


@pytest.mark.parametrize(("risk", "rate"), [(1.1, 0.1), (np.nan, 0.1), (0.5, 0), (0.5, 1)])
def test_shift_refuses_what_is_no_probability(risk, rate):
    with pytest.raises(ValueError, match="between 0 and 1"):
        shift([risk], sample_rate=0.5, population_rate=rate)


@seeded
@given(seed=seeds, pi=rates)
def test_weights_restore_the_population_rate(seed, pi):
    y = sample(seed)[1]
    assert np.average(y, weights=prevalence_weights(y, population_rate=pi)) == pytest.approx(pi)


@seeded
@given(seed=seeds, pi=st.floats(0.001, 0.5))
def test_sample_weights_equal_class_weights(seed, pi):
    X, y = sample(seed)
    by_class = {1: pi / y.mean(), 0: (1 - pi) / (1 - y.mean())}
    theirs = LogisticRegression(class_weight=by_class, **EXACT).fit(X, y).predict_proba(X)[:, 1]
    ours = risks(LogisticRegression(**EXACT), X, y, method="weights", population_rate=pi)
    assert ours == pytest.approx(theirs, rel=1e-6)


@seeded
@given(seed=seeds, pos_label=st.sampled_from([0, 1]))
def test_moving_the_intercept_equals_shifting_the_risks(seed, pos_label):
    moved, shifted = (
        risks(None, *sample(seed), method=method, pos_label=pos_label)
        for method in ("intercept", "shift")
    )
    assert moved == pytest.approx(shifted, rel=1e-9)


@seeded
@given(seed=seeds, method=st.sampled_from(["shift", "intercept", "weights", "none"]))
def test_a_weight_equals_repeating_the_row(seed, method):
    X, y = sample(seed)
    copies = np.random.default_rng(seed).integers(1, 4, len(y))
    exact = LogisticRegression(**EXACT)
    repeated = risks(exact, X.repeat(copies, axis=0), y.repeat(copies), method=method)
    weighted = risks(exact, X, y, copies, method=method)
    assert weighted.repeat(copies) == pytest.approx(repeated, rel=1e-6)


@pytest.mark.parametrize("method", ["shift", "intercept", "weights", "none"])
@pytest.mark.filterwarnings("ignore")
def test_the_classifier_passes_the_estimator_checks(method):
    inner = LogisticRegression(tol=1e-12, solver="newton-cg")
    check_estimator(PrevalenceCorrectedClassifier(inner, population_rate=0.3, method=method))


def test_the_classifier_is_exact_at_zero_and_one():
    X, y = sample()
    assert risks(DecisionTreeClassifier(), X, y).tolist() == y.tolist()


def test_the_classifier_works_in_a_pipeline_in_a_grid_search():
    inner = PrevalenceCorrectedClassifier(LogisticRegression(), population_rate=0.2)
    grid = {"prevalencecorrectedclassifier__estimator__C": [1e-6, 1]}
    search = GridSearchCV(make_pipeline(StandardScaler(), inner), grid, scoring="neg_log_loss")
    assert list(search.fit(*sample()).best_params_.values()) == [1]


def test_text_labels_give_the_same_risks():
    X, y = sample()
    model = PrevalenceCorrectedClassifier(population_rate=0.01, pos_label="case")
    model.fit(X, np.where(y, "case", "control"))
    assert model.predict_proba(X)[:, 0] == pytest.approx(risks(None, X, y), rel=1e-6)


def test_taking_the_common_text_label_for_the_case_is_warned_of():
    X, y = sample()
    with pytest.warns(UserWarning, match="'control' is taken as the rare case"):
        risks(None, X, np.where(y, "case", "control"))


def test_class_weights_are_not_corrected_twice():
    inner = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    with pytest.raises(ValueError, match="class weights of its own"):
        risks(inner, *sample())


def test_weighted_trees_do_not_blow_up():
    trees = HistGradientBoostingClassifier(random_state=0)
    model = PrevalenceCorrectedClassifier(trees, population_rate=0.003, method="weights")
    X, y = sample(1, 4000)
    ours = model.fit(*sample(0, 4000)).predict_proba(X)[:, 1]
    weights = np.where(y, 0.003 / y.mean(), 0.997 / (1 - y.mean()))
    constant = log_loss(y, np.full(len(y), 0.003), sample_weight=weights)
    assert log_loss(y, ours, sample_weight=weights) < constant
