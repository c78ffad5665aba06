import numpy as np
import pandas as pd
import pytest

from risklist.models.campaigns.arm_comparison import ArmCounts
from risklist.models.campaigns.reach import (
    Funnel,
    drop_per_person_reached,
    pace_too_slow,
    update_reach,
)
from risklist.models.campaigns.reach_audit import audit_reach
from risklist.settings.campaigns import Intervention

CALL = Intervention(name="call", cost=1, reach=0.5, participation=0.4, efficacy=0.3)


def updated(*lists):
    found = update_reach("c", CALL, lists, records_taking_part=[bool(f.took_part) for f in lists])
    return found.reach, found.participation


def test_typed_figures_count_for_ten_people():
    funnel = Funnel(listed=100, tried=80, reached=20, took_part=12, no_status=20)
    assert updated(funnel) == pytest.approx((25 / 90, 16 / 30))
    assert updated(*[funnel] * 1000) == pytest.approx((0.25, 0.6), abs=1e-3)


def test_a_team_that_never_records_taking_part_keeps_its_typed_participation():
    silent = Funnel(listed=80, tried=80, reached=20)
    assert updated(silent) == pytest.approx((25 / 90, 0.4))
    assert updated(silent, Funnel(listed=80, tried=80, reached=20, took_part=12))[1] == 16 / 30


@pytest.mark.parametrize(
    "noted",
    [
        {"tried": 35, "reached": 35, "took_part": 30, "refused": 5},
        {"tried": 50, "reached": 30, "took_part": 30, "wrong_details": 20},
        {"tried": 35, "reached": 15, "refused": 15, "wrong_details": 20},
        {"tried": 20, "wrong_details": 20},
        {"tried": 90},
    ],
)
def test_a_team_that_notes_only_some_kinds_of_result_has_measured_nothing(noted):
    assert updated(Funnel(listed=200, no_status=200 - noted["tried"], **noted)) == (0.5, 0.4)


def test_a_list_is_too_long_only_while_the_team_is_behind():
    behind, done = Funnel(listed=200, tried=120, not_tried=80), Funnel(listed=200, tried=200)
    assert pace_too_slow([behind], 200).most == 120
    assert pace_too_slow([behind, Funnel(listed=200, tried=9, no_status=191)], 200).most == 120
    assert not pace_too_slow([behind], 120)
    assert not pace_too_slow([behind, done, done, done], 400)
    assert not pace_too_slow([Funnel(listed=200, tried=120, no_status=80)], 200)


@pytest.mark.parametrize("drop", [0, 0.05])
def test_the_interval_for_those_reached_covers_although_they_are_other_people(drop):
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        answers, is_control = rng.random(3000) < 0.4, np.arange(3000) < 1000
        reached = answers & (~is_control | (rng.random(3000) < 0.1))
        events = rng.random(3000) < np.where(answers, 0.1, 0.3) - drop * reached
        arms = ArmCounts(
            contact_people=2000,
            contact_events=events[1000:].sum(),
            control_people=1000,
            control_events=events[:1000].sum(),
        )
        funnel = Funnel(
            reached_with_outcome=reached[1000:].sum(),
            controls_reached_with_outcome=reached[:1000].sum(),
        )
        found, _ = drop_per_person_reached([(arms, funnel)])
        covered.append(found.low <= drop <= found.high)
    assert 0.93 <= np.mean(covered) <= 0.97


def test_the_audit_notes_only_the_group_that_is_hard_to_reach():
    counts = {
        "listed": [400, 400, 400, 10],
        "tried": [300, 300, 300, 0],
        "reached": [180, 175, 90, 0],
    }
    tally = pd.DataFrame({"column_name": "area", "group_name": list("abcd")} | counts)
    audit = audit_reach(tally).set_index("group_name")
    assert list(audit.index[audit.reach_gap == "lower"]) == ["c"]
    assert audit.reach["c"] == 0.3
    assert np.isnan(audit.reach["(small groups)"])
