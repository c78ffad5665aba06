from datetime import date, timedelta

import pytest

from risklist.errors import CheckError, SettingsError
from risklist.tasks.backtest.days import choose_days, lists_a_model, untrained_days
from risklist.tasks.store.backtests import Backtest
from risklist.wording.backtest_sentences import backtest_line, backtest_sentences

DAYS = [date(2023 + month // 12, month % 12 + 1, 1) for month in range(15)]


def test_both_ends_are_included_and_the_default_is_the_last_twelve():
    assert choose_days(DAYS, first=DAYS[1], last=DAYS[3]) == DAYS[1:4]
    assert choose_days(DAYS, first=None, last=None) == DAYS[3:]
    with pytest.raises(SettingsError, match="run from 2023-01-01 to 2024-03-01"):
        choose_days(DAYS, first=date(2025, 1, 1), last=None)


def test_days_that_could_not_be_trained_on_are_named():
    failures = {DAYS[0]: "Few.", DAYS[1]: "Still few.", DAYS[5]: "Odd."}
    early, late = untrained_days(failures, first_listed=DAYS[2])
    assert "up to 2023-02-01 are left out" in early
    assert "as of 2023-06-01, so the one before it served. Odd." in late
    with pytest.raises(CheckError, match="As of 2023-06-01: Odd"):
        list(untrained_days(failures, first_listed=None))


@pytest.mark.parametrize(
    ("gain", "said"),
    [
        ((30, 10, 50), "the model found 30 more (95% interval 10 to 50)"),
        ((-30, -50, -10), "the model found 30 fewer (95% interval 10 to 50)"),
        ((5, -10, 20), "may be noise: the model's gain lies between -10 and 20"),
    ],
)
def test_a_gain_is_claimed_only_beyond_its_interval(gain, said):
    total = {"people": 1000, "events": 200, "listed": 100, "found": 60, "expected": 90}
    row = dict(zip(("gain", "gain_low", "gain_high"), gain, strict=True), ranking="oldest")
    _, compared, calibration = backtest_sentences(total | {"others": [60 - gain[0]]}, 3, [row])
    assert said in compared
    assert "too high" in calibration


def test_daily_lists_get_a_model_a_month_and_are_shown_by_month():
    year = [date(2023, 1, 1) + timedelta(days=step) for step in range(365)]
    weekdays = [day for day in year if day.isoweekday() < 6]
    assert [lists_a_model(days) for days in (year, weekdays, year[::7], DAYS)] == [30, 22, 1, 1]
    assert choose_days(year, first=None, last=None) == year[-90:]
    counts = dict.fromkeys(("people", "events", "listed", "found", "expected"), 1)
    rows = [counts | {"as_of": day, "ranking": "model"} for day in year]
    lines = [backtest_line(line)[:2] for line in Backtest({}, rows, []).lines]
    assert (len(lines), lines[1]) == (12, ["February 2023", "28"])
