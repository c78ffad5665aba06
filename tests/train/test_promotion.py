import pytest

from risklist.tasks.train.promotion import Comparison, Keep, Promote, decide


@pytest.mark.parametrize(
    ("comparison", "has_skill", "expected"),
    [
        (None, False, Promote.FIRST),
        (Comparison(is_champion_allowed=False), False, Promote.CHAMPION_RULED_OUT),
        (Comparison(is_same_trial=False), False, Promote.OTHER_TRIAL),
        (Comparison(unseen_lead=5), False, Keep.NO_SKILL),
        (Comparison(), True, Promote.NOT_COMPARED),
        (Comparison(unseen_lead=-1.9), True, Promote.NOT_WORSE),
        (Comparison(unseen_lead=-2.1), True, Keep.WORSE),
        (Comparison(held_out_lead=-0.1), True, Keep.WORSE_HELD_OUT),
        (Comparison(held_out_lead=0), True, Promote.AS_GOOD),
        (Comparison(unseen_lead=0, held_out_lead=-1.9), True, Promote.NOT_WORSE),
        (Comparison(unseen_lead=0, held_out_lead=-2.1), True, Keep.WORSE_HELD_OUT),
        (Comparison(is_corrected=False, unseen_lead=5), True, Keep.UNCORRECTED),
        (Comparison(is_champion_corrected=False, held_out_lead=-1), True, Promote.RIGHT_RATE),
        (Comparison(auc_lead=-0.19), True, Keep.RANKS_WORSE),
    ],
)
def test_a_model_is_promoted_by_the_rules_unless_promotion_is_manual(
    comparison, has_skill, expected
):
    assert decide(comparison, has_skill=has_skill, is_manual=False) is expected
    assert decide(comparison, has_skill=has_skill, is_manual=True) is Keep.MANUAL
