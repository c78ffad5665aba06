import duckdb
import numpy as np
import pandas as pd
import pytest

from risklist import sql
from risklist.models.campaigns.arm_comparison import (
    ArmCounts,
    ListArms,
    detectable_drop,
    effect_row,
    intention_to_treat,
    people_per_arm,
)
from risklist.tasks.db import fetch_value

YEARS = 2000


def trial(contact_events, contact_people, control_events, control_people):
    return ArmCounts(
        contact_events=int(contact_events),
        contact_people=int(contact_people),
        control_events=int(control_events),
        control_people=int(control_people),
    )


def covers(trials, drops):
    """Whether the interval holds the months' true drops, weighted as the estimate is."""
    weights = [1 / (1 / month.contact_people + 1 / month.control_people) for month in trials]
    effect = intention_to_treat(trials)
    return effect.low <= np.average(drops, weights=weights) <= effect.high


def test_one_list_gives_the_interval_that_newcombe_published():
    assert intention_to_treat([trial(48, 80, 56, 70)]) == pytest.approx(
        (0.2, 0.0524, 0.3339), abs=1e-4
    )
    assert intention_to_treat([trial(0, 20, 0, 10)]) == pytest.approx(
        (0, -0.1611, 0.2775), abs=1e-4
    )


def test_lists_that_differ_in_risk_and_control_share_show_no_false_effect():
    effect = intention_to_treat([trial(100, 500, 100, 500), trial(9, 900, 1, 100)])
    assert effect.drop == pytest.approx(0)


def test_a_list_with_an_empty_arm_adds_nothing():
    empty, whole = trial(5, 100, 0, 0), trial(5, 100, 9, 100)
    assert intention_to_treat([empty]) is None
    assert intention_to_treat([empty, whole]) == intention_to_treat([whole])


@pytest.mark.parametrize(
    ("people", "risk", "cut", "shares"),
    [
        (460, 0.077, 0.09, [0.1]),
        (5000, 0.05, 0.3, [0.1]),
        (5000, 0.05, 0.0, [0.05, 0.2, 0.5]),
        (300, 0.01, 0.3, [0.1]),
    ],
)
def test_the_pooled_interval_covers_at_its_nominal_rate(people, risk, cut, shares):
    rng, covered = np.random.default_rng(0), []
    for _ in range(YEARS):
        risks = risk * rng.uniform(0.5, 1.5, 12)
        controls = rng.binomial(people, rng.choice(shares, 12))
        contacts = people - controls
        events = rng.binomial(contacts, risks * (1 - cut)), rng.binomial(controls, risks)
        trials = list(map(trial, events[0], contacts, events[1], controls))
        covered.append(covers(trials, risks * cut))
    print(f"Coverage: {np.mean(covered):.1%}")
    assert 0.935 < np.mean(covered) < 0.975


def test_the_pooled_interval_holds_when_people_return_in_the_same_arm():
    rng, covered = np.random.default_rng(0), []
    for _ in range(YEARS):
        # Three groups take turns, so everyone is listed four times with a risk of their own.
        risks, is_control = rng.beta(2, 24, (3, 460)), rng.random((3, 460)) < 0.1
        trials, drops = [], []
        for group, held in [*zip(risks, is_control, strict=True)] * 4:
            events = rng.random(460) < group * np.where(held, 1, 0.7)
            trials.append(trial(events[~held].sum(), (~held).sum(), events[held].sum(), held.sum()))
            drops.append(0.3 * group.mean())
        covered.append(covers(trials, drops))
    print(f"Coverage: {np.mean(covered):.1%}")
    assert 0.92 < np.mean(covered) < 0.975


def test_the_published_effect_takes_22_300_people_an_arm():
    assert round(people_per_arm(risk=0.077, drop=0.077 * 0.09), -2) == 22_300


def test_the_detectable_drop_shows_about_four_times_in_five():
    rng = np.random.default_rng(0)
    drop = detectable_drop(risk=0.08, contacts=18_000, controls=2000)
    events = rng.binomial([18_000, 2000], [0.08 - drop, 0.08], (YEARS, 2))
    shown = [intention_to_treat([trial(a, 18_000, b, 2000)]).low > 0 for a, b in events]
    assert 0.77 < np.mean(shown) < 0.86


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ((29, 416, 4, 46), "Too few people to tell"),
        ((29, 416, 0, 0), "Too few people to tell"),
        ((7000, 10**5, 7700, 10**5), "in line with"),
        ((7000, 10**6, 7700, 10**6), "below"),
        ((5000, 10**5, 7700, 10**5), "above"),
        ((7700, 10**5, 7700, 10**5), "ruled out"),
        ((9000, 10**5, 7700, 10**5), "more events"),
    ],
)
def test_the_verdict_says_what_the_interval_shows(counts, verdict):
    assumed = {"assumed_rate": 0.077, "assumed_rate_drop": 0.00693, "unknown_people": 0}
    row = effect_row([ListArms(**vars(trial(*counts)), **assumed)], campaign="a", goal="prevent")
    assert verdict in row.verdict
    assert ("about 22,000 people in each arm" in row.verdict) == verdict.startswith("Too few")


@pytest.mark.parametrize("days_listed", [1, 3])
def test_being_on_several_lists_for_one_event_adds_no_evidence(days_listed):
    once = pd.DataFrame({"person_id": range(400), "arm": ["contact"] * 3 * 100 + ["control"] * 100})
    once["is_case"] = (once.person_id < 30) | (once.person_id >= 380)
    names = [f"L{day}" for day in range(days_listed)]
    members = pd.concat(
        once.assign(list_id=n, entity_id=once.index + int(n[1]) * 400) for n in names
    )
    with duckdb.connect() as con:
        con.register("list_members", members.assign(study="s"))
        repeats = fetch_value(con, sql.load("store/design_effect"), study="s", list_ids=names)
    arms = trial(30, 300, 20, 100)
    assert intention_to_treat([arms] * days_listed, repeats) == pytest.approx(
        intention_to_treat([arms])
    )
