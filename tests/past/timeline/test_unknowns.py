"""What must not pass for known: days that are not over, late rows, and dates in disguise."""

from datetime import date, timedelta

import pandas as pd
import pytest
from timelines import DAY, made_up, opened

from risklist.tasks.past.timeline.at_risk import complete_before
from risklist.tasks.past.timeline.calendar import Activity, Arrival, labels_known_before

AS_OF = date(2023, 7, 12)


@pytest.mark.parametrize("days_ahead", [0, 1, 3, 60])
def test_a_day_that_is_not_over_is_never_complete(days_ahead):
    days = [AS_OF - timedelta(days=back) for back in range(20)]
    daily = Activity(Arrival(day, day, 1) for day in days)
    assert labels_known_before(daily, AS_OF + timedelta(days=days_ahead), today=AS_OF) == AS_OF


@pytest.mark.parametrize(("delay_days", "waited"), [(None, 10), (2, 10), (15, 15)])
def test_labels_wait_for_the_later_of_known_and_delay_days(tmp_path, delay_days, waited):
    frames = made_up(0)
    frames["claims"]["loaded"] = frames["claims"]["at"] + 10 * DAY
    late = {"claims": {"known": "loaded", "delay_days": delay_days}}
    assert (
        AS_OF - complete_before(opened(tmp_path, frames, events=late).tables, AS_OF)
    ).days == waited


def test_the_day_follows_any_table_and_labels_stop_with_the_predicted_events(tmp_path):
    """One long gap in the claims does not make their silence at the end a usual one."""
    frames = made_up(0, visits=4000)
    at = frames["claims"]["at"]
    frames["claims"] = frames["claims"][
        (at < "2023-08-05") & ~at.between("2023-03-01", "2023-04-10")
    ]
    past = opened(tmp_path, frames)
    assert past.population(None).as_of == (frames["visits"]["at"].max() + DAY).date()
    assert past.coverage(None).complete_before == date(2023, 8, 5)


def test_entities_dates_that_are_not_read_as_dates_are_not_learnt_from(tmp_path):
    frames = made_up(0)
    members, left = frames["members"], frames["members"]["left"]
    members.assign(
        as_number=pd.to_numeric(left.dt.strftime("%Y%m%d")),
        among_words=left.dt.strftime("%Y-%m-%d").fillna("active"),
        as_month=left.dt.strftime("%Y-%m"),
        income=20_000_000 + 1237.5 * members["age"],
    ).to_parquet(tmp_path / "members.parquet")
    history = opened(tmp_path, frames, timeline={"entities": "members.parquet"}).history(AS_OF)
    assert {"age", "income", "plan"} <= set(history.feature_names)
    for name in ("as_number", "among_words", "as_month"):
        assert not [feature for feature in history.feature_names if name in feature]
        assert any(f"{name} is left out: '202" in text for text in history.warnings)
