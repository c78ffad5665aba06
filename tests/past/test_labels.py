"""Labels with more than two values, and columns that give a label away."""

import pandas as pd
import pytest
from scored_studies import command
from studies import write_study

from risklist import CheckError, SettingsError
from risklist.settings.loading import load_study
from risklist.tasks.past.opening import open_past


def rows(*labels):
    return pd.DataFrame(
        {"id": range(600), "age": range(600), "event": labels * (600 // len(labels))}
    )


def past(folder, history, data):
    return open_past(load_study(write_study(folder, history, data=data)), folder)


@pytest.mark.parametrize(
    ("labels", "data", "expected"),
    [
        (("<30", ">30", "no", ""), 'positive = "<30"\nnegative = ["NO", ">30"]', (2, 150, 300)),
        (("<30", ">30", "NO", "?!"), 'positive = "<30"\nnegative = ["NO", ">30"]', (3, 150, 300)),
        ((">30", "NO"), 'positive = "<30"\nnegative = ["NO", ">30"]', (1, 0, 600)),
        (("<30", "NO"), 'positive = "<3"\nnegative = "NO"', (3, 0, 300)),
        ((0, 1, 2), "negative = [0, 2]", (2, 200, 400)),
        (("major", "minor", "none"), 'positive = "major"', (3, 200, 400)),
        (("major", "minor", "NA"), 'positive = "major"\nnegative = ["minor", "NA"]', (2, 200, 400)),
        (("yes", "no", "None"), "", (2, 200, 200)),
    ],
)
def test_only_named_values_are_controls(tmp_path, labels, data, expected):
    found = past(tmp_path, rows(*labels), data).history(None).labels
    assert (found.kinds, found.cases, found.controls) == expected


def test_a_case_cannot_be_negative(tmp_path):
    with pytest.raises(SettingsError, match="cannot also be negative"):
        past(tmp_path, rows(0, 1), 'negative = ["no", "yes"]').history(None)


def test_a_backtest_refuses_a_third_value_on_its_last_day(tmp_path):
    history = rows(0, 1).assign(day=["2024-01-01"] * 300 + ["2024-02-01"] * 300)
    history.loc[599, "event"] = 2
    with pytest.raises(CheckError, match=r"data\.negative"):
        past(tmp_path, history, 'time = "day"').labelled_days()


def test_init_and_evaluate_lead_to_the_flag_and_take_it(tmp_path, capsys):
    rows("<30", ">30", "NO").to_csv(file := tmp_path / "rows.csv", index=False)
    for name, *more in (("init", "-o", tmp_path / "s.toml"), ("evaluate", "--score", "age")):
        words = name, file, "--label", "event", "--positive", "<30", *more
        assert command(*words) == 1
        assert "all that are no event in --negative" in capsys.readouterr().err
        assert command(*words, "--negative", "NO", ">30") == 0
    assert load_study(tmp_path / "s.toml").data.negative == ("NO", ">30")


def test_init_leaves_out_a_column_that_is_filled_just_for_cases(tmp_path):
    table = rows(0, 0, 1).assign(age=lambda t: t.age % 40, bmi=[None, 20, 30, 25] * 150)
    table["left_on"] = table["event"].map({1: "2024-01-13"})
    table.to_csv(file := tmp_path / "rows.csv", index=False)
    assert command("init", file, "--label", "event", "-o", tmp_path / "s.toml") == 0
    assert load_study(tmp_path / "s.toml").data.ignore == ("left_on",)
