"""A yes-or-no question gets a yes, a no, or too early to tell."""

from decimal import Decimal

import pytest

from risklist import wording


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
        (1.3, 20, "Too early to tell."),
        (1.3, 900, "No, they are too low."),
        (0.5, 900, "No, they are too high."),
    ],
)
def test_whether_risks_come_true(ratio, cases, answer):
    assert wording.come_true(ratio, cases, "strokes").startswith(answer)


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
        "coupon goes to 200 people. For all of them, womens is 1 (against about 55% of everyone).",
        "No one gets letter: its own best list would bring about 77 more events, against this "
        "plan's 91.",
    ]


def test_a_small_sum_of_money_keeps_its_cents():
    amounts = (Decimal("1.234"), Decimal("12.34"), Decimal("0.01234"))
    assert [wording.rough_money(amount, "$") for amount in amounts] == ["$1.23", "$12", "$0.012"]
