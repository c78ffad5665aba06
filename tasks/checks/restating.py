"""Restates an expectation as one that Great Expectations can judge from a batch or a figure."""

from dataclasses import replace
from datetime import date

import pandas as pd

from risklist import sql
from risklist.tasks.checks.gx_calls import Expectation
from risklist.tasks.db import select_from

BOUNDS = ("min_value", "max_value", "strict_min", "strict_max")
CONDITION = ("row_condition", "condition_parser")
# Each as pandas has it: a sum of nothing is 0, and an infinite value leaves no deviation.
FIGURES = {
    "expect_column_max_to_be_between": "max({0})",
    "expect_column_mean_to_be_between": "favg({0}::double)",
    "expect_column_min_to_be_between": "min({0})",
    "expect_column_proportion_of_non_null_values_to_be_between": "count({0}) / count(*)",
    "expect_column_stdev_to_be_between": (
        "if(bool_and(isfinite({0})), stddev_samp({0}) filter (isfinite({0})), null)"
    ),
    "expect_column_sum_to_be_between": "coalesce(fsum({0}::double), 0)",
    "expect_table_row_count_to_be_between": "count(*)",
    "expect_table_row_count_to_equal": "count(*)",
}
Restated = tuple[str, Expectation]  # A relation with the column `found`, and what it must meet.


def for_pandas(expectation: Expectation) -> Expectation:
    """Days become times in UTC, as columns hold them. The condition is applied beforehand."""

    def as_time(value: object) -> object:
        if not isinstance(value, date):
            return value
        time = pd.Timestamp(value)
        return (time.tz_convert(None) if time.tz else time).to_pydatetime()

    given = expectation.kwargs.items()
    return replace(expectation, kwargs={k: as_time(v) for k, v in given if k not in CONDITION})


def as_figure(row: str, expectation: Expectation) -> Restated:
    bounds = {key: value for key, value in expectation.kwargs.items() if key in BOUNDS}
    if (exact := expectation.kwargs.get("value")) is not None:
        bounds = {"min_value": exact, "max_value": exact}
    return row, Expectation("expect_column_max_to_be_between", {"column": "found", **bounds})


def as_z_scores(rows: str, expectation: Expectation) -> Restated:
    """They are against the whole column's mean, and not a batch's."""
    given = expectation.kwargs
    score, limit = "z", given["threshold"]
    if given["double_sided"]:
        score, limit = "abs(z)", abs(limit)
    cells = select_from(rows, cell=sql.name(given["column"]))
    scores = f"(\n{sql.load('checks/z_scores', cells=cells, score=score)})"
    return scores, _of_found("be_between", expectation, max_value=limit, strict_max=True)


def as_matches(rows: str, expectation: Expectation) -> Restated:
    given = expectation.kwargs
    cell, escape = sql.name(given["column"]), sql.literal(given.get("escape") or "")
    patterns = given.get("like_pattern_list") or [given["like_pattern"]]
    matches = [f"{cell}::varchar like {sql.literal(like)} escape {escape}" for like in patterns]
    found = (" and " if given.get("match_on") == "all" else " or ").join(matches)
    wanted = ["to_not_match" not in expectation.type]
    return select_from(rows, found=found), _of_found("be_in_set", expectation, value_set=wanted)


def _of_found(verb: str, expectation: Expectation, **arguments: object) -> Expectation:
    kept = {"column": "found", "mostly": expectation.kwargs.get("mostly", 1)}
    return Expectation(f"expect_column_values_to_{verb}", kept | arguments)
