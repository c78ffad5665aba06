"""A trial whose predictions favour a mix, and whose held-out rows may not bear that out."""

import numpy as np
import pytest

from risklist.models.campaigns.forecasting import Effects, forecast
from risklist.models.campaigns.mixing import mix_only_if_better
from risklist.models.campaigns.pool import Pool, PoolOffers, limits_of
from risklist.models.campaigns.tailored_list import QuotaGroup, TailoredList
from risklist.models.trials.evidence import BANDS, HeldOutEffects
from risklist.models.trials.learning import TrialModel
from risklist.settings.campaigns import Campaign

PREDICTED = np.repeat([[0.10, 0.05], [0.10, 0.12]], 50, axis=0)


def evidence(halves, cuts):
    """Each arm's effect in the top half and in the rest. No list's claim is scaled."""
    measured = np.repeat(halves, BANDS // 2, axis=1)
    return HeldOutEffects(measured, np.eye(2 * BANDS) * 1e-4, np.array(cuts), 0 * measured)


def planned(*, b_by_effect, a_by_risk):
    options = [{"name": name, "cost": 1, "efficacy": 1} for name in "ab"]
    campaign = Campaign(name="mail", contacts=100, interventions=options)
    cuts = [[0.10] * 19, [0.12] * 9 + [0.08] + [0.05] * 9]
    by_effect = evidence([(0.10, 0.10), b_by_effect], cuts)
    by_risk = evidence([(a_by_risk, a_by_risk), (0, 0)], np.full((2, 19), 0.2))
    trial = TrialModel(("a", "b"), 1, (), (), by_effect, by_risk)
    effects, risk = Effects(campaign, "cause", arms={0: 0, 1: 1}, trial=trial), np.full(100, 0.2)
    pool = Pool(
        person=np.arange(100),
        group=np.zeros(100, int),
        is_control=np.zeros(100, bool),
        risk=risk,
        own_risk=risk,
        value=None,
        cost=np.full((100, 2), 10_000),
        prevented=PREDICTED,
    )
    limits = limits_of(campaign, most=np.array([np.inf]), least=np.zeros(1))

    def cut(offered):
        groups = [QuotaGroup("all", True, 100)]
        return TailoredList.cut(effects, offered, limits, groups, population_events=20)

    # The interval on typed effects is all that a forecast asks of a recalibration.
    unused = None
    chosen = mix_only_if_better(cut(PoolOffers.of(pool)), cut, unused)
    return chosen, forecast(chosen.contacts(), effects, unused)


@pytest.mark.parametrize(
    ("b_by_effect", "a_by_risk", "given", "gain"),
    [
        ((0.14, 0.04), 0.10, [50, 50], 12),
        ((0.08, 0.04), 0.05, [100, 0], 10),
        ((0.12, 0.12), 0.05, [0, 100], 12),
        ((0.11, 0.04), 0.107, [100, 0], 10),
    ],
)
def test_a_mix_is_proposed_only_if_no_one_intervention_does_more(
    b_by_effect, a_by_risk, given, gain
):
    chosen, plan = planned(b_by_effect=b_by_effect, a_by_risk=a_by_risk)
    assert [chosen.contacts(place).people for place in (0, 1)] == given
    assert plan.events_prevented == pytest.approx(gain)
    assert chosen.alone == pytest.approx({0: 10, 1: 50 * sum(b_by_effect)})
