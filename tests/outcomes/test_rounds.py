import json
from dataclasses import replace
from datetime import date, datetime

import pytest
from used_lists import scoring, used

from risklist import SettingsError
from risklist.tasks.outcomes.from_events import reason_to_wait
from risklist.tasks.outcomes.observing import population_rate
from risklist.tasks.outcomes.recording import Changes
from risklist.tasks.outcomes.rounds import Request, Round, asked_rounds, require_one_day
from risklist.tasks.past.event import ANY, Event
from risklist.tasks.past.past import Coverage

FIRST = used(1, 0, outcomes_run_id="outcomes1", unknown_people=0)
SECOND = used(2, 30)
RECORD = {"recorded_events": 50, "recorded_others": 950}


def asked(lists, /, **request):
    rounds = asked_rounds(lists, [scoring(2), scoring(1)], "s", Request(**request))
    require_one_day(rounds)
    return [found.list_ids or found.scoring.run_id for found in rounds]


@pytest.mark.parametrize(
    ("changes", "vanished"),
    [
        ({"confirmed": 4, "denied": 46, "restated": 950, "late": 45}, 46),  # The next month's.
        ({"restated": 950, "late": 45}, 50),  # The same, without those who have left.
        ({"confirmed": 48, "denied": 2, "restated": 950, "late": 1}, 2),  # A correction.
        ({"confirmed": 50, "restated": 950, "late": 3}, 0),  # Late events.
        ({"restated": 3, "late": 3}, 0),  # Those alone.
        ({}, 0),  # Other people.
        ({"confirmed": 50, "restated": 950}, 0),  # A repeat.
    ],
)
def test_only_outcomes_in_which_events_vanish_are_objected_to(changes, vanished):
    objection = Changes(**RECORD, **changes).objection(Round(scoring(), (FIRST,)))
    assert objection == f"{vanished} of its 50 recorded events would vanish" * bool(vanished)


def test_counts_without_people_are_never_overwritten_unasked():
    assert "person by person" in Changes().objection(Round(scoring(), (FIRST,)))
    assert not Changes().objection(Round(scoring(), (SECOND,)))


def test_outcomes_name_their_list_once_there_are_lists_for_several_days():
    assert asked([FIRST]) == [["L1"]]
    with pytest.raises(SettingsError, match=r"(?s)several days.*L2 .*awaiting.*L1 .*on record"):
        asked([FIRST, SECOND])
    for request in ({"lists": ("l2",)}, {"lists": ("2030-01-31",)}, {"scores_run_id": "scores2"}):
        assert asked([FIRST, SECOND], **request) == [["L2"]]


def test_lists_of_one_day_share_outcomes_unless_one_is_named():
    lists = [used(1), used(2, campaign="b", scores_run_id="scores1")]
    assert asked(lists) == asked(lists, lists=("2030-01-01",)) == [["L1", "L2"]]
    assert asked(lists, lists=("L2",)) == [["L2"]]


def test_a_cancelled_list_and_another_studys_take_no_outcomes():
    lists = [used(1, cancelled_at=datetime(2030, 1, 2)), used(2, 30, study="other")]
    assert asked(lists) == asked([]) == ["scores2"]
    with pytest.raises(SettingsError, match="L1 was cancelled"):
        asked(lists, lists=("L1",))


def test_a_wrong_list_is_refused_with_the_choices():
    with pytest.raises(SettingsError, match=r"no used list 'L7'\. .*L2 of 2030-01-31, L1 of"):
        asked([FIRST, SECOND], lists=("L7",))


@pytest.mark.parametrize(
    ("others", "events", "rate"), [(900, 9, 0.029), (600, 6, 0.029), (300, 3, None), (0, 0, None)]
)
def test_everyones_rate_needs_outcomes_from_off_the_list(others, events, rate):
    sides = [
        {"is_listed": True, "scored": 100, "people": 100, "events": 20},
        {"is_listed": False, "scored": 900, "people": others, "events": events},
    ]
    assert population_rate(sides, known_at_top=1) == pytest.approx(rate)


@pytest.mark.parametrize(
    ("predict", "first_day", "days", "reason"),
    [
        ("claims", date(2023, 3, 2), 30, None),
        ("claims", date(2023, 3, 2), 31, "runs through 2023-04-01"),
        ("claims", date(2023, 3, 2), 7, None),
        ("falls", date(2023, 3, 2), 30, "were for falls_within_30d"),
        ("claims", date(2022, 12, 1), 30, "no longer goes back"),
    ],
)
def test_outcomes_are_read_only_where_the_events_cover_the_window(predict, first_day, days, reason):
    settings = {"data": {"horizon_days": days}, "timeline": {"predict": predict, "absent": False}}
    scores = replace(scoring(as_of=first_day), settings=json.dumps(settings))
    claims, end = Event(name="claims", case=ANY, goal="prevent", horizon_days=30), date(2023, 4, 1)
    events = Coverage(source="claims", first_day=date(2023, 1, 1), complete_before=end, as_of=end)
    found = reason_to_wait(Round(scores), claims, events)
    assert reason in found if reason else found is None
