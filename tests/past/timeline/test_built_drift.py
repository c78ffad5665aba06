"""Features warn of a real change, in one line, and of nothing that the calendar explains."""

import numpy as np
import pytest

from risklist.models.data.features import Feature
from risklist.models.data.profile import profile_over_time, stretches_of
from risklist.models.data.recipes import Recipe
from risklist.settings.study import Drift
from risklist.tasks.score.cut_offs import RiskSummary
from risklist.tasks.score.drift import PreviousRun, risk_drift
from risklist.tasks.score.feature_drift import feature_drift

ROWS = np.arange(8000)
TRAINED = ROWS % 10.0
MONTH = ROWS // 2000
SEASONAL = TRAINED + 2 * MONTH
COUNT, SCORE = Recipe("count", "work", window_days=30), Recipe("mean", "work", "score", None, 30)


def profile(feature, trained):
    return profile_over_time(feature, trained, np.ones(len(ROWS)), stretches_of(MONTH))


def missed(*columns, weights=None, **actions):
    """Each column is a recipe or a name, with its values in training and now."""
    features = [
        Feature(made.name, "number", recipe=made)
        if isinstance(made, Recipe)
        else Feature(made, "number")
        for made, _, _ in columns
    ]
    profiles = [profile(f, trained) for f, (_, trained, _) in zip(features, columns, strict=True)]
    shares = dict(zip((f.name for f in features), weights or [1], strict=True))
    matrix = np.column_stack([now for _, _, now in columns])
    checks = feature_drift(
        Drift(**actions), PreviousRun(), features, profiles, matrix, lambda: shares
    )
    return [check for check in checks if check.observed > check.high]


def findings(*columns, **options):
    return [(c.name.partition(":")[0], c.severity) for c in missed(*columns, **options)]


def test_a_count_over_all_time_may_grow_and_one_over_a_window_warns():
    assert findings((Recipe("count", "visits"), TRAINED, TRAINED + 5)) == []
    assert findings((COUNT, TRAINED, TRAINED + 5)) == [("distribution", "warn")]


def test_some_rows_may_lack_a_key_but_not_all():
    recipe = Recipe("count", "returns", of="customer_id")
    assert findings((recipe, TRAINED, np.where(ROWS < 2400, np.nan, TRAINED))) == []
    assert findings((recipe, TRAINED, TRAINED * np.nan)) == [("missing_share", "fail")]


def test_the_swing_is_the_furthest_that_a_month_lay_from_all_of_them():
    gaps = [
        abs((SEASONAL[month == MONTH] <= cut).mean() - (cut >= SEASONAL).mean())
        for month in range(4)
        for cut in range(16)
    ]
    noise = 2 * (1 / 8000 + 1 / 2000) ** 0.5
    swing = profile(Feature("x", "number"), SEASONAL).swing
    assert swing == pytest.approx({"distribution": max(gaps) - noise, "missing_share": 0})


@pytest.mark.parametrize("made", [COUNT, SCORE, "tenure"])
def test_what_moved_from_month_to_month_in_training_may_move_again(made):
    assert findings((made, SEASONAL, TRAINED + 6)) == []
    strict = findings((made, SEASONAL, TRAINED + 6), distribution="fail")
    assert strict == [("distribution", "fail")]


@pytest.mark.parametrize("made", [COUNT, SCORE, "balance"])
def test_a_slight_swing_in_training_does_not_hide_a_large_change(made):
    trained = np.where(MONTH == 0, np.maximum(TRAINED, 2), TRAINED)
    assert findings((made, trained, np.maximum(TRAINED, 2))) == []
    # Most of the values are lost to zeros, as when part of a load stalls.
    assert findings((made, trained, TRAINED * (ROWS % 7 > 3))) == [("distribution", "warn")]


@pytest.mark.parametrize("unit", [100, 2.2, 0.01])
def test_a_change_of_unit_warns_whatever_the_calendar_and_the_weight(unit):
    found = findings((SCORE, SEASONAL, SEASONAL * unit), ("age", TRAINED, TRAINED), weights=[0, 1])
    assert found == [("distribution", "warn")]


def test_an_empty_column_is_told_from_a_new_intake_with_no_events():
    trained, blank = np.where(MONTH == 0, np.nan, TRAINED), TRAINED * np.nan
    counts = np.where(MONTH == 0, 0.0, 1)
    for now, expected in ((0 * TRAINED, []), (0 * TRAINED + 1, [("missing_share", "warn")])):
        columns = (SCORE, trained, blank), (COUNT, counts, now)
        assert findings(*columns, weights=[0.5, 0.5]) == expected


def test_a_little_used_column_may_shift_but_not_go_empty():
    age, sparse = ("age", TRAINED, TRAINED), np.where(ROWS % 7 > 0, np.nan, TRAINED)
    shifted = ("x", TRAINED, np.maximum(TRAINED, 3))
    assert findings(shifted, age, weights=[0.09, 0.91]) == []
    assert findings(shifted, age, weights=[0.11, 0.89]) == [("distribution", "warn")]
    emptied = findings(("x", sparse, sparse * np.nan), age, weights=[0, 1])
    assert emptied == [("missing_share", "warn")]


def test_all_that_changed_share_one_line_that_starts_with_what_weighs_most():
    columns = [(name, TRAINED, np.maximum(TRAINED, 3)) for name in "abcdef"]
    weights = [0.01, 0.02, 0.2, 0.04, 0.03, 0.05, 0.65]
    checks = missed(*columns, ("age", TRAINED, TRAINED), weights=weights)
    assert len(checks) == 6
    (line,) = {check.warning for check in checks}
    assert line.startswith("c is distributed unlike in training")
    assert line.endswith("f, d and 3 more. The model puts 35% of its weight on these 6 features.")


@pytest.mark.parametrize(
    ("trained", "mean", "warns"),
    [(TRAINED, 0.02, True), (SEASONAL, 0.02, False), (SEASONAL, 0.01, True)],
)
def test_the_mean_risk_may_move_as_its_features_do(trained, mean, warns):
    risks = RiskSummary.__new__(RiskSummary)
    vars(risks).update(people=10**6, mean_risk=mean, spread=mean)
    profiles = [profile(Feature("x", "number"), trained)]
    (check,) = risk_drift(Drift(mean_risk="warn"), PreviousRun(), risks, 0.04, profiles)
    assert (check.observed > check.high) == warns
    (wanted,) = risk_drift(Drift(), PreviousRun(), risks, 0.04, profiles, "cause")
    assert wanted.message.startswith("The mean chance is")
