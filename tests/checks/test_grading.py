import pytest

from risklist.settings.study import Drift
from risklist.tasks.checks.drift import graded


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
