"""--as-of and backtests, for a study whose history is monthly snapshots."""

from datetime import date

import pandas as pd
import pytest
from scored_studies import command, latest
from studies import people, write_study

from risklist import RisklistError, flows

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

MONTHS = pd.date_range("2024-01-01", periods=6, freq="MS")
DAY = MONTHS[4]
HISTORY = pd.concat(people(900, seed).assign(month=month) for seed, month in enumerate(MONTHS))
SETTINGS = {
    "data": 'time = "month"\nhorizon_days = 28',
    "candidates": '["logistic", { name = "oldest", rank_by = "age" }]',
}


def test_a_run_as_of_a_day_knows_nothing_later_and_is_that_day_of_the_backtest(tmp_path):
    # Later rows differ, and so do the labels that were not known yet.
    altered = HISTORY.assign(event=HISTORY["event"].where(HISTORY["month"] < DAY, 1))
    altered["age"] = altered["age"].where(altered["month"] <= DAY, 5)
    study = write_study(tmp_path, altered, **SETTINGS)
    flows.run(study, as_of=DAY.date())
    assert latest(study, "runs").set_index("flow")["unknown_labels"]["train"] == 900
    top = latest(study, "scores").nlargest(50, "risk")
    with pytest.raises(RisklistError, match="trained on days later than 2024-04-01"):
        flows.score(study, as_of=date(2024, 4, 1))

    write_study(tmp_path, HISTORY, **SETTINGS)
    assert command("backtest", study, "--top", 50, "--from", DAY.date()) == 0
    rows = latest(study, "backtests").set_index("ranking")
    assert set(rows["as_of"]) == {DAY}
    snapshot = HISTORY[HISTORY["month"] == DAY].set_index("id")
    assert rows["expected"]["model"] == pytest.approx(top["risk"].sum())
    assert rows["events"]["model"] == snapshot["event"].sum()
    cut = snapshot["age"].nlargest(50).min()
    older, tied = (
        snapshot["event"][kept] for kept in (snapshot["age"] > cut, snapshot["age"] == cut)
    )
    assert rows["found"]["oldest"] == pytest.approx(older.sum() + (50 - len(older)) * tied.mean())
