import numpy as np
import pandas as pd
import pytest

from risklist.models.trials.restoring import chances_to_keep, effect_borne_out
from risklist.tasks.train.contacted_rows import labels_follow_list


@pytest.mark.parametrize("ratio", [0.3, 0.9, 1.0, 1.8])
@pytest.mark.parametrize("risk", [0.001, 0.05, 0.4])
def test_the_kept_rows_have_the_rate_without_contact(risk, ratio):
    chances = chances_to_keep(
        np.array([True, False]), risks=np.full(2, risk), ratios=np.full(2, ratio)
    )
    cases, controls = chances * [risk * ratio, 1 - risk * ratio]
    assert cases / (cases + controls) == pytest.approx(risk)
    assert chances.max() == 1


def test_contact_said_to_prevent_everything_still_leaves_controls():
    chances = chances_to_keep(np.array([False]), risks=np.array([0.1]), ratios=np.zeros(1))
    assert chances == [0.1]


@pytest.mark.parametrize(
    ("events", "direction", "effect"), [(50, -1, 0.3), (90, -1, 0.1), (120, -1, 0), (120, 1, 0.2)]
)
def test_an_assumed_effect_is_undone_only_as_far_as_it_shows(events, direction, effect):
    found = effect_borne_out(0.3, events=events, predicted=100, direction=direction)
    assert found == pytest.approx(effect)


@pytest.mark.parametrize(
    ("was_case", "outcome", "follows"),
    [
        ([1, 1, 0, 0], [1, 1, 0, 0], False),
        ([0, 0, 1, 0], [1, 1, 0, 0], True),
        ([0, 0, 1, 0], [0, 0, 0, 1], False),
        ([0, 0, 1, 0], [None] * 4, None),
    ],
)
def test_undated_labels_follow_a_list_only_if_they_are_its_outcomes(was_case, outcome, follows):
    members = pd.DataFrame({"is_case": [1, 1, 0, 0], "was_case": was_case, "outcome": outcome})
    assert labels_follow_list(members.assign(is_same_history=False)) is follows
