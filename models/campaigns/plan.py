"""From the list that a solver chose to a campaign's totals, funnel and budget curve."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal

import numpy as np

from risklist.models.campaigns.allocation import as_money
from risklist.models.campaigns.arm_comparison import detectable_drop
from risklist.models.campaigns.forecasting import Effects, Forecast, forecast
from risklist.models.campaigns.plan_rows import (
    BudgetRow,
    CampaignRow,
    CurveRow,
    Plan,
    QuotaRow,
    UpdateRow,
)
from risklist.models.campaigns.pool import binding_quotas
from risklist.models.campaigns.ranked_list import RankedList
from risklist.models.campaigns.tailored_list import TailoredList
from risklist.models.evaluation.recalibration import Recalibration

# Multiples of what the plan spends, which the report sets beside it.
WHAT_IFS = (Decimal("0.25"), Decimal("0.5"), Decimal(2))

Chosen = RankedList | TailoredList


def make_plan(
    chosen: Chosen,
    effects: Effects,
    recalibration: Recalibration,
    *,
    eligible: int,
    controls: int,
    position: int,
    day: date,
    arm_draw: int,
) -> Plan:
    campaign, options = effects.campaign, effects.campaign.interventions
    contacts = chosen.contacts()
    whole = forecast(contacts, effects, recalibration)
    strongest = sorted(range(len(options)), key=lambda place: -options[place].effect)
    budgets = [_budget(chosen, place, effects, recalibration) for place in strongest]
    bases = {row.effect_basis for row in budgets if row.contacted or not whole.contacted}
    mean_risk = whole.expected_events / max(whole.contacted, 1)
    # To cause an event is to prevent its absence.
    unwanted = 1 - mean_risk if effects.goal == "cause" else mean_risk
    is_useless = not whole.contacted and not any(option.effect for option in options)
    totals = CampaignRow(
        **vars(whole),
        campaign=campaign.name,
        goal=effects.goal,
        position=position,
        planned_for=day,
        arm_draw=arm_draw,
        bound="effect" if is_useless else chosen.bound,
        budget=campaign.budget,
        value=campaign.fixed_value,
        eligible=eligible,
        controls=controls,
        detectable_drop=detectable_drop(risk=unwanted, contacts=whole.contacted, controls=controls),
        effect_basis=bases.pop() if len(bases) == 1 else "mixed",
        events_prevented_at_random=chosen.at_random(whole.cost, chosen.most_people)[0],
        adjusted_to=recalibration.basis,
        adjusted_through=recalibration.through,
        unadjusted_events=contacts.unadjusted_events,
    )
    quotas: list[QuotaRow] = []
    if isinstance(chosen, TailoredList):
        totals, quotas = _with_tailoring(totals, chosen)
    updates = [
        UpdateRow(**vars(update), campaign=campaign.name, intervention=options[place].name)
        for place, update in effects.updates.items()
    ]
    return Plan(
        totals, budgets, list(_curve(chosen, whole, effects, recalibration)), quotas, updates
    )


def _budget(
    chosen: Chosen, place: int, effects: Effects, recalibration: Recalibration
) -> BudgetRow:
    option = effects.campaign.interventions[place]
    part, efficacy = (
        forecast(chosen.contacts(place), effects, recalibration),
        float(option.efficacy),
    )
    if place in effects.arms:
        at_stake = part.expected_events * option.reach * option.participation
        efficacy = part.events_prevented / at_stake if at_stake else 0.0
    people = part.contacted
    return BudgetRow(
        **vars(part),
        campaign=effects.campaign.name,
        goal=effects.goal,
        intervention=option.name,
        unit_cost=as_money(part.cost / people) if people else chosen.unit_cost(place),
        cost_column=option.cost_column,
        reach=option.reach,
        participation=option.participation,
        efficacy=efficacy,
        reached=people * option.reach,
        participating=people * option.reach * option.participation,
        effect_basis=effects.basis(place),
        events_prevented_alone=chosen.alone.get(place)
        if isinstance(chosen, TailoredList)
        else None,
    )


def _curve(
    chosen: Chosen, whole: Forecast, effects: Effects, recalibration: Recalibration
) -> Iterator[CurveRow]:
    """What each spend would buy. The curve passes through the plan."""
    if not chosen.spending_levels:
        return
    cost, most = whole.cost, chosen.most_people
    base = effects.campaign.budget or cost
    spends = {cost, *(as_money(base * level) for level in chosen.spending_levels)}
    for spend in sorted({*spends, *what_if_spends(bound=chosen.bound, budget=base, cost=cost)}):
        people = most
        # A limit on people grows with the money, and shrinks with it if it ended the list.
        if most is not None and cost and (spend > cost or whole.contacted == most):
            people = math.ceil(most * spend / cost)
        if contacts := chosen.contacts() if spend == cost else chosen.for_spend(spend, people):
            bought = forecast(contacts, effects, recalibration)
            yield CurveRow(
                campaign=effects.campaign.name,
                goal=effects.goal,
                spend=spend,
                cost=bought.cost,
                contacted=bought.contacted,
                events_prevented=bought.events_prevented,
                events_prevented_low=bought.events_prevented_low,
                events_prevented_high=bought.events_prevented_high,
                events_prevented_at_random=chosen.at_random(bought.cost, people)[0],
            )


def what_if_spends(*, bound: str, budget: Decimal, cost: Decimal) -> list[Decimal]:
    """A budget that ended the list is a rounder figure than the cost, and all but equal to it."""
    return [as_money((budget if bound == "budget" else cost) * level) for level in WHAT_IFS]


def _with_tailoring(
    totals: CampaignRow, chosen: TailoredList
) -> tuple[CampaignRow, list[QuotaRow]]:
    """Set the list beside a random one, one by risk alone and one without quotas."""
    campaign, choice, free = chosen.effects.campaign, chosen.choice, chosen.free
    totals = replace(totals, is_tailored=True, value_column=campaign.value_column)
    if campaign.value_column and (pool := choice.offered.pool).risk.size and pool.value is not None:
        prevented, cost = chosen.at_random(totals.cost, chosen.most_people)
        value = Decimal(prevented * float(np.average(pool.value, weights=pool.risk)))
        totals = replace(totals, net_value_at_random=as_money(value - cost))
    if chosen.effects.trial:
        gains = {option.name: chosen.by_risk(j) for j, option in enumerate(campaign.interventions)}
        best = max(gains, key=gains.__getitem__)
        totals = replace(totals, best_by_risk=best, events_prevented_by_risk=gains[best])
    if not campaign.quotas:
        return totals, []
    # Predicted effects are scaled to a trial's claim: two claims would differ mostly by noise.
    predicted = float(choice.prevented.sum())
    scale = totals.events_prevented / predicted if predicted else 1
    lost = (float(free.prevented.sum()) - predicted) * scale
    totals = replace(totals, quota_column=campaign.quotas.by, events_lost_to_quotas=lost)
    if free.value is not None and choice.value is not None:
        value = Decimal((free.value - choice.value) * scale)
        totals = replace(totals, net_value_lost_to_quotas=as_money(value - free.cost + choice.cost))
    by_group = np.bincount(choice.offers.group, choice.prevented, len(chosen.groups)) * scale
    most, least = choice.limits.most, choice.limits.least
    return totals, [
        QuotaRow(
            campaign=campaign.name,
            group_name=chosen.groups[place].group_name,
            most=None if math.isinf(most[place]) else int(most[place]),
            least=int(least[place]) or None,
            eligible=chosen.groups[place].eligible,
            contacted=int(choice.by_group[place]),
            contacted_without_quotas=int(free.by_group[place]),
            events_prevented=float(by_group[place]),
            binds=binds,
        )
        for place, binds in enumerate(binding_quotas(choice, free))
    ]
