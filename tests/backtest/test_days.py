from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from risklist.errors import CheckError, SettingsError
from risklist.tasks.backtest.days import choose_days, lists_a_model, untrained_days
from risklist.tasks.backtest.listing import time_left
from risklist.tasks.past.event import Event
from risklist.tasks.store.backtests import Backtest
from risklist.wording.backtest_sentences import (
    backtest_line,
    backtest_sentences,
    counted_again,
    would_it_have_worked,
)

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
    total = {"people": 1000, "events": 200, "listed": 100, "found": 60, "expected": 90, "lists": 3}
    row = dict(zip(("gain", "gain_low", "gain_high"), gain, strict=True), ranking="oldest")
    _, compared, calibration = backtest_sentences(total | {"others": [60 - gain[0]]}, [row], [])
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


def replayed(days, model, rule, interval):
    counts = {"people": 1000, "events": 200, "listed": 100, "expected": 30}
    rows = [
        counts | {"as_of": day, "ranking": ranking, "found": found}
        for ranking, finds in (("model", model), ("oldest", rule))
        for day, found in zip(days, finds, strict=True)
    ]
    gain = {"gain": sum(model) - sum(rule), "gain_low": interval[0], "gain_high": interval[1]}
    return Backtest({}, rows, [gain | {"ranking": "oldest"}])


def test_weekly_lists_are_won_and_lost_by_the_month():
    days = [date(2024, month, day) for month in (1, 2, 3, 4) for day in (1, 8)]
    backtest = replayed(days, [9, 1, 5, 5, 2, 2, 9, 9], [2, 3, 6, 4, 3, 3, 1, 1], (-3, 40))
    assert [backtest_line(line)[-1] for line in backtest.lines] == ["+5", "0", "-2", "+16"]
    assert "won 2 of the 4 months, lost 1 and tied 1." in backtest.sentences(None)[1]
    assert would_it_have_worked(backtest.total, backtest.gains) == (
        "Too close to tell: the model's lists would have found 42 events, against 23 for the rule "
        "oldest."
    )


@pytest.mark.parametrize(
    ("pair", "ends", "said"),
    [
        ("ab", (-3, -1), "backtest finds the model ahead, and the held-out rows find oldest ahead"),
        ("ba", (1, 3), "held-out rows find oldest ahead"),
        ("ab", (-1, 1), "held-out rows find no clear difference"),
        ("ba", (-3, -1), ""),
    ],
)
def test_two_tests_that_differ_are_not_left_without_a_word(pair, ends, said):
    keys = ("model_id", "other_model_id", "lift_difference_low", "lift_difference_high")
    summary = SimpleNamespace(
        models=[{"model_id": "a", "name": "logistic"}, {"model_id": "b", "name": "oldest"}],
        tables={"comparisons": [dict(zip(keys, (*pair, *ends), strict=True), top_fraction=0.03)]},
        headline_top=0.03,
    )
    words = replayed(DAYS, [9] * 15, [5] * 15, (40, 80)).against_held_out(summary)
    assert len(words) == bool(said)
    assert all(said in text and "Go by the backtest" in text for text in words)


def test_lists_whose_windows_overlap_are_said_to_count_an_event_again():
    weekly = [date(2024, 1, day) for day in (1, 8, 15)]
    cases = ((weekly, 30), (weekly, 7), (DAYS, 31), (weekly[:1], 30), (weekly, None))
    assert [bool(counted_again(*case)) for case in cases] == [True, False, False, False, False]
    backtest = replayed(weekly, [9] * 3, [5] * 3, (4, 20))
    for horizon, is_said in ((30, True), (7, False)):
        event = Event(name="orders", case="any event", goal="cause", horizon_days=horizon)
        dated = replace(backtest, event=event)
        assert ("several lists" in dated.sentences(None)[0]) == is_said
        found = "average list of 100 people, the model would have found 9 orders, against 5 for"
        assert (found in would_it_have_worked(dated.total, dated.gains)) == is_said
        assert "its chances there were too high" in " ".join(dated.sentences(None))


@pytest.mark.parametrize(
    ("model", "rule", "cells"),
    [
        (622, 364.50001, ["622", "365", "+257"]),
        (622, 364.49999, ["622", "364", "+258"]),
        (621, 364.5, ["621", "364", "+257"]),
        (622, 365.5, ["622", "366", "+256"]),
        (50, 3.44, ["50", "3.4", "+46.6"]),
    ],
)
def test_a_lead_is_the_difference_of_the_figures_beside_it(model, rule, cells):
    backtest = replayed(DAYS[:1], [model], [rule], (10, 300))
    assert backtest_line(backtest.total)[-3:] == cells
    assert f"found {cells[1]}: the model found {cells[2][1:]} more" in backtest.sentences(None)[1]


@pytest.mark.parametrize(
    ("days", "retrain_every", "said"),
    [
        (14, 1, "The other 14 days will take about 42 minutes"),
        (29, 30, "The other 29 days will take about 29 minutes"),
        (30, 30, "The other 30 days will take about 32 minutes"),
        (1, 2, "The last day will take a minute or so"),
    ],
)
def test_the_time_left_counts_a_fit_only_for_the_days_that_train(days, retrain_every, said):
    assert time_left(days, retrain_every, training=120, listing=60).startswith(said)
