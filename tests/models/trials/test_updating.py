import math

import pytest

from risklist.models.campaigns.arm_comparison import ArmCounts, ListArms, effect_row
from risklist.models.trials.updating import update_effect


def arms(contacts, contact_events, controls, control_events):
    return ArmCounts(
        contact_people=contacts,
        contact_events=contact_events,
        control_people=controls,
        control_events=control_events,
    )


def test_with_nothing_measured_the_assumed_effect_is_used():
    update = update_effect(0.3, [arms(50, 0, 10, 0), arms(50, 5, 0, 0)], direction=-1)
    assert (update.used, update.measured, update.used_low) == (0.3, None, None)


def test_little_data_moves_an_effect_little_and_much_data_all_the_way():
    little = update_effect(0.3, [arms(100, 10, 20, 2)], direction=-1)
    much = update_effect(0.3, [arms(100_000, 10_000, 20_000, 2_000)], direction=-1)
    assert little.measured == much.measured == pytest.approx(0, abs=0.002)
    assert 0.25 < little.used < 0.3
    assert much.used == pytest.approx(0, abs=0.015)


def test_the_measured_effect_has_the_usual_interval_on_a_risk_ratio():
    update = update_effect(0.1, [arms(10_000, 1_500, 5_000, 500)], direction=1)
    error = math.sqrt(1 / 1500 - 1 / 10_000 + 1 / 500 - 1 / 5000)
    expected = [1.5 * math.exp(z * error) - 1 for z in (-1.96, 0, 1.96)]
    found = [update.measured_low, update.measured, update.measured_high]
    assert found == pytest.approx(expected, abs=0.005)


def test_lists_are_compared_within_themselves():
    # Added up, the contact arms would have nearly twice the control arms' rate.
    lists = [arms(9000, 1440, 1000, 200), arms(1000, 16, 1000, 20)]
    assert update_effect(0.5, lists, direction=-1).measured == pytest.approx(0.2, abs=0.002)


def test_more_events_are_a_gain_where_they_are_wanted():
    counts = vars(arms(10_000, 1_500, 5_000, 500)) | {"unknown_people": 0}
    row = ListArms(**counts, assumed_rate=0.1, assumed_rate_drop=0.05)
    cause, prevent = (vars(effect_row([row], campaign="a", goal=g)) for g in ("cause", "prevent"))
    assert cause["rate_drop"] == pytest.approx(0.05)
    assert cause["rate_drop_low"] == -prevent["rate_drop_high"]
    assert cause["verdict"].startswith("Contact gained events, at a rate in line")
    assert prevent["verdict"] == "The contact arm had more events than the control arm."


def test_the_same_people_on_three_lists_are_the_evidence_of_one():
    once = update_effect(0.3, [arms(1000, 80, 500, 50)], direction=-1)
    thrice = update_effect(0.3, [arms(1000, 80, 500, 50)] * 3, direction=-1, design_effect=3)
    for figure in ("used", "used_low", "used_high", "measured_low", "measured_high"):
        assert getattr(thrice, figure) == pytest.approx(getattr(once, figure), abs=0.002)
