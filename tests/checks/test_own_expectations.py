"""The oracle is Great Expectations itself, given the whole table at once."""

import json
from datetime import date

import great_expectations as gx
import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
import pytest
from great_expectations.expectations.registry import get_expectation_impl
from great_expectations.expectations.row_conditions import Column
from judging import judged
from scored_studies import command
from studies import people, write_study

from risklist.errors import SettingsError
from risklist.settings.loading import load_study
from risklist.tasks.checks import own_checks, own_verdicts
from risklist.tasks.checks.gx_calls import Expectation
from risklist.tasks.checks.own_expectations import find_expectations
from risklist.tasks.db import Workspace, connect
from risklist.tasks.past.opening import open_past
from risklist.tasks.sources.identity.repeated_keys import Keys, count_keys

ROWS = people(300).assign(
    visit=np.r_[0:100, 98:298],
    seen=pd.date_range("2024-01-01", periods=300),
    card=[*range(1000, 1299), 1000],
)
ROWS.loc[299, "age"] = 999
AGE = {"column": "age", "min_value": 0, "max_value": 120}
CASES = [
    ("column_values_to_be_between", AGE),
    ("column_values_to_be_between", AGE | {"mostly": 0.99}),
    (
        "column_values_to_be_between",
        AGE | {"max_value": 60, "row_condition": "event == 1", "condition_parser": "pandas"},
    ),
    ("column_values_to_be_between", {"column": "bmi", "max_value": 30, "mostly": 0.5}),
    ("column_values_to_not_be_null", {"column": "bmi"}),
    ("column_values_to_be_in_set", {"column": "smoker", "value_set": ["never", "former"]}),
    ("column_values_to_be_in_set", {"column": "event", "value_set": [0, 1]}),
    ("column_values_to_match_regex", {"column": "id", "regex": "^000[01]"}),
    ("column_values_to_be_unique", {"column": "card"}),
    ("column_values_to_be_unique", {"column": "bmi"}),
    ("compound_columns_to_be_unique", {"column_list": ["age", "smoker"]}),
    ("column_values_to_be_increasing", {"column": "visit"}),
    ("column_pair_values_a_to_be_greater_than_b", {"column_A": "age", "column_B": "visit"}),
    (
        "column_value_z_scores_to_be_less_than",
        {"column": "age", "threshold": 1, "double_sided": True},
    ),
    ("column_mean_to_be_between", AGE),
    ("column_stdev_to_be_between", AGE | {"max_value": 30}),
    ("column_max_to_be_between", AGE),
    ("column_median_to_be_between", AGE),
    ("column_unique_value_count_to_be_between", {"column": "card", "min_value": 300}),
    ("column_proportion_of_unique_values_to_be_between", {"column": "bmi", "min_value": 0.2}),
    ("column_distinct_values_to_contain_set", {"column": "smoker", "value_set": ["never"]}),
    ("column_values_to_be_of_type", {"column": "age", "type_": "int64"}),
    ("table_row_count_to_equal", {"value": 300}),
    ("table_column_count_to_equal", {"value": 3}),
]


def verdicts(folder, expectations, suffix="parquet", rows=ROWS, data=""):
    file = write_study(folder, rows, data=data)
    if suffix != "parquet":
        save = rows.to_csv if suffix == "csv" else rows.to_excel
        save(folder / f"history.{suffix}", index=False, na_rep="NA")
        file.write_text(file.read_text().replace("parquet", suffix))
    return judged(open_past(load_study(file), folder).history(None), expectations, codes=["id"])


@pytest.fixture(scope="module")
def oracle():
    context = gx.get_context(mode="ephemeral")
    batch = context.data_sources.pandas_default.read_dataframe(ROWS)
    return [
        batch.validate(get_expectation_impl(f"expect_{kind}")(**given)) for kind, given in CASES
    ]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_batches_give_what_the_whole_table_gives(tmp_path, monkeypatch, oracle, suffix):
    monkeypatch.setattr(own_verdicts, "BATCH_ROWS", 100)
    monkeypatch.setattr(own_verdicts, "WHOLE_ROWS", 299)
    monkeypatch.setattr("risklist.tasks.sources.identity.repeated_keys.KEYS_AT_ONCE", 100)
    found = verdicts(tmp_path, [(f"expect_{kind}", given) for kind, given in CASES], suffix)
    for case, verdict, whole in zip(CASES, found, oracle, strict=True):
        assert (verdict.passed, verdict.obstacle) == (whole.success, None), case
        assert verdict.sampled == (299 if "median" in case[0] else None), case
        assert verdict.unexpected == whole.result.get("unexpected_count"), case
        if verdict.statistic is not None:
            assert verdict.statistic == pytest.approx(whole.result["observed_value"]), case
    assert 999 not in [verdict.statistic for verdict in found]


def test_days_patterns_and_queries_count_their_rows(tmp_path):
    expectations = [
        ("expect_column_values_to_be_between", {"column": "seen", "max_value": "2024-10-24"}),
        ("expect_column_values_to_match_like_pattern", {"column": "id", "like_pattern": "00_1%"}),
        (
            "unexpected_rows_expectation",
            {"unexpected_rows_query": "select * from {batch} where age > 120"},
        ),
        (
            "unexpected_rows_expectation",
            {"unexpected_rows_query": "from {batch} except all select distinct * from {batch}"},
        ),
    ]
    assert [verdict.unexpected for verdict in verdicts(tmp_path, expectations, "csv")] == [
        2,
        200,
        1,
        0,
    ]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_cell_is_read_as_what_it_is_compared_with(tmp_path, suffix):
    """Each of these passed although rows broke it, or failed although none did."""
    row = np.arange(300)
    rows = ROWS.assign(
        plan=np.where(row % 3, "1", "2"),
        grade=np.where(row % 10, "1", "unknown"),
        dose=np.where(row % 5, 1.0, np.nan),
        lost=np.nan,
        share=np.float32(0.2),
        account=pd.array([None, *(2**60 + row[1:])], dtype="Int64"),
        id=(row + 1).astype(str),
        payer=(row + 1).astype(str),
    )

    def where(condition, parser="pandas"):
        given = {"row_condition": condition, "condition_parser": parser}
        return "column_values_to_be_null", {"column": "age", **given}

    def never(column, *values):
        return "column_values_to_not_be_in_set", {"column": column, "value_set": list(values)}

    pair = {"column_A": "plan", "column_B": "grade", "value_pairs_set": [["1", "1"], ["2", "1"]]}
    # A column that has a type is left to Great Expectations, for which "2" is not 2.
    is_typed = suffix == "parquet"
    cases = [
        (where('plan == "2"'), 100),
        (where('col("plan") == "2"', "great_expectations"), 100),
        (where("plan in [2]"), 0 if is_typed else 100),
        (where('grade == "unknown"'), 30),
        (where('grade.str.startswith("u")'), 30),
        (where('seen == "2024-02-01"'), 1),
        (where('seen < "2024-02-01"'), 31),
        (where("age > 900"), 1),
        (never("seen", "2024-01-05T00:00:00"), 1),
        (never("seen", date(2024, 1, 5)), 1),
        (never("account", 2**60 + 7), 1),
        (never("grade", "1", "none"), 270),
        (("column_values_to_not_be_null", {"column": "dose"}), 60),
        (("column_values_to_not_be_null", {"column": "lost"}), 300),
        (("column_values_to_be_between", {"column": "share", "max_value": 0.2}), 300 * is_typed),
        (("column_pair_values_to_be_equal", {"column_A": "id", "column_B": "payer"}), 0),
        (("column_pair_values_to_be_in_set", pair), 30),
    ]
    expectations = [(f"expect_{kind}", given) for (kind, given), _ in cases]
    found = verdicts(tmp_path, expectations, suffix, rows, data='features = ["age"]')
    for (case, unexpected), verdict in zip(cases, found, strict=True):
        assert (verdict.unexpected, verdict.passed) == (unexpected, not unexpected), case


STRAY = ("expect_column_values_to_not_match_regex", {"column": "tier", "regex": r"^\s|\s$"})


@pytest.mark.parametrize("suffix", ["parquet", "csv", "xlsx"])
def test_text_is_seen_with_its_spaces(tmp_path, suffix):
    rows = ROWS[:60].assign(tier=["gold ", "gold", " ", "silver"] * 15)
    rows["code"] = [str(n // 2) + "x" + " " * (n % 2) for n in range(60)]
    expectations = [
        STRAY,
        ("expect_column_values_to_not_be_null", {"column": "tier"}),
        ("expect_column_values_to_be_unique", {"column": "code"}),
    ]
    found = verdicts(tmp_path, expectations, suffix, rows)
    assert [verdict.unexpected for verdict in found] == [30, 0, 0]


def test_the_last_snapshot_is_seen_with_its_own_spaces(tmp_path):
    lines = ["id,day,tier,event", "a,2024-01-01,gold ,0", "b,2024-01-01, gold,1", " , , ,"]
    lines += ["a,2024-02-01,gold,0", "b,2024-02-01,gold ,"]
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    data = 'data = { history = "rows.csv", id = "id", time = "day", label = "event" }'
    (tmp_path / "study.toml").write_text(data)
    past = open_past(load_study(tmp_path / "study.toml"), tmp_path)
    found = [judged(rows, [STRAY])[0] for rows in (past.history(None), past.population(None))]
    assert [(verdict.unexpected, verdict.judged) for verdict in found] == [(3, 4), (1, 2)]


def test_a_figure_of_whole_numbers_can_be_saved_for_data_docs(tmp_path):
    expectations = [
        ("expect_table_row_count_to_equal", {"value": len(ROWS)}),
        ("expect_column_sum_to_be_between", {"column": "event", "min_value": 1}),
    ]
    saved = [
        json.dumps(own_checks._for_docs(v, "").result) for v in verdicts(tmp_path, expectations)
    ]
    assert [json.loads(one)["observed_value"] for one in saved] == [len(ROWS), ROWS["event"].sum()]


def test_a_condition_sees_a_small_table_whole_and_a_pattern_sees_no_time_in_a_day(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(own_verdicts, "BATCH_ROWS", 100)
    rows = ROWS.assign(rank=range(len(ROWS)), day=date(2024, 1, 5))
    upper = {"row_condition": "rank > rank.mean()", "condition_parser": "pandas"}
    expectations = [
        ("expect_column_values_to_be_between", {"column": "rank", "min_value": 150, **upper}),
        ("expect_column_values_to_match_like_pattern", {"column": "day", "like_pattern": "%-05"}),
    ]
    found = verdicts(tmp_path, expectations, rows=rows)
    assert [(verdict.unexpected, verdict.judged) for verdict in found] == [(0, 150), (0, 300)]


def test_a_result_says_when_it_saw_only_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(own_verdicts, "WHOLE_ROWS", 100)
    (verdict,) = verdicts(tmp_path, [("expect_column_median_to_be_between", AGE)])
    assert (verdict.passed, verdict.sampled) == (True, 100)


def test_an_expectation_that_cannot_be_applied_does_not_pass(tmp_path):
    misfits = [
        ("expect_column_values_to_be_between", AGE | {"column": "smoker"}),
        ("expect_column_values_to_match_regex", {"column": "id", "regex": "("}),
        ("expect_column_mean_to_be_between", AGE | {"column": "bmi"}),
    ]
    found = verdicts(tmp_path, misfits, rows=ROWS.assign(bmi=np.nan))
    assert all(verdict.obstacle and not verdict.passed for verdict in found)


def study_with(folder, checks):
    ROWS.drop(columns="event").assign(phone="1").to_parquet(folder / "today.parquet")
    return load_study(write_study(folder, ROWS, data='population = "today.parquet"', rest=checks))


def test_a_saved_suite_applies_wherever_its_columns_are(tmp_path):
    expectations = [
        gxe.ExpectColumnValuesToBeBetween(**AGE, severity="warning"),
        gxe.ExpectColumnValuesToBeBetween(
            column="age", max_value=60, row_condition=Column("event") == 1
        ),
        gxe.ExpectColumnValuesToNotBeNull(column="phone"),
    ]
    suite = gx.ExpectationSuite(name="members", expectations=expectations)
    (tmp_path / "suite.json").write_text(json.dumps(suite.to_json_dict()))
    wanted = find_expectations(study_with(tmp_path, '[checks]\nsuite = "suite.json"'))
    assert [(placement.table, placement.expectation.severity) for placement in wanted] == [
        ("history", "warning"),
        ("population", "warning"),
        ("history", "critical"),
        ("population", "critical"),
    ]
    (verdict,) = verdicts(tmp_path, [(wanted[2].expectation.type, wanted[2].expectation.kwargs)])
    assert verdict.unexpected == len(ROWS.query("event == 1 and age > 60")) > 0


def test_a_parameter_takes_its_value_from_the_suite(tmp_path):
    bounded = gxe.ExpectColumnValuesToBeBetween(column="age", max_value={"$PARAMETER": "oldest"})
    suite = gx.ExpectationSuite("members", [bounded], suite_parameters={"oldest": 120})
    (tmp_path / "suite.json").write_text(json.dumps(suite.to_json_dict()))
    wanted = find_expectations(study_with(tmp_path, '[checks]\nsuite = "suite.json"'))
    assert [placement.expectation.kwargs["max_value"] for placement in wanted] == [120, 120]


@pytest.mark.parametrize(
    "keys",
    [
        'type = "expect_column_values_to_be_null"\ncolumn = "age"\ncondition_parser = "pandas"\n'
        """row_condition = 'event == 1 and smoker != "phone"'""",
        'type = "unexpected_rows_expectation"\n'
        'unexpected_rows_query = "select * from {batch} where event = 1 and age < 18"',
    ],
)
def test_a_condition_or_query_on_the_label_is_not_put_to_the_population(tmp_path, keys):
    wanted = find_expectations(study_with(tmp_path, f"[[checks.expect]]\n{keys}"))
    assert [placement.table for placement in wanted] == ["history"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            'type = "expect_column_values_to_be_betwen"',
            "Did you mean 'expect_column_values_to_be_between'",
        ),
        (
            'type = "ExpectColumnValuesToBeUnique"\ncolumn = "agee"',
            "no column agee|the column agee",
        ),
        (
            'type = "expect_column_values_to_be_unique"\ncolumn = "phone"\non = "history"',
            "history has no column phone",
        ),
        (
            'type = "expect_column_values_to_be_unique"\ncolumn = "age"\non = "pop"',
            "which is no table",
        ),
        ('type = "expect_column_values_to_be_unique"\ncolumn = "age"\nmostlyy = 1', "mostlyy"),
        ('type = "expect_column_values_to_be_in_set"\ncolumn = "age"', "value_set: field required"),
        (
            'type = "expect_column_values_to_be_unique"\ncolumn = "age"\n'
            'mostly = { "$PARAMETER" = "share" }',
            "PARAMETER that cannot be filled: .*share",
        ),
    ],
)
def test_a_mistake_is_a_settings_error(tmp_path, keys, message):
    with pytest.raises(SettingsError, match=message):
        find_expectations(study_with(tmp_path, f"[[checks.expect]]\n{keys}"))


def test_a_failure_is_told_in_words_that_fit_it(tmp_path):
    condition = (Column("event") == 1) & Column("bmi").is_not_null()
    saved = gxe.ExpectColumnDistinctValuesToBeInSet(
        column="smoker", value_set=["never"], row_condition=condition, severity="warning"
    ).configuration.to_json_dict()
    (verdict,) = verdicts(tmp_path, [(saved["type"], saved["kwargs"])])
    expectation = Expectation(saved["type"], saved["kwargs"], "warning")
    others = ROWS.query("event == 1 and bmi.notna() and smoker != 'never'")["smoker"].nunique()
    assert own_checks._result("", "history", expectation, verdict, "").message.endswith(
        f"where (event == 1 and bmi is not null)) in {others} of its different values."
    )


def test_what_init_suggests_holds_today_and_catches_a_change(tmp_path):
    rows = people(3000)[["id", "age", "smoker", "event"]].assign(visits=np.arange(3000) % 7)
    rows.to_csv(file := tmp_path / "people.csv", index=False)
    assert command("init", file, "--label", "event", "-o", tmp_path / "new.toml") == 0
    wanted = find_expectations(load_study(tmp_path / "new.toml"))
    suggested = [(p.expectation.type, p.expectation.kwargs) for p in wanted if p.table == "history"]
    assert [verdict.passed for verdict in verdicts(tmp_path, suggested, "csv", rows)] == [True] * 3
    changed = rows.assign(age=rows["age"] * 12, smoker="Y", visits=np.nan)
    assert not any(verdict.passed for verdict in verdicts(tmp_path, suggested, "csv", changed))


def test_init_suggests_no_set_that_stray_spaces_would_fail(tmp_path):
    rows = people(3000)[["id", "smoker", "event"]]
    rows.loc[2000, "smoker"] = "never "
    rows.to_csv(file := tmp_path / "people.csv", index=False)
    assert command("init", file, "--label", "event", "-o", tmp_path / "new.toml") == 0
    wanted = find_expectations(load_study(tmp_path / "new.toml"))
    assert {p.expectation.type for p in wanted} == {"expect_column_values_to_not_be_null"}


@pytest.mark.parametrize("columns", [["a"], ["b"], ["none"], ["a", "b"]])
def test_keys_are_counted_alike_in_many_piles_and_shares(tmp_path, monkeypatch, columns):
    monkeypatch.setattr("risklist.tasks.sources.identity.repeated_keys.KEYS_AT_ONCE", 10)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": rng.choice([-0.0, *range(900)], 1500),
            "b": rng.choice(["x", "y", "z", None], 1500),
            "none": np.nan,
        }
    )
    filled = frame[columns].dropna(how="all")
    with connect(Workspace(tmp_path)) as con:
        con.register("people", frame)
        has_key = " or ".join(f"{name} is not null" for name in columns)
        found = count_keys(con, "people", columns, len(frame), tmp_path, has_key=has_key)
    assert found == Keys(
        len(filled.drop_duplicates()), len(filled), filled.duplicated(keep=False).sum()
    )


def test_long_keys_are_counted_within_the_memory_limit(tmp_path):
    rows = "(select (range % 2999999)::varchar || repeat('x', 300) as a from range(3000000))"
    with connect(Workspace(tmp_path, memory_limit="320MB", threads=2)) as con:
        assert count_keys(con, rows, ["a"], 3_000_000, tmp_path) == Keys(2_999_999, 3_000_000, 2)
