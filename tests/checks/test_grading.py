import numpy as np
import pytest

from risklist.models.data.features import Feature
from risklist.models.data.profile import Profile, has_gone_flat
from risklist.settings.study import Drift
from risklist.tasks.checks.drift_limits import accepted_levels, graded, is_accepted
from risklist.tasks.score.drift import PreviousRun, size_drift


@pytest.mark.parametrize(
    ("action", "observed", "is_known", "expected"),
    [
        ("auto", 1.2, False, [("warn", 1.15)]),
        ("auto", 1.6, False, [("fail", 1.5)]),
        ("auto", 1.6, True, [("warn", 1.15)]),
        ("warn", 9, False, [("warn", 1.15)]),
        ("fail", 1.2, True, [("fail", 1.15)]),
        ("off", 9, False, []),
    ],
)
def test_a_change_is_graded_as_the_study_says(action, observed, is_known, expected):
    actions = Drift(population_size=action)
    checks = graded(actions, "population_size", observed, "", name="size", is_known=is_known)
    assert [(check.severity, check.high) for check in checks] == expected


def test_drift_is_measured_from_the_level_that_was_accepted():
    name = "missing_share:age"
    levels = accepted_levels([{name: 0.47}, {name: 0.58}])
    assert levels == {name: 0.47}
    assert not is_accepted("missing_share", 0.7, earlier=levels[name])
    assert accepted_levels([{name: 0.47}, {name: 0.9}]) == {name: 0.9}
    assert accepted_levels([{name: 0.47}, {}]) == {}


@pytest.mark.parametrize(
    ("sizes", "people", "severity", "change"),
    [
        ([(3000, 1.33), (4000, 1)], 2300, "fail", 4000 / 2300),
        ([(3000, 1.33), (4000, 1)], 3000, "warn", 1),
        ([(3000, 1.0), (3000, 1.33), (4000, 1)], 2300, "warn", 3000 / 2300),
        ([(2000, 2.0), (4000, 1)], 1500, "warn", 2000 / 1500),
    ],
)
def test_changes_in_size_that_each_only_warn_add_up(sizes, people, severity, change):
    (check,) = size_drift(Drift(), PreviousRun(sizes=sizes), people)
    assert (check.severity, check.observed) == (severity, pytest.approx(change))


@pytest.mark.parametrize(
    ("trained", "now", "is_flat"),
    [
        (np.arange(1000.0), np.full(500, 480.0), True),
        (np.arange(1000.0), np.r_[np.full(500, 480.0), np.nan], True),
        (np.arange(1000.0), np.array([480.0, 481.0] * 250), False),
        (np.r_[np.arange(200.0), np.full(800, np.nan)], np.full(500, np.nan), True),
        (np.arange(1000) < 20, np.zeros(5000), True),
        (np.arange(1000) < 20, np.zeros(100), False),
    ],
)
def test_a_feature_has_gone_flat_only_beyond_chance(trained, now, is_flat):
    feature = Feature("x", "number")
    profile = Profile.of(feature, trained.astype(float), np.ones(1000))
    assert has_gone_flat(feature, profile, now) == is_flat
