"""With a trial: whether to mix interventions, or to give everyone the same one."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from risklist.models.campaigns.assignment import InfeasibleError
from risklist.models.campaigns.forecasting import Forecast, forecast
from risklist.models.campaigns.pool import NOT_OFFERED, PoolOffers
from risklist.models.campaigns.tailored_list import TailoredList
from risklist.models.evaluation.recalibration import Recalibration


def mix_only_if_better(
    free: TailoredList, cut: Callable[[PoolOffers], TailoredList], recalibration: Recalibration
) -> TailoredList:
    """Predicted effects chose the `free` list, and some of their differences are noise. So it is
    set against each intervention's own list, on what held-out rows say that each would do."""
    effects, pool = free.effects, free.offered.pool
    campaign, places = effects.campaign, range(len(effects.campaign.interventions))
    if not effects.trial or len(places) == 1 or not free.choice.contacted:
        return free
    used = np.unique(free.choice.offers.option).tolist()
    singles: dict[int, TailoredList] = {}
    for place in places:
        if used == [place]:
            singles[place] = free
        elif campaign.interventions[place].capacity != 0 and (pool.cost[:, place] >= 0).any():
            cost = np.where(np.array(places) == place, pool.cost, NOT_OFFERED)
            with suppress(InfeasibleError):
                singles[place] = cut(PoolOffers.of(replace(pool, cost=cost)))
    alone = {j: forecast(one.contacts(), effects, recalibration) for j, one in singles.items()}
    whole = forecast(free.contacts(), effects, recalibration)
    # A list by risk heeds neither quotas nor each person's value, so it is then no rival.
    is_rival = len(used) > 1 and not campaign.quotas and not campaign.value_column
    is_outdone = is_rival and max(map(free.by_risk, places)) > whole.events_prevented
    best = best_single(whole, alone, is_outdone=is_outdone)
    gains = {place: one.events_prevented for place, one in alone.items()}
    return replace(free if best is None else singles[best], offered=free.offered, alone=gains)


def best_single(whole: Forecast, alone: Mapping[int, Forecast], *, is_outdone: bool) -> int | None:
    """The place of the intervention to use alone. None if the `whole` list does better."""

    def worth(plan: Forecast) -> float:
        return plan.events_prevented if plan.net_value is None else float(plan.net_value)

    listing = [place for place, plan in alone.items() if plan.contacted]
    best = max(listing, key=lambda place: worth(alone[place]), default=None)
    return best if best is not None and (is_outdone or worth(alone[best]) >= worth(whole)) else None
