import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import metrics

from risklist.cli import execute

COUNT = 2000


def scored():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=COUNT)
    risk = expit(1.5 * signal - 3.5)
    return pd.DataFrame(
        {
            "y": (rng.random(COUNT) < risk).astype(int),
            "good": risk,
            "twin": expit(1.5 * signal - 3.5 + 0.2 * rng.normal(size=COUNT)),
            "points": rng.integers(0, 100, COUNT),
        }
    )


ROWS = scored()
FOUND = ROWS.sort_values("good", ascending=False)["y"].cumsum().to_numpy()
CASES = FOUND[-1]


@pytest.fixture
def evaluate(tmp_path, capsys):
    def run(flags, rows=ROWS, status=0):
        rows.to_csv(tmp_path / "scores.csv", index=False)
        arguments = ["evaluate", str(tmp_path / "scores.csv"), "--label", "y", *flags.split()]
        assert execute(arguments) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def as_json(evaluate):
    def run(flags, rows=ROWS):
        text = evaluate(f"--format json {flags}", rows).out
        return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))

    return run


def test_csv_is_the_default_strata_under_the_tables_names(evaluate):
    strata = pd.read_csv(io.StringIO(evaluate("--score good --score points --format csv").out))
    assert " ".join(strata.columns[:10]) == (
        "model top_fraction people events precision recall lift lift_low lift_high min_risk"
    )
    assert strata["model"].tolist() == ["good"] * 109 + ["points"] * 109
    good = strata[:109]
    assert good["people"].tolist() == [*range(2, 20, 2), *range(20, COUNT + 1, 20)]
    assert good["events"].tolist() == FOUND[good["people"] - 1].tolist()


def test_metrics_are_scikit_learns(as_json):
    found = as_json("--score good points --top 0.1 --threshold 0.2")
    assert found["metrics"]["good"]["log_loss"] == pytest.approx(
        metrics.log_loss(ROWS["y"], ROWS["good"])
    )
    assert found["metrics"]["points"] == pytest.approx(
        {
            "roc_auc": metrics.roc_auc_score(ROWS["y"], ROWS["points"]),
            "average_precision": metrics.average_precision_score(ROWS["y"], ROWS["points"]),
        }
    )
    f1 = metrics.f1_score(ROWS["y"], ROWS["good"] >= 0.2)
    assert found["at_threshold"]["good"]["f1"] == pytest.approx(f1)
    assert {row["model"] for row in found["calibration"]} == {"good"}


def test_a_population_rate_equals_repeating_the_controls(as_json):
    repeated = ROWS.loc[ROWS.index.repeat(np.where(ROWS["y"], 1, 5))]
    flags = "--score good --top 0.01,0.2 --recall 0.8 --budget 300 --cost 1"
    whole = as_json(flags, repeated)
    weighted = as_json(f"{flags} --population-rate {CASES / len(repeated)}")
    assert weighted["metrics"]["good"] == pytest.approx(whole["metrics"]["good"], rel=1e-4)
    assert weighted["people_for_recall"] == whole["people_for_recall"]
    for part in ("lift_strata", "budgets"):
        events = [[row["events"] for row in found[part]] for found in (weighted, whole)]
        assert events[0] == pytest.approx(events[1])


def test_a_recall_target_gives_the_fewest_people_who_reach_it(as_json):
    found = as_json("--score good --top 0.1 --recall 0.8")["people_for_recall"]
    assert found == {"good": np.argmax(FOUND >= 0.8 * CASES) + 1}


@pytest.mark.parametrize(("budget", "contacted"), [(301, 150), (1, 0), (10**6, COUNT)])
def test_a_budget_buys_whole_contacts_from_the_top(as_json, budget, contacted):
    funnel = "--cost 2 --reach 0.5 --participation 0.4 --efficacy 0.3"
    (row,) = as_json(f"--score good --top 0.1 --budget {budget} {funnel}")["budgets"]
    prevented = np.r_[0, FOUND][contacted] * 0.06
    names = ("contacted", "cost", "reached", "participating", "events_prevented")
    expected = [contacted, 2 * contacted, contacted / 2, contacted / 5, prevented]
    assert [row[name] for name in names] == pytest.approx(expected)
    assert row["events_prevented_low"] - 1e-9 <= prevented <= row["events_prevented_high"] + 1e-9


def test_the_interval_on_events_prevented_is_that_of_the_count(as_json):
    (row,) = as_json("--score good --top 0.1 --budget 1000 --cost 1 --efficacy 0.5")["budgets"]
    exact = binomtest(FOUND[999], 1000).proportion_ci()
    ends = [row["events_prevented_low"], row["events_prevented_high"]]
    assert ends == pytest.approx([500 * exact.low, 500 * exact.high], rel=0.02)
    assert row["events_prevented_at_random"] == pytest.approx(CASES / 4)


def test_a_wanted_event_is_gained_but_no_one_has_it_twice(as_json, evaluate):
    flags = "--score good --top 0.1 --cost 1 --goal cause --budget"
    (row,) = as_json(f"{flags} 1000 --efficacy 1.5")["budgets"]
    assert row["events_prevented"] == pytest.approx(1.5 * FOUND[999])
    (row,) = as_json(f"{flags} 20 --efficacy 5")["budgets"]
    assert row["events_prevented"] == 20 - FOUND[19] < 5 * FOUND[19]
    assert row["events_prevented_low"] <= row["events_prevented"] <= row["events_prevented_high"]
    (half,) = as_json(f"{flags} 20 --efficacy 5 --reach 0.5")["budgets"]
    for figure in ("", "_low", "_high", "_at_random"):
        key = f"events_prevented{figure}"
        assert half[key] == pytest.approx(row[key] / 2)
    assert "prevent" not in "".join(evaluate(f"{flags} 20")).lower()


def test_a_list_with_no_events_still_has_an_interval(as_json):
    backwards = ROWS.assign(good=-ROWS["y"])
    (row,) = as_json("--score good --top 0.1 --budget 50 --cost 1", backwards)["budgets"]
    assert row["events_prevented"] == row["events_prevented_low"] == 0
    assert 2 < row["events_prevented_high"] < 4


def test_the_tables_say_in_words_which_differences_are_noise(evaluate):
    printed = evaluate("--score twin points good --top 0.05 --recall 0.5 --budget 9 --cost 1")
    said = " ".join(printed.out.split())
    assert "In the top 5%, the difference between twin and good may be noise" in said
    assert "In the top 5%, good finds more events than points" in said
    assert "People needed to reach 50% of the events" in said
    assert "With no --efficacy" in printed.err


def test_text_labels_and_row_order_change_nothing(evaluate):
    worded = ROWS.assign(y=np.where(ROWS["y"], "ill", "well"))[::-1]
    flags = "--score points --top 0.033 0.5 --format csv"
    assert evaluate(f"{flags} --positive ill", worded).out == evaluate(flags).out


def test_rows_with_no_label_are_left_out_and_counted(as_json):
    unlabelled = pd.DataFrame({"y": None, "good": [0.99, None], "points": 1})
    found = as_json("--score good --top 0.01", pd.concat([unlabelled, ROWS]))
    assert (found["unknown_labels"], found["cases"], found["controls"]) == (2, CASES, COUNT - CASES)
    assert found["lift_strata"][0]["events"] == FOUND[19]


def test_a_constant_score_has_lift_one_and_no_slope(as_json):
    found = as_json("--score good --top 0.01", ROWS.assign(good=0))
    assert found["lift_strata"][0]["lift"] == pytest.approx(1)
    assert found["metrics"]["good"]["calibration_slope"] is None


@pytest.mark.parametrize(
    ("flags", "rows", "status", "message"),
    [
        ("", ROWS.assign(good=ROWS["good"][3:]), 1, "good is missing in 3 labelled rows"),
        ("", ROWS.assign(y=ROWS.index % 3), 1, "expected exactly two values"),
        ("", ROWS.assign(y=0), 1, "expected exactly two values"),
        ("", ROWS[:0], 1, "has no rows"),
        ("", ROWS.assign(y=ROWS["y"] + 1), 2, "--positive"),
        ("", ROWS.assign(good="high"), 2, "'high'"),
        ("", ROWS.assign(good="7%"), 2, 'set --strip "%".\n'),
        ("--positive ill", ROWS, 2, "--positive"),
        ("--score god", ROWS, 2, "Did you mean 'good'?"),
        ("--top 3", ROWS, 2, "--top is '3', but should be less than or equal to 1. Write 3% as"),
        ("--population-rate 1.5", ROWS, 2, "--population-rate is '1.5', but should be less"),
        ("--recall 80", ROWS, 2, "Write 80% as 0.8"),
        ("--budget 100", ROWS, 2, "--budget and --cost go together"),
        ("--reach 0.3", ROWS, 2, "--reach needs --budget and --cost"),
        ("--budget 100 --cost 0", ROWS, 2, "--cost is '0', but should be greater than 0"),
    ],
)
def test_a_mistake_gets_a_message_and_no_figures(evaluate, flags, rows, status, message):
    printed = evaluate(f"--score good {flags}", rows, status)
    assert message in printed.err
    assert not printed.out


def test_evaluating_needs_no_prefect(tmp_path):
    ROWS.to_parquet(tmp_path / "scores.parquet")
    script = (
        "import sys; sys.modules.update(prefect=None, great_expectations=None);"
        "from risklist.cli import main; main()"
    )
    flags = "evaluate scores.parquet --label y --score good --top 0.01 --format csv"
    command = [sys.executable, "-c", script, *flags.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[1].startswith(f"good,0.01,20,{FOUND[19]},")


def test_scores_are_compared_at_the_budget(as_json, evaluate):
    # One score is perfect for its first 60 people and then backwards, so it wins only at the top.
    first = ROWS["y"].where(ROWS["y"].cumsum() <= 60, -ROWS["y"])
    rows, flags = ROWS.assign(early=first), "--score early good"
    assert as_json(flags, rows)["best_first"] == ["early", "good"]
    found = as_json(flags := f"{flags} --budget 1401 --cost 2", rows)
    assert found["best_first"] == ["good", "early"]
    (row,) = (row for row in found["comparisons"] if row["top_fraction"] == 700 / COUNT)
    assert row["lift_difference"] == pytest.approx((60 - FOUND[699]) / 700 / (CASES / COUNT))
    said = evaluate(flags, rows).out
    assert "good finds the most events in the 700 people that the budget buys" in said
    assert f"They find {FOUND[699]} and 60 events." in said


def test_no_stratum_of_a_handful_of_rows_is_printed_unasked(evaluate):
    def tops(flags):
        lift = evaluate(f"--score good {flags}").out.split("Lift of")[1].split("Calibration")[0]
        return [line.split()[0] for line in lift.splitlines()[3:] if line]

    # The top 1% is 20 rows, and the top 2% is 40.
    assert tops("")[0] == "2%"
    assert tops("--top 0.001") == ["0.1%", "100%"]
    assert tops("--population-rate 0.001")[0] in ("1%", "2%")
