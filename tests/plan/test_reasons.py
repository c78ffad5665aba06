import pytest

from risklist.models.data.features import Feature
from risklist.models.data.recipes import Recipe
from risklist.tasks.plan.reasons import is_audited


@pytest.mark.parametrize(
    ("name", "recipe", "expected"),
    [
        ("Born_On", None, True),
        ("days_since_born_on", Recipe("days_since", column="born_on"), True),
        ("days_since_joined_on", Recipe("days_since", column="joined_on"), False),
        ("visits_count", Recipe("count", "visits"), False),
    ],
)
def test_what_gives_an_audited_column_away_is_no_reason(name, recipe, expected):
    assert is_audited(Feature(name, "number", recipe=recipe), ["born_on"]) == expected
