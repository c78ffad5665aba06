"""Every supported expectation gets the verdict that Great Expectations gives the whole table."""

import sqlite3
from contextlib import closing
from datetime import datetime
from functools import cache

import great_expectations as gx
import numpy as np
import pandas as pd
import pytest
import sqlalchemy
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations import registry
from judging import judged

from risklist.settings.study import ReadOptions
from risklist.tasks.checks import own_verdicts
from risklist.tasks.checks.own_expectations import NEEDS_ANOTHER_TABLE
from risklist.tasks.db import Workspace
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.source import open_source

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::RuntimeWarning")

SIZE, rng = 40, np.random.default_rng(28)
WORDS = ["gold", "gold ", " gold", "Gold", "", " ", "50%", "a_b", "axb", "é\n", "[1]", "[1] ", None]
ROWS = pd.DataFrame(
    {
        "words": rng.permutation(WORDS * 4)[:SIZE],
        "other": rng.choice(WORDS[:3], SIZE),
        "padded": [f"k{n // 2}" + " " * (n % 2) for n in range(SIZE)],
        "written": rng.choice(["2024-01-31", "2024-02-30", "2024-01-31 ", "soon", "later"], SIZE),
        "documents": ['"a"', '"a "', " [1]", None] * (SIZE // 4),
        "whole": rng.integers(-3, 4, SIZE),
        "long": 2**60 + rng.permutation(SIZE),
        "gaps": np.where(rng.random(SIZE) < 0.3, np.nan, rng.integers(-3, 4, SIZE) / 2),
        "endless": [np.inf, -0.0, 0.0, *rng.normal(size=SIZE - 3)],
        "tenths": [0.1] * 10 + [np.nan] * (SIZE - 10),
        "narrow": np.float32(rng.choice([0.1, 0.2], SIZE)),
        "constant": 7,
        "nothing": np.nan,
        # Its only step down is across a gap, from one batch to the next.
        "rising": np.r_[0:19, np.nan, 17:37],
        "flag": rng.random(SIZE) < 0.5,
        "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 96, SIZE), "h"),
    }
)
NOON, NO_ROW = (
    datetime(2024, 1, 2, 12),
    {"row_condition": "whole > 9", "condition_parser": "pandas"},
)
GOLD = {"row_condition": 'words == "gold "', "condition_parser": "pandas"}
SET = {"value_set": ["gold", "gold ", ""]}
HALVES = {"values": [False, True], "weights": [0.5, 0.5]}


def of(kind, columns, **given):
    return [(f"expect_column_{kind}", {"column": name, **given}) for name in columns.split()]


def of_pairs(kind, *pairs, **given):
    named = [dict(zip(("column_A", "column_B"), pair.split(), strict=True)) for pair in pairs]
    return [(f"expect_column_pair_values_{kind}", pair | given) for pair in named]


def of_lists(kind, *lists, **given):
    return [(f"expect_{kind}", {"column_list": names.split(), **given}) for names in lists]


Z = "value_z_scores_to_be_less_than"
IN_PANDAS = [
    *of("distinct_values_to_be_in_set", "words other", value_set=WORDS[:3]),
    *of("distinct_values_to_contain_set", "words other", value_set=["gold ", " "]),
    *of("distinct_values_to_equal_set", "constant gaps", value_set=[7]),
    *of("kl_divergence_to_be_less_than", "flag", partition_object=HALVES, threshold=0.1),
    *of("max_to_be_between", "narrow endless nothing", max_value=0.2),
    *of("max_to_be_between", "time", max_value=NOON),
    *of("min_to_be_between", "narrow gaps", min_value=0.1, strict_min=True),
    *of("mean_to_be_between", "gaps flag nothing endless", min_value=0, max_value=1),
    *of("median_to_be_between", "gaps nothing", min_value=-1),
    *of("most_common_value_to_be_in_set", "other", value_set=["gold"], ties_okay=True),
    *of("proportion_of_non_null_values_to_be_between", "words nothing", min_value=0.8),
    *of("proportion_of_non_null_values_to_be_between", "words", max_value=0.5, **NO_ROW),
    *of("proportion_of_unique_values_to_be_between", "padded gaps nothing", min_value=1),
    *of(
        "quantile_values_to_be_between",
        "gaps",
        quantile_ranges={"quantiles": [0.25, 0.75], "value_ranges": [[-2, 0], [0, 2]]},
    ),
    *of("stdev_to_be_between", "constant gaps endless nothing", max_value=0),
    *of("sum_to_be_between", "tenths flag", min_value=1, max_value=1),
    *of("sum_to_be_between", "nothing", min_value=0, max_value=0),
    *of("sum_to_be_between", "whole", min_value=0, max_value=0, **NO_ROW),
    *of("to_exist", "words absent"),
    *of("type_to_be", "whole narrow", type_="int64"),
    *of("unique_value_count_to_be_between", "words endless long", min_value=SIZE),
    *of("value_lengths_to_be_between", "words whole", min_value=1, max_value=4),
    *of("value_lengths_to_equal", "other", value=4, mostly=0.2),
    *of(Z, "constant gaps endless nothing", threshold=1, double_sided=True),
    *of(Z, "whole", threshold=-1.2, double_sided=True),
    *of(Z, "whole", threshold=-1.2, double_sided=False),
    *of("values_to_be_between", "narrow gaps endless nothing", min_value=0.1, max_value=0.2),
    *of("values_to_be_between", "time", max_value=NOON, strict_max=True),
    *of("values_to_be_between", "whole", min_value=0, mostly=0.5, **GOLD),
    *of("values_to_be_dateutil_parseable", "written"),
    *of("values_to_be_decreasing", "constant gaps", strictly=True),
    *of("values_to_be_increasing", "rising padded time"),
    *of("values_to_be_in_set", "words", **SET),
    *of("values_to_be_in_set", "narrow tenths", value_set=[0.1]),
    *of("values_to_be_in_type_list", "narrow gaps flag", type_list=["float64", "bool"]),
    *of("values_to_be_json_parseable", "words"),
    *of("values_to_be_null", "nothing words", mostly=0.1),
    *of("values_to_be_of_type", "whole gaps", type_="int64"),
    *of("values_to_be_unique", "padded words long endless nothing"),
    *of("values_to_match_json_schema", "documents", json_schema={"type": "string", "maxLength": 1}),
    *of("values_to_match_regex", "words gaps", regex=r"^\S+$|\.0"),
    *of("values_to_match_regex_list", "words", regex_list=["^g", "d$"], match_on="all"),
    *of("values_to_match_strftime_format", "written", strftime_format="%Y-%m-%d"),
    *of("values_to_not_be_in_set", "words", **SET),
    *of("values_to_not_be_in_set", "long", value_set=[2**60 + 7]),
    *of("values_to_not_be_null", "words gaps"),
    *of("values_to_not_be_null", "gaps", **NO_ROW),
    *of("values_to_not_be_outliers", "gaps constant"),
    *of("values_to_not_match_regex", "words", regex=r"\s$"),
    *of("values_to_not_match_regex_list", "words", regex_list=["^$", r"^\s"]),
    *of_pairs("a_to_be_greater_than_b", "whole gaps", "narrow tenths", or_equal=True),
    *of_pairs("to_be_equal", "words other", "gaps nothing"),
    *of_pairs("to_be_in_set", "words other", value_pairs_set=[["gold ", "gold"], [" ", "gold "]]),
    *of_lists("compound_columns_to_be_unique", "words gaps", "padded constant", "gaps nothing"),
    *of_lists("compound_columns_to_be_unique", "gaps tenths", ignore_row_if="never"),
    *of_lists("compound_columns_to_be_unique", "gaps words", ignore_row_if="any_value_is_missing"),
    *of_lists("multicolumn_sum_to_equal", "whole gaps", sum_total=0),
    *of_lists("multicolumn_values_to_be_equal", "words other"),
    *of_lists("select_column_values_to_be_unique_within_record", "words other", "gaps nothing"),
    *of_lists("table_columns_to_match_ordered_list", " ".join(ROWS), "other words"),
    ("expect_table_columns_to_match_set", {"column_set": ["words"], "exact_match": False}),
    ("expect_table_column_count_to_be_between", {"max_value": 3}),
    ("expect_table_column_count_to_equal", {"value": ROWS.shape[1]}),
    ("expect_table_row_count_to_be_between", {"min_value": 1, "max_value": 4, **GOLD}),
    ("expect_table_row_count_to_equal", {"value": SIZE}),
]
# Great Expectations has these only for databases.
IN_SQL = [
    *of("values_to_match_like_pattern", "words", like_pattern="_"),
    *of("values_to_match_like_pattern", "words", like_pattern="%!%", escape="!"),
    *of("values_to_not_match_like_pattern", "words", like_pattern=r"a\_b", escape="\\"),
    *of("values_to_match_like_pattern_list", "words", like_pattern_list=["g%", "% "]),
    *of(
        "values_to_match_like_pattern_list", "other", like_pattern_list=["g%", "% "], match_on="all"
    ),
    *of("values_to_not_match_like_pattern_list", "words whole", like_pattern_list=["", "-%"]),
    (
        "unexpected_rows_expectation",
        {"unexpected_rows_query": "select * from {batch} where words != trim(words) and gaps < 9"},
    ),
]


def validated(batch, cases):
    built = [
        registry.get_expectation_impl(kind)(**given, meta={"place": place})
        for place, (kind, given) in enumerate(cases)
    ]
    results = batch.validate(gx.ExpectationSuite("oracle", built), result_format="BASIC").results
    return sorted(results, key=lambda result: result.expectation_config.meta["place"])


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    """Gives a file of the rows, and the results on what pandas reads from it."""
    folder, context = tmp_path_factory.mktemp("awkward"), gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)

    @cache
    def results(suffix):
        file = folder / f"rows.{suffix}"
        if suffix == "csv":
            ROWS.to_csv(file, index=False)
            frame = pd.read_csv(file, parse_dates=["time"])
        else:
            ROWS.to_parquet(file)
            frame = pd.read_parquet(file)
        with closing(sqlite3.connect(database := folder / f"{suffix}.sqlite")) as con:
            frame.to_sql("rows", con)
        source = context.data_sources.add_sqlite(suffix, connection_string=f"sqlite:///{database}")
        sqlalchemy.event.listen(
            source.get_execution_engine().engine,
            "checkout",
            lambda con, *_: con.execute("pragma case_sensitive_like = true"),
        )
        table = source.add_table_asset("rows", table_name="rows")
        in_pandas = validated(context.data_sources.pandas_default.read_dataframe(frame), IN_PANDAS)
        batch = table.add_batch_definition_whole_table("rows").get_batch()
        return file, [*in_pandas, *validated(batch, IN_SQL)]

    return results


def test_every_supported_expectation_is_tried():
    tried = {kind for kind, _ in IN_PANDAS + IN_SQL}
    known = set(registry.list_registered_expectation_implementations())
    assert tried == known - set(NEEDS_ANOTHER_TABLE)


@pytest.mark.parametrize(
    ("suffix", "is_large"), [("parquet", False), ("parquet", True), ("csv", False)]
)
def test_the_verdict_is_that_of_great_expectations(tmp_path, monkeypatch, oracle, suffix, is_large):
    if is_large:
        monkeypatch.setattr(own_verdicts, "BATCH_ROWS", SIZE // 2)
        monkeypatch.setattr(own_verdicts, "WHOLE_ROWS", SIZE // 2)
    file, expected = oracle(suffix)
    workspace, cases, differences = Workspace(tmp_path, tmp_path), IN_PANDAS + IN_SQL, []
    source = open_source(workspace, locate(workspace, str(file), ReadOptions()))
    for case, ours, theirs in zip(cases, judged(source, cases), expected, strict=True):
        assert theirs.result or case[0] == "expect_column_to_exist", (case, theirs.exception_info)
        figure = theirs.result.get("observed_value")
        unexpected = (
            figure if "rows_expectation" in case[0] else theirs.result.get("unexpected_count")
        )
        is_same = (ours.passed, ours.unexpected) == (theirs.success, unexpected)
        if ours.sampled:
            assert is_large
        elif not is_same or (
            ours.statistic is not None and ours.statistic != pytest.approx(figure)
        ):
            differences.append((case, ours, theirs.success, unexpected, figure))
    assert not differences, "\n".join(map(str, differences))
