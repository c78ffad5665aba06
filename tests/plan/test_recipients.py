import numpy as np
import pytest

from risklist.models.data.features import Feature
from risklist.tasks.plan.recipients import Telling, most_telling, sayable, what_tells

NAN = np.nan
ZONE = Feature("zone", "category", ("north", "south", "east"))


@pytest.mark.parametrize(
    ("feature", "own", "others", "expected"),
    [
        (Feature("womens", "number"), [1, 1], [0, 0, 0, 1], ("womens is 1", 1, 0.25)),
        (Feature("age", "number"), [60, 70, 80], [20, 30, 40, 75], ("age is 60 or more", 1, 0.25)),
        (Feature("age", "number"), [20, 30], [40, 50, NAN], ("age is 30 or less", 1, 0)),
        (Feature("bmi", "number"), [NAN, NAN], [NAN, 20], ("bmi is missing", 1, 0.5)),
        (ZONE, [1, 1], [0, 2], ("zone is south", 1, 0)),
        (ZONE, [0, 2], [1, 1], ("zone is not south", 1, 0)),
        (Feature("on", "date"), [31.5, 40], [0, 9], ("on is 1970-02-01 or later", 1, 0)),
    ],
)
def test_people_are_told_from_the_others_in_a_columns_own_terms(feature, own, others, expected):
    assert what_tells(feature, np.array(own, float), np.array(others, float)) == Telling(*expected)


@pytest.mark.parametrize("seed", range(5))
def test_the_shares_are_those_of_the_condition_as_it_is_written(seed):
    own, others = np.random.default_rng(seed).lognormal([[8], [7]], size=(2, 20_000))
    found = what_tells(Feature("pay", "number"), own, others)
    cut = float(found.text.removeprefix("pay is ").removesuffix(" or more"))
    assert (found.share, found.share_of_others) == ((own >= cut).mean(), (others >= cut).mean())


def test_only_the_two_clearest_conditions_are_kept():
    found = [Telling(*row) for row in (("a", 0.9, 0.6), ("b", 1, 0.1), ("c", 0.5, 0.3))]
    assert [one.text for one in most_telling(found)] == ["b", "a"]
    assert most_telling([Telling("d", 0.55, 0.5)]) == []


def test_an_audited_column_describes_no_one():
    assert sayable([Feature("Sex", "category", ("F", "M")), ZONE], ["sex"]) == [ZONE]
