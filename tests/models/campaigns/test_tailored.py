from datetime import date
from decimal import Decimal

import numpy as np
import pytest

from risklist.errors import SettingsError
from risklist.models.campaigns.allocation import RankedRisks
from risklist.models.campaigns.assignment import InfeasibleError
from risklist.models.campaigns.forecasting import Effects
from risklist.models.campaigns.plan import make_plan
from risklist.models.campaigns.pool import Pool, PoolOffers
from risklist.models.campaigns.ranked_list import RankedList
from risklist.models.campaigns.tailored_list import QuotaGroup, TailoredList
from risklist.models.campaigns.unmet_quotas import why_unmet
from risklist.models.evaluation.recalibration import Recalibration
from risklist.models.evaluation.risk_bins import RiskBins
from risklist.settings.campaigns import Campaign
from risklist.tasks.plan.quotas import group_limits
from risklist.wording import quotas

RNG = np.random.default_rng(0)
RISKS = np.sort(RNG.beta(0.6, 20, 600))[::-1]
HOLDOUT = Recalibration.of(RiskBins.of_rows(RNG.random(600) < RISKS, RISKS, np.ones(600)))
# The riskiest are all in the north.
GROUP = np.repeat([0, 1, 2], [300, 200, 100])
GROUPS = [
    QuotaGroup(name, True, people)
    for name, people in (("North", 300), ("South", 200), ("Wales", 100))
]
CALL = {"name": "call", "cost": 2, "efficacy": 0.1}
THREE = [
    {"name": "text", "cost": 0.5, "efficacy": 0.03},
    CALL,
    {"name": "visit", "cost": 20, "efficacy": 0.3, "capacity": 8},
]


def prepared(interventions=(CALL,), warn=None, **settings):
    settings.setdefault("quotas", {"by": "region", "most": 600})
    campaign = Campaign(name="c", interventions=interventions, **settings)
    options = campaign.interventions
    pool = Pool(
        person=np.arange(600),
        group=GROUP,
        is_control=np.zeros(600, bool),
        risk=RISKS,
        own_risk=RISKS,
        value=campaign.value and np.full(600, float(campaign.value)),
        cost=np.tile([int(option.cost * 10_000) for option in options], (600, 1)),
        prevented=np.outer(RISKS, [option.effect for option in options]),
    )
    return campaign, PoolOffers.of(pool), group_limits(campaign, campaign.quotas, GROUPS, warn)


def planned(*arguments, **settings):
    campaign, *found = prepared(*arguments, **settings)
    return TailoredList.cut(Effects(campaign), *found, GROUPS, population_events=RISKS.sum())


def plan_of(chosen, effects):
    occasion = {"position": 1, "day": date(2030, 1, 1), "arm_draw": 0}
    return make_plan(chosen, effects, HOLDOUT, eligible=600, controls=0, **occasion)


def test_the_published_funnel_is_reproduced():
    call = {"name": "call", "cost": 2, "reach": 0.3, "efficacy": 0.3}
    campaign = Campaign(name="c", budget=832, interventions=[call])
    ranked = RankedRisks.of(np.full(13_840, 32 / 416))
    chosen = RankedList.cut(campaign, ranked, mean_risk=32 / 416, population_events=1065)
    (row,) = plan_of(chosen, Effects(campaign)).budgets
    assert (row.contacted, row.reached, row.events_prevented) == pytest.approx((416, 124.8, 2.88))
    assert round(row.cost_per_event_prevented) == 289


@pytest.mark.parametrize("options", [[CALL], THREE])
@pytest.mark.parametrize(
    "bound",
    [{"budget": 301}, {"budget": 0}, {"contacts": 40}, {"recall": 0.4}, {"value": 500}],
    ids=str,
)
def test_where_people_differ_only_in_risk_it_is_the_plain_plan(options, bound):
    tailored = planned(options, **bound)
    effects, whole = tailored.effects, {"mean_risk": RISKS.mean(), "population_events": RISKS.sum()}
    plain = RankedList.cut(effects.campaign, RankedRisks.of(RISKS), **whole)
    ours, theirs = plan_of(tailored, effects), plan_of(plain, effects)
    same = ["contacted", "cost", "expected_events", "events_prevented", "net_value"]
    for name in [*same, "events_prevented_at_random", "bound"]:
        assert getattr(ours.totals, name) == pytest.approx(getattr(theirs.totals, name)), name
    assert "do not bind" in quotas(vars(ours.totals), map(vars, ours.quotas))


def test_quotas_say_which_bind_and_what_they_cost():
    plan = planned(budget=200, quotas={"by": "region", "most": 70, "least": {"Wales": 10}})
    plan = plan_of(plan, plan.effects)
    rows, totals = [vars(row) for row in plan.quotas], vars(plan.totals)
    found = [(row["contacted"], row["contacted_without_quotas"], row["binds"]) for row in rows]
    assert found == [(70, 100, "most"), (20, 0, None), (10, 0, "least")]
    lost = 0.1 * (RISKS[70:100].sum() - RISKS[300:320].sum() - RISKS[500:510].sum())
    assert totals["events_lost_to_quotas"] == pytest.approx(lost)
    said = quotas(totals, rows)
    assert "most for North (70, against 100 without quotas) and the least for Wales" in said
    curve = {row.spend: row.contacted for row in plan.curve}
    # A spend of 0 has no point, since it cannot buy Wales its ten.
    assert curve == {20: 10, 50: 25, 100: 50, 150: 75, 200: 100, 300: 150, 400: 200}


def test_quotas_alone_can_bound_a_campaign():
    plan = planned(quotas={"by": "region", "most": 5})
    assert (plan.choice.by_group.tolist(), plan.bound, plan.free.contacted) == (
        [5] * 3,
        "quotas",
        15,
    )


def test_a_recall_is_reached_by_the_shortest_list_that_the_quotas_allow():
    plan = planned(recall=0.3, quotas={"by": "region", "most": {"North": 30}})
    allowed = np.r_[RISKS[:30], RISKS[300:]].cumsum()
    assert plan.choice.contacted == allowed.searchsorted(0.3 * RISKS.sum()) + 1 > 40


def test_no_one_whom_contact_would_harm_is_listed():
    _, offered, limits = prepared(budget=10_000)
    offered.pool.prevented[::2] *= -1
    rows, _ = PoolOffers.of(offered.pool).choose(limits).ranked()
    assert rows.tolist() == list(range(1, 600, 2))


@pytest.mark.parametrize(
    ("settings", "least", "why"),
    [
        ({"budget": 900}, {"Wales": 101}, "only 100 people there"),
        ({"budget": Decimal("59.99")}, 10, "cost at least 60, and the budget is 59.99"),
        ({"contacts": 29}, 10, "add up to 30, and contacts is 29"),
        ({"budget": 900, "interventions": [CALL | {"capacity": 7}]}, 10, "capacities to 7"),
    ],
)
def test_quotas_that_cannot_be_met_are_refused_with_the_reason(settings, least, why):
    _, offered, limits = prepared(**settings, quotas={"by": "region", "least": least})
    with pytest.raises(InfeasibleError):
        offered.choose(limits)
    assert why in why_unmet(offered.offers, limits, ["North", "South", "Wales"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"most": {"wales": 5}}, "Did you mean 'Wales'"),
        ({"most": 9, "least": {"Fife": 5}}, "least of 5 cannot be met"),
        ({"most": 9, "least": {"Wales": 10}}, "the least for 'Wales' is 10, and its most is 9"),
        ({"most": {"North": 5}}, "give 'South' no most, and nothing else bounds"),
    ],
)
def test_mistaken_quotas_are_named(given, message):
    with pytest.raises(SettingsError, match=message):
        prepared(quotas={"by": "region"} | given)


def test_a_most_for_a_group_that_is_empty_this_time_only_warns():
    said = []
    prepared(budget=9, quotas={"by": "region", "most": {"Fife": 5}}, warn=said.append)
    assert said == ["The quotas of c name 'Fife', but no one who was scored has that region."]


@pytest.mark.parametrize("budget", [117.5, 203, 259.5])
def test_change_is_spent_on_cheap_contacts(budget):
    assert planned(THREE, budget=budget, quotas={"by": "region", "most": 90}).choice.cost == budget
