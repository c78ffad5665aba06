"""Features that are built from events warn of a real change, and of nothing that is by design."""

import numpy as np

from risklist.models.data.features import Feature
from risklist.models.data.profile import Profile
from risklist.models.data.recipes import Recipe
from risklist.settings.study import Drift
from risklist.tasks.score.drift import PreviousRun, feature_drift

TRAINED = np.arange(2000.0) % 10


def findings(recipe, column, *, is_lost=False):
    feature = Feature(recipe.name, "number", recipe=recipe)
    profile, lost = Profile.of(feature, TRAINED, np.ones(2000)), [feature.name] * is_lost
    checks = feature_drift(Drift(), PreviousRun(), [feature], [profile], column[:, None], lost)
    return [(c.name.partition(":")[0], c.severity) for c in checks if c.observed > c.high]


def test_a_count_over_all_time_may_grow_and_one_over_a_window_warns():
    assert findings(Recipe("count", "visits"), TRAINED + 5) == []
    windowed = Recipe("count", "visits", window_days=30)
    assert findings(windowed, TRAINED + 5) == [("distribution", "warn")]


def test_some_rows_may_lack_a_key_but_not_all():
    recipe = Recipe("count", "returns", of="customer_id")
    assert findings(recipe, np.where(np.arange(2000) < 600, np.nan, TRAINED)) == []
    assert findings(recipe, TRAINED * np.nan, is_lost=True) == [("missing_share", "fail")]
