import numpy as np
import pandas as pd
import pytest

from risklist.models.data.features import Feature
from risklist.models.data.recipes import Recipe
from risklist.models.reasons.common import common_reasons, count_given
from risklist.models.reasons.largest import largest_reasons
from risklist.models.reasons.shapley import Background

NAN = np.nan
PLAN = Feature("plan", "category", ("gold", "silver", "tin"))
SILENCE = Feature("x", "number", recipe=Recipe("days_since_last", "submissions"))


@pytest.mark.parametrize(
    ("feature", "behind", "code", "name", "value", "text"),
    [
        (SILENCE, [3, 12, 90], 64, None, "64", "days since last submission is 64 (typically 12)"),
        (
            SILENCE,
            [3, NAN],
            NAN,
            None,
            None,
            "days since last submission: none on record (as for 50% of people)",
        ),
        (
            Feature("b_m_i", "number"),
            [26.04],
            41.256,
            None,
            "41.256",
            "b m i is 41.3 (typically 26)",
        ),
        (Feature("bmi", "number"), [26], NAN, None, None, "bmi is missing (rare)"),
        (Feature("pay", "number"), [2014], 1e5, None, "100000", "pay is 100,000 (typically 2014)"),
        (
            Feature("calls", "number"),
            [0, 0, 0, 5, 7],
            0,
            None,
            "0",
            "calls is 0 (as for 60% of people)",
        ),
        (Feature("alone", "boolean"), [0, 0, 1], 1, None, "true", "alone is yes (typically no)"),
        (
            Feature("on", "date"),
            [0],
            365.5,
            None,
            "1971-01-01",
            "on is 1971-01-01 (typically 1970-01-01)",
        ),
        (PLAN, [1, 1, 0], 0, "gold", "gold", "plan is gold (typically silver)"),
        (PLAN, [0, 1, 1, 2], 0, "gold", "gold", "plan is gold (as for 25% of people)"),
        (PLAN, [0, 3], 3, "lead", "lead", "plan is lead (rare or new)"),
    ],
)
def test_a_reason_is_set_against_the_population(feature, behind, code, name, value, text):
    found = largest_reasons(
        [feature],
        Background(np.array(behind, float)[:, None]),
        np.array([[code]], float),
        np.ones((1, 1)),
        names=pd.DataFrame({0: [name]}),
        is_sayable=np.ones(1, bool),
        most=3,
    )
    assert (found.value.fillna("").item(), found.text.item()) == (value or "", text)


def test_only_what_raises_the_risk_and_may_be_said_is_a_reason_the_largest_first():
    parts = np.array([[1, 9, 2, 3], [-1, 9, 0, 0.5], [-1, 9, -1, -1]])
    found = largest_reasons(
        [Feature(name, "number") for name in "abcd"],
        Background(np.full((1, 4), -1.0)),
        np.arange(12.0).reshape(3, 4),
        parts,
        names=pd.DataFrame(),
        is_sayable=np.array([True, False, True, True]),
        most=2,
    )
    assert found.drop(columns=["text", "code"]).to_numpy().tolist() == [
        [0, 1, "d", "3", 3],
        [0, 2, "c", "2", 2],
        [1, 1, "d", "7", 0.5],
    ]


def test_features_of_one_column_of_one_table_give_one_reason():
    recipes = [
        Recipe("last", "visits", "minutes"),
        Recipe("mean", "visits", "minutes", window_days=30),
        Recipe("mean", "calls", "minutes"),
        Recipe("days_since_last", "visits"),
    ]
    found = largest_reasons(
        [Feature(name, "number", recipe=one) for name, one in zip("abcd", recipes, strict=True)],
        Background(np.full((1, 4), 60.0)),
        # The third person's last visit is ordinary, so their average speaks for the column.
        np.array([[19, 19, 19, 19], [19, 19, 19, 19], [60, 19, 19, 19]], float),
        np.array([[4, 3, 2, 1], [3, 4, -1, 1], [4, 3, -1, -1]], float),
        names=pd.DataFrame(),
        is_sayable=np.ones(4, bool),
        most=3,
    )
    assert found.groupby("row").feature.agg("".join).tolist() == ["acd", "bd", "b"]


@pytest.mark.parametrize(
    ("behind", "code"),
    [([31] * 97 + [273] * 3, 31), ([NAN] * 9 + [1], NAN), ([10, 20, 30, 40, 50], 30)],
)
def test_what_sets_no_one_apart_gives_way_to_the_next_reason(behind, code):
    found = largest_reasons(
        [Feature("days", "number"), Feature("score", "number")],
        Background(np.c_[behind, np.full(len(behind), 70)]),
        np.array([[code, 12]], float),
        np.array([[5, 0.1]]),
        names=pd.DataFrame(),
        is_sayable=np.ones(2, bool),
        most=1,
    )
    assert found.text.tolist() == ["score is 12 (typically 70)"]


def test_common_reasons_keep_their_values():
    features = [Feature("bmi", "number"), Feature("newbie", "number"), PLAN]
    given = {
        "bmi": [NAN] * 30 + [35, 38, 38, 41, 50, 60, 61] + [15] * 4,
        "newbie": [0] * 20,
        "plan": [0] * 9 + [3] * 5,
    }
    lines = pd.DataFrame([(f, c) for f in given for c in given[f]], columns=["feature", "code"])
    background = Background(np.array([[20, 0, 1], [26, 1, 1], [30, 1, 0]], float))
    found = common_reasons(features, background, count_given(lines))
    assert [(reason.text, reason.people) for reason in found] == [
        ("bmi is missing", 30),
        ("newbie is 0", 20),
        ("plan is gold", 9),
        ("bmi is high, around 41 against a typical 26", 7),
        ("plan is rare or new", 5),
    ]
