from types import SimpleNamespace

import pytest
from used_lists import calls, day, scoring, used

from risklist.tasks.plan.left_out.cooldown import arm_draw, cooling_lists
from risklist.tasks.score.pruning import is_needed
from risklist.tasks.store.lists import redrawn_arms


def cools(earlier, on, scores="scores1", **settings):
    campaign = calls(cooldown_days=90, **settings)
    return bool(cooling_lists([earlier], campaign, day=day(on), scores_run_id=scores))


@pytest.mark.parametrize("scores", ["scores1", "scores2"])
def test_a_list_cools_other_days_for_exactly_its_days_whatever_the_scores(scores):
    days = (-90, -89, -1, 1, 30, 89, 90)
    assert [on for on in days if cools(used(), on, scores)] == [-89, -1, 1, 30, 89]


def test_only_a_lists_own_plan_made_again_is_not_cooled():
    assert not cools(used(), 0)
    assert not cools(used(on=2, planned_for=day(0)), 0)
    assert not cools(used(on=2, planned_for=day(0)), 2)
    assert cools(used(on=2, planned_for=day(0)), 1)
    assert cools(used(), 0, "scores2")
    assert cools(used(campaign="visits"), 0)
    assert not cools(used(campaign="visits"), 0, allow_overlap=True)
    assert not cools(used(campaign="visits", allows_overlap=True), 0)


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
    trial, lists = calls(control_share=0.2), [used(controls=50, seed=7, person="Student")]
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
