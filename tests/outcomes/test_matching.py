import pytest
from used_lists import scoring, used

from risklist import CheckError, SettingsError
from risklist.tasks.outcomes.matching import Evidence, Request, match
from risklist.tasks.outcomes.observing import population_rate
from risklist.tasks.outcomes.rounds import rounds_of

NOVEMBER = used(1, 0, outcomes_run_id="outcomes1", unknown_people=0)
DECEMBER = used(2, 30)
EVERYONE = {"given": 1000, "matched": 1000, "listed": 100}
RECORD = {"recorded_events": 50, "recorded_others": 950}
# What each kind of file shows against November's record.
NEXT_MONTH = EVERYONE | RECORD | {"confirmed": 4, "denied": 46, "restated": 950, "late": 45}
LEAVERS_GONE = EVERYONE | RECORD | {"matched": 950, "restated": 950, "late": 45}
LATE_EVENTS = EVERYONE | RECORD | {"confirmed": 50, "restated": 950, "late": 3}
MORE_PEOPLE = EVERYONE | {"recorded_events": 20, "recorded_others": 80, "matched": 900}
REPEAT = EVERYONE | RECORD | {"confirmed": 50, "restated": 950}
CORRECTION = EVERYONE | RECORD | {"confirmed": 48, "denied": 2, "restated": 950, "late": 1}


def matched(lists, seen, **request):
    """`seen` is the evidence by list. The others see a file of everyone."""
    rounds = rounds_of(lists, [scoring(2), scoring(1)])

    def weigh(found):
        return Evidence(**seen.get(next(iter(found.list_ids), None), EVERYONE))

    found = match(rounds, Request(**request), weigh)
    return [(one.round.list_ids or one.round.scoring.run_id, one.replaces) for one in found]


@pytest.mark.parametrize("seen", [NEXT_MONTH, LEAVERS_GONE, CORRECTION])
@pytest.mark.parametrize("list_ids", [(), ("L1",)])
def test_outcomes_in_which_events_vanish_never_replace_unasked(seen, list_ids):
    with pytest.raises(SettingsError, match=r"--list L1 --replace .* of its 50 recorded events"):
        matched([NOVEMBER], {"L1": seen}, list_ids=list_ids)
    assert matched([NOVEMBER], {"L1": seen}, list_ids=list_ids, replace=True) == [(["L1"], True)]
    assert matched([NOVEMBER], {"L1": seen}, scores_run_id="scores1") == [(["L1"], True)]


@pytest.mark.parametrize("seen", [LATE_EVENTS, MORE_PEOPLE, REPEAT])
def test_a_top_up_needs_no_flag(seen):
    assert matched([NOVEMBER], {"L1": seen}) == [(["L1"], False)]


@pytest.mark.parametrize("seen", [NEXT_MONTH, LEAVERS_GONE])
def test_the_next_months_outcomes_go_to_the_list_that_awaits_them(seen):
    assert matched([NOVEMBER, DECEMBER], {"L1": seen}) == [(["L2"], False)]


@pytest.mark.parametrize("seen", [LATE_EVENTS, MORE_PEOPLE, CORRECTION])
def test_what_may_be_for_one_list_is_never_attached_to_a_later_one(seen):
    with pytest.raises(SettingsError, match=r"(?s)fit several lists.*--list L1 .*--list L2 "):
        matched([NOVEMBER, DECEMBER], {"L1": seen})


def test_a_repeat_and_a_file_of_one_lists_people_find_their_list():
    assert matched([NOVEMBER, DECEMBER], {"L1": REPEAT}) == [(["L1"], False)]
    members = {"given": 100, "matched": 100}
    seen = {"L1": members | {"listed": 100}, "L2": members | {"listed": 30}}
    assert matched([used(1, 0), DECEMBER], seen) == [(["L1"], False)]


def test_lists_of_one_plan_share_outcomes_unless_one_is_named_or_they_lie_weeks_apart():
    def plan(on):
        return [used(1), used(2, on, campaign="b", plan_run_id="plan1", scores_run_id="scores1")]

    assert matched(plan(2), {}) == [(["L1", "L2"], False)]
    assert matched(plan(2), {}, list_ids=("L2",)) == [(["L2"], False)]
    for request in ({}, {"scores_run_id": "scores1"}):
        with pytest.raises(SettingsError, match="fit several lists"):
            matched(plan(30), {}, **request)


def test_counts_without_people_are_never_overwritten_unasked():
    with pytest.raises(SettingsError, match="cannot be compared person by person"):
        matched([NOVEMBER], {})
    assert matched([NOVEMBER, DECEMBER], {}) == [(["L2"], False)]
    same = {"L1": EVERYONE | {"is_same_source": True}}
    assert matched([NOVEMBER, DECEMBER], same) == [(["L1"], False)]


def test_with_no_used_list_outcomes_go_to_the_latest_scores():
    assert matched([], {}) == [("scores2", False)]


def test_a_wrong_list_is_refused_with_the_choices():
    with pytest.raises(SettingsError, match=r"no used list 'L7'\. The choices are: L2, L1"):
        matched([NOVEMBER, DECEMBER], {}, list_ids=("L7",))
    with pytest.raises(CheckError, match="No outcome has the id of a scored person of list L2"):
        matched([DECEMBER], {"L2": {"given": 5, "matched": 0, "listed": 0}})


@pytest.mark.parametrize(
    ("others", "events", "rate"), [(900, 9, 0.029), (600, 6, 0.029), (300, 3, None), (0, 0, None)]
)
def test_everyones_rate_needs_outcomes_from_off_the_list(others, events, rate):
    sides = [
        {"is_listed": True, "scored": 100, "people": 100, "events": 20},
        {"is_listed": False, "scored": 900, "people": others, "events": events},
    ]
    assert population_rate(sides, known_at_top=1) == pytest.approx(rate)


def test_the_same_file_read_by_another_label_does_not_replace_unasked():
    same = {"is_same_source": True}
    assert matched([NOVEMBER], {"L1": REPEAT | same}) == [(["L1"], False)]
    with pytest.raises(SettingsError, match="46 of its 50 recorded events would vanish"):
        matched([NOVEMBER], {"L1": NEXT_MONTH | same})
