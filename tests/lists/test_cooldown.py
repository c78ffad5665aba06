from types import SimpleNamespace

import pytest
from used_lists import calls, day, scoring, used

from risklist import SettingsError
from risklist.tasks.lists.cooldown import arm_draw, cooling_a_plan, ids_today
from risklist.tasks.lists.ledger import require_plausible, usual_day
from risklist.tasks.score.pruning import is_needed
from risklist.tasks.store.lists import redrawn_arms


def cools(earlier, on, days=90, **settings):
    return bool(cooling_a_plan([earlier], "s", calls(cooldown_days=days, **settings), day(on)))


def test_a_list_cools_other_days_for_exactly_its_days():
    days = (-90, -89, -1, 1, 30, 89, 90)
    assert [on for on in days if cools(used(), on)] == [-89, -1, 1, 30, 89]


def test_only_a_lists_own_plan_made_again_is_not_cooled():
    assert not cools(used(), 0)
    assert not cools(used(on=2, planned_for=day(0)), 0)
    assert not cools(used(on=2, planned_for=day(0)), 2)
    assert cools(used(on=2, planned_for=day(0)), 1)
    assert cools(used(on=-30, planned_for=day(0)), 0)
    assert cools(used(study="other"), 0)
    assert cools(used(campaign="visits"), 0)
    assert not cools(used(campaign="visits"), 0, allow_overlap=True)
    assert not cools(used(campaign="visits", allows_overlap=True), 0)


def test_with_no_cool_down_lists_of_one_day_share_people_only_if_allowed():
    assert [on for on in (-1, 0, 1) if cools(used(study="other"), on, days=0)] == [0]
    assert not cools(used(study="other"), 0, days=0, allow_overlap=True)
    assert cools(used(study="other"), 0, allow_overlap=True)


@pytest.mark.parametrize(
    ("whose", "then", "now", "meanings"),
    [
        ("s", ("id", None), ("member", None), ("entity_id", None)),
        ("s", ("id", None), ("id", "home"), ("entity_id", None)),
        ("s", ("student", None), ("enrolment", "student"), ("person_id", None)),
        ("s", ("id", "home"), ("id", "household"), ("entity_id", "person_id")),
        ("s", ("stay", "patient"), ("patient", None), (None, "entity_id")),
        ("s", ("stay", "patient"), ("patient", "home"), (None, "entity_id")),
        ("s", ("patient", "home"), ("stay", "patient"), ("person_id", None)),
        ("s", (None, None), ("id", None), (None, None)),
        ("other", ("ID", None), ("id", None), ("entity_id", None)),
        ("other", ("order", None), ("id", None), (None, None)),
        ("other", ("stay", "patient"), ("patient", None), (None, "entity_id")),
        ("other", ("stay", "patient"), ("visit", "patient"), (None, "person_id")),
        ("other", ("id", "patient"), ("id", "supplier"), (None, None)),
    ],
)
def test_ids_are_matched_across_lists_by_their_columns_names(whose, then, now, meanings):
    today = SimpleNamespace(name="s", data=SimpleNamespace(id=now[0], person=now[1]))
    earlier = used(study=whose, id_column=then[0], person_column=then[1])
    assert ids_today(earlier, today, "scores2") == meanings


def test_the_day_of_contact_is_near_the_scores_and_not_before_them():
    assert usual_day(None, day(0)) == usual_day(day(-366), day(0)) == day(0)
    assert [usual_day(day(on), day(0)) for on in (-367, 1)] == [day(-367), day(1)]
    require_plausible(day(366), scored_for=day(0), planned_for=day(0))
    require_plausible(day(-60), scored_for=None, planned_for=day(0))
    for on, scored_for in ((367, day(0)), (-1, day(0)), (-367, None), (5000, None)):
        with pytest.raises(SettingsError, match=f"--as-of {day(on)}"):
            require_plausible(day(on), scored_for=scored_for, planned_for=day(0))


def test_arms_are_drawn_anew_after_control_days_and_never_within_a_day():
    campaign, lists = calls(control_days=90), []
    for number, on in enumerate(range(0, 300, 30), start=1):
        draw = arm_draw(lists, campaign, day=day(on), first_planned_for=day(0))
        lists.append(used(number, on, arm_draw=draw))
        assert arm_draw(lists, campaign, day=day(on), first_planned_for=day(0)) == draw
    assert [one.arm_draw for one in lists] == [0, 0, 0, 1, 1, 1, 2, 2, 2, 3]
    for changed in (calls(), calls(control_days=365)):
        assert arm_draw(lists, changed, day=day(300), first_planned_for=day(0)) == 3
    assert arm_draw([], campaign, day=day(90), first_planned_for=day(0)) == 1
    assert arm_draw([used()], calls(), day=day(9000), first_planned_for=day(0)) == 0


def study(seed, person=None):
    return SimpleNamespace(seed=seed, data=SimpleNamespace(person=person))


def test_a_change_of_person_is_warned_of_in_the_middle_of_a_trial():
    trial, lists = calls(control_share=0.2), [used(controls=50, seed=7, person_column="Student")]
    assert "data.person has changed" in redrawn_arms(study(seed=7), trial, lists)
    assert not redrawn_arms(study(seed=7, person="student"), trial, lists)


def test_a_new_seed_is_warned_of_only_in_the_middle_of_a_trial():
    trial, lists = calls(control_share=0.2), [used(controls=50, seed=7)]
    assert "set seed = 7" in redrawn_arms(study(seed=8), trial, lists)
    assert not redrawn_arms(study(seed=7), trial, lists)
    assert not redrawn_arms(study(seed=8), trial, [used(seed=7)])


def test_scores_are_needed_while_any_of_their_lists_awaits_outcomes():
    whole = used(outcomes_run_id="o", unknown_people=0)
    assert not is_needed(scoring(unknown_people=700), [whole])
    assert is_needed(scoring(), [whole, used(2, scores_run_id="scores1")])
    assert is_needed(scoring(), [used(outcomes_run_id="o", unknown_people=1)])
    assert not is_needed(scoring(), [used(2)])
