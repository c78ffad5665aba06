"""A yes-or-no question gets a yes, a no, or too early to tell."""

from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import pytest

from risklist import wording
from risklist.models.campaigns.arm_comparison import ListArms, effect_row
from risklist.tasks.store.summary import plan_opening


def with_interval(name, value, low, high):
    return {name: value, f"{name}_low": low, f"{name}_high": high}


@pytest.mark.parametrize(
    ("rates", "answer"),
    [
        ((0.04, 0.03, 0.05), "Yes"),
        ((0.014, 0.012, 0.016), "Barely"),
        ((0.011, 0.008, 0.014), "No"),
        ((0.02, 0.005, 0.06), "Too early to tell"),
    ],
)
def test_whether_a_list_found_the_events(rates, answer):
    """Everyone's rate is 1%, and the model expected 4.3% on the list."""
    finding = {"population_rate": 0.01, "mean_risk": 0.01, "lift": rates[0] / 0.01}
    finding |= {"predicted_events": 43, "known_people": 1000} | with_interval("event_rate", *rates)
    assert wording.found_answer(finding) == answer


@pytest.mark.parametrize(
    ("ratio", "cases", "answer"),
    [
        (1.05, 9000, "Yes."),
        (1.05, 20, "Too early to tell."),
        (1.3, 20, "Too early to tell."),
        (1.3, 900, "No, they are too low."),
        (0.5, 900, "No, they are too high."),
    ],
)
def test_whether_risks_come_true(ratio, cases, answer):
    assert wording.come_true(ratio, cases, "strokes").startswith(answer)


def test_a_right_total_does_not_vouch_for_the_highest_risks():
    said = [wording.come_true(1, 900, "strokes", slope=slope) for slope in (0.5, 0.9, 1.6)]
    assert [text.partition(".")[0] for text in said] == [
        "In total, yes, but the highest are too high",
        "Yes",
        "In total, yes, but the highest are too low",
    ]


@pytest.mark.parametrize(
    ("lift", "answer"),
    [
        ((2.37, 1.53, 3.22), "Yes, but less well than in testing: its top tenth had 2.4 times"),
        ((2.9, 2.0, 3.8), "Yes. There is no sign"),
        ((3.5, 3.4, 3.6), "Yes. There is no sign"),
    ],
)
def test_a_steady_model_whose_lift_has_plainly_fallen_is_not_called_as_good(lift, answer):
    row = {"verdict": "steady", "pooled_runs": 1, "lift_held_out": 3.72, "people": 0}
    row |= {"unmatched_contacts": 0, "covered": 1} | with_interval("lift", *lift)
    assert wording.health_answer(row).startswith(answer)
    assert wording.health(row)[0].startswith(answer)


@pytest.mark.parametrize(
    ("label", "case", "name"),
    [
        ("admitted", "1", "admissions"),
        ("died", "1", "deaths"),
        ("stroke", "1", "strokes"),
        ("flagged", "1", "“flagged” events"),
        ("admitted", "0", "“admitted is 0” events"),
    ],
)
def test_an_event_is_counted_by_its_noun(label, case, name):
    assert wording.EventWords.of(label, case, None).full == name


@pytest.mark.parametrize(
    ("effect", "opening", "figure"),
    [
        ((0.03, 0.02, 0.04), "Yes.", "prevent about 30 events per 1,000 people"),
        ((0.01, -0.01, 0.03), "Too early to tell", "which may be no effect"),
        ((-0.03, -0.04, -0.02), "No", "30 more events per 1,000 people (95% interval 20 to 40)"),
    ],
)
def test_whether_a_trial_worked(effect, opening, figure):
    arm = {"arm": "call", "goal": "prevent"} | with_interval("effect", *effect)
    said = wording.trial_answer([arm])
    assert said.startswith(opening)
    assert figure in said


def test_a_trials_plan_says_who_gets_what_and_why_one_is_not_used():
    campaign = {"goal": "cause", "best_by_risk": "coupon", "contacted": 200, "net_value": None}
    campaign |= with_interval("events_prevented", 91, 68, 111)
    campaign["budgets"] = [
        {"intervention": "letter", "contacted": 0, "events_prevented_alone": 77.3},
        {"intervention": "coupon", "contacted": 200},
    ]
    campaign["recipients"] = [
        {"intervention": "coupon", "position": 1, "text": "womens is 1", "share": 1.0}
        | {"others": "everyone", "share_of_others": 0.55}
    ]
    assert wording.who_gets_what(campaign) == [
        "coupon goes to 200 people: only those whose womens is 1 (true of about 55% of everyone).",
        "No one gets letter: its own best list would bring about 77 more events, against this "
        "plan's 91.",
    ]


def test_a_small_sum_of_money_keeps_its_cents():
    amounts = (Decimal("1.234"), Decimal("12.34"), Decimal("0.01234"))
    assert [wording.rough_money(amount, "$") for amount in amounts] == ["$1.23", "$12", "$0.012"]


@pytest.mark.parametrize(
    ("used", "said"),
    [
        (0.09, "9% for call (assumed)."),
        (0, "0% for call (the events of its people do not bear out the assumed 9%)."),
    ],
)
def test_an_effect_is_called_assumed_only_if_it_is_the_assumed_one(used, said):
    effect = {"intervention": "call", "effect": used, "assumed": 0.09, "is_measured": False}
    sentence = wording.contact_allowed_for([effect], 2, "cause")
    assert sentence.endswith(said)
    assert "risk" not in sentence


def test_outcomes_that_gave_no_verdict_are_not_said_to_be_missing():
    model, top = {"has_skill": True}, {"top_fraction": 0.1} | with_interval("lift", 2.9, 2.4, 3.4)
    said = [wording.is_it_healthy(model, [], None, tested=top, has_outcomes=b) for b in (0, 1)]
    assert said[0].endswith("In testing, its top 10% had 2.9 times the average rate.")
    assert ["no outcomes are in" in text for text in said] == [True, False]


def test_a_list_with_no_events_has_no_multiple():
    assert wording.how_often({"lift": 0}) == "People on the list had no events."


def measured(*lists, goal="prevent"):
    """Each list has its listed people and their events, then those held back and theirs."""
    names = ("contact_people", "contact_events", "control_people", "control_events")
    assumed = {"unknown_people": 0, "assumed_rate": 0.06, "assumed_rate_drop": 0.02}
    arms = [ListArms(**dict(zip(names, counts, strict=True)), **assumed) for counts in lists]
    return vars(effect_row(arms, campaign="calls", goal=goal))


@pytest.mark.parametrize(("goal", "treated"), [("prevent", 0.04), ("cause", 0.08)])
def test_the_lists_needed_allow_for_arms_of_unequal_size(goal, treated):
    pool = measured(*[(120, 6, 40, 2)] * 3, goal=goal)
    # At 80% power, the effect is 2.8 standard errors.
    variance_of_one = 0.06 * 0.94 / 40 + treated * (1 - treated) / 120
    needed = wording.lists_needed(pool)
    assert needed == pytest.approx(variance_of_one / (0.02 / 2.8) ** 2, rel=0.04)
    assert wording.help_verdict(pool).endswith(
        f"{needed} lists of this size to tell, and you have 3."
    )
    assert "lists" not in wording.help_verdict(pool, with_need=False)


@pytest.mark.parametrize(
    ("earlier", "said"),
    [
        ((100, 3, 50, 3), "Over 2 lists, 3.5% of those listed had events, against 6.0% of"),
        # Both lists did good, yet their sums say 7.5% against 6.7%.
        ((100, 11, 10, 2), "On the list of 1 May 2030, 4.0% of those listed had events, against 6"),
    ],
)
def test_an_undecided_list_is_given_as_two_rates_that_point_the_way_of_its_effect(earlier, said):
    last = (100, 4, 50, 3) if earlier[2] == 50 else (100, 4, 200, 12)
    finding = {"listed_on": date(2030, 5, 1), "goal": "prevent", "effect": measured(last)}
    answer = wording.did_it_work(finding, measured(earlier, last))
    assert answer.startswith(f"Too few people to tell whether contact helped. {said}")


@pytest.mark.parametrize(
    ("total", "goal", "guess", "ends"),
    [
        ((12, -2, 31), "prevent", "12 fewer", "2 more to 31 fewer"),
        ((-12, -31, 2), "prevent", "12 more", "31 more to 2 fewer"),
        ((12, -2, 31), "cause", "12 more", "2 fewer to 31 more"),
    ],
)
def test_a_total_effect_has_no_negative_number(total, goal, guess, ends):
    assert wording.best_guess(with_interval("events", *total), "falls", goal) == (
        f"The best guess is {guess} falls than without contact. It could be anything from {ends}."
    )


@pytest.mark.parametrize(("low", "answer"), [(0.05, "Yes."), (0.04, "Not clearly.")])
def test_choosing_people_pays_only_beyond_its_interval(low, answer):
    top = [{"ranking": "effect", "effect_low": low}, {"ranking": "random", "effect": 0.046}]
    assert wording.does_choosing_pay(top).startswith(answer)


@pytest.mark.parametrize(
    ("run_ids", "heading"),
    [([], "What to do on"), (["o", None], "What to do on"), (["o", "o"], "What was planned for")],
)
def test_a_plan_is_advice_until_all_its_lists_have_outcomes(run_ids, heading):
    plan = {"run_id": "p", "as_of": date(2030, 5, 1)}
    used = {"cancelled_at": None, "plan_run_id": "p"}
    summary = SimpleNamespace(
        run=lambda flow: plan,
        campaigns=[{"campaign": name, "contacted": 5} for name in "ab"],
        lists=[
            used | {"list_id": name, "campaign": name, "outcomes_run_id": run_id}
            for name, run_id in zip("ab", run_ids, strict=False)
        ],
    )
    title, state = plan_opening(summary)
    assert title == f"{heading} 1 May 2030"
    assert ("outcomes are in" in state) == ("planned" in heading)
