"""One category, however a program has spelt it."""

import math

import pytest
from readings import cells, column

from risklist.models.data.features import Feature
from risklist.tasks.sources.source import typed
from risklist.tasks.sources.types.coding import coded


def codes(source, *categories):
    feature = Feature("x", "category", categories)
    found = cells(source, coded(feature, *typed(source, features=[feature]).readings([feature])))
    return [None if math.isnan(code) else code for code in found]


@pytest.mark.parametrize("categories", [("3", "10"), ("3.0", "10.0")])
def test_a_code_written_as_a_float_is_the_same_code(opened, categories):
    source = opened(column("3", "3.0", "10.00", "", "4", "03"))
    assert codes(source, *categories) == [0, 0, 1, None, 2, 2]
    assert codes(opened(None, "select 10 as x"), *categories) == [1]


def test_codes_with_decimals_stay_apart(opened):
    assert codes(opened(column("250", "250.0", "250.10")), "250.0", "250.1") == [2, 0, 2]


def test_true_is_one_category_in_any_case(opened):
    assert codes(opened(column("TRUE", "false", "maybe")), "True", "False", "maybe") == [0, 1, 2]
