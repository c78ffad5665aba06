"""A history that fails a check stops the run, and the last good results stay."""

import shutil

import numpy as np
import pytest
from studies import people, query, write_study

from risklist import CheckError
from risklist.cli import execute
from risklist.flows import train

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

GOOD = people(2500)
CASES = int(GOOD["event"].sum())
FIRST = GOOD.index < 3
QUICK = "[scoring]\nstrata = [0.1]\n"
FAULTS = {
    "history_rows": (GOOD[:0], {}, 0, "has no rows"),
    "label_values: one": (GOOD.assign(event=0), {}, 1, "expected exactly two values"),
    "label_values: three": (
        GOOD.assign(event=GOOD["event"].mask(FIRST, 9)),
        {},
        3,
        "If one means unknown, add it to read.missing",
    ),
    "positive_label_known: not named": (
        GOOD.assign(event=np.where(GOOD["event"], "ill", "well")),
        {},
        0,
        "Name the one that means a case in data.positive",
    ),
    "positive_label_known: absent": (
        GOOD,
        {"data": 'positive = "ill"'},
        0,
        "No row of event is 'ill'",
    ),
    "enough_cases": (
        GOOD,
        {"rest": "[checks]\nmin_cases = 500"},
        CASES,
        f"History has {CASES} cases; expected at least 500",
    ),
    "prevalence: high": (
        GOOD,
        {"rest": "[checks]\nprevalence = [0.001, 0.01]"},
        CASES / 2500,
        "to 1%. If history is already a case/control sample, set data.population_rate",
    ),
    "prevalence: declared": (
        GOOD,
        {"data": "population_rate = 0.001", "rest": "[checks]\nprevalence = [0.01, 0.1]"},
        0.001,
        "data.population_rate is 0.1%; expected 1% to 10%",
    ),
    "history_ids_present": (GOOD.assign(id=GOOD["id"].mask(FIRST)), {}, 3, "id is missing in 3"),
    "history_ids_unique": (GOOD.assign(id=GOOD["id"].mask(FIRST, "x")), {}, 2, "set data.time"),
    "history_times_present": (
        GOOD.assign(day=np.where(FIRST, None, "2024-01-01")),
        {"data": 'time = "day"'},
        3,
        "day is missing in 3 rows",
    ),
    "training_period_cases": (
        GOOD.assign(day="2024-01-01"),
        {"data": 'time = "day"'},
        0,
        "the training period has 0 cases",
    ),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    study = write_study(tmp_path_factory.mktemp("good"), GOOD, rest=QUICK)
    train(study)
    return study


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_check_exits_1_is_recorded_and_changes_no_result(fault, trained, tmp_path, capsys):
    history, settings, observed, message = FAULTS[fault]
    shutil.copy(trained.parent / "results.duckdb", tmp_path)
    study = write_study(tmp_path, history, **settings)

    assert execute(["train", str(study)]) == 1

    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out
    failed = query(study, "from risklist.checks join risklist.runs using (run_id) where not passed")
    assert failed[["name", "status"]].to_numpy().tolist() == [[fault.partition(":")[0], "failed"]]
    assert failed["observed"].item() == pytest.approx(observed)
    for table in ("models", "latest_lift_strata"):
        assert query(study, f"from risklist.{table}").equals(
            query(trained, f"from risklist.{table}")
        )


def test_a_sample_that_is_not_as_designed_stops_the_run(tmp_path, monkeypatch):
    # Too low a draw leaves the controls short.
    monkeypatch.setattr(
        "risklist.tasks.past.drawing._limit",
        lambda wanted, available: 2**64 - 1 if wanted == CASES else 2**60,
    )
    study = write_study(tmp_path, GOOD)
    with pytest.raises(CheckError, match="The sample's rate is"):
        train(study)
    assert query(study, "from risklist.checks where not passed")["name"].tolist() == ["sample_rate"]
