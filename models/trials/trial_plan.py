"""The figures of a list whose effects were learnt from a trial."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from statistics import NormalDist

import numpy as np

from risklist.models.campaigns.plan import Record, as_money, cost_per_event
from risklist.models.campaigns.tailored import Choice
from risklist.models.campaigns.tailored_plan import TailoredPlan
from risklist.models.evaluation.forecast import Holdout
from risklist.models.trials.evidence import Gain
from risklist.models.trials.learning import TrialModel


@dataclass(frozen=True)
class TrialPlan(TailoredPlan):
    """Predicted effects choose the list, but what it claims is measured on held-out rows."""

    trial: TrialModel
    arms: Mapping[int, int]  # The trial's arm, by the place of each intervention that is learnt.

    def totals(self, holdout: Holdout) -> Record:
        options = self.campaign.interventions
        gains = {option.name: self._by_risk(place) for place, option in enumerate(options)}
        best = max(gains, key=gains.__getitem__)
        beside = {"best_by_risk": best, "events_prevented_by_risk": gains[best]}
        totals = super().totals(holdout) | beside
        if self.campaign.quotas:
            # The difference of two claims would be mostly noise.
            free, plan = self.free, self.choice
            lost = float(free.prevented.sum() - plan.prevented.sum())
            totals["events_lost_to_quotas"] = lost * self._scale
            if free.value is not None and plan.value is not None:
                worth = Decimal((free.value - plan.value) * self._scale)
                totals["net_value_lost_to_quotas"] = as_money(worth - free.cost + plan.cost)
        return totals

    def quotas(self) -> Iterator[Record]:
        for row in super().quotas():
            yield row | {"events_prevented": row["events_prevented"] * self._scale}

    @cached_property
    def _scale(self) -> float:
        """The plan's claim over the sum of its predicted effects."""
        choice, predicted = self.choice, float(self.choice.prevented.sum())
        learnt = float(choice.prevented[np.isin(choice.offers.option, list(self.arms))].sum())
        return 1 + (self._claim(choice).value - learnt) / predicted if predicted else 1

    def _claim(self, choice: Choice) -> Gain:
        effects = {a: choice.prevented[choice.offers.option == p] for p, a in self.arms.items()}
        return self.trial.by_effect.claim({arm: (e, e) for arm, e in effects.items()})

    def budgets(self, holdout: Holdout) -> Iterator[Record]:
        learnt = {self.campaign.interventions[place].name for place in self.arms}
        for row in super().budgets(holdout):
            if row["intervention"] in learnt:
                at_stake = row["expected_events"] * row["reach"] * row["participation"]
                row["efficacy"] = row["events_prevented"] / at_stake if at_stake else 0.0
            yield row

    def _worth(self, choice: Choice, holdout: Holdout) -> Record:
        taken, options = choice.assignment.taken, choice.market.offers.option
        typed = replace(choice.assignment, taken=taken[~np.isin(options[taken], list(self.arms))])
        assumed = super()._worth(replace(choice, assignment=typed), holdout)
        claim, rest = self._claim(choice), assumed["events_prevented"]
        # The arm that looks best of several is likely to have been lucky.
        below = claim.error * NormalDist().inv_cdf(1 - 0.025 / len(self.arms))
        gain, predicted, value = rest + claim.value, float(choice.prevented.sum()), choice.value
        if value is not None and predicted:
            value *= gain / predicted
        return {
            "contacted": choice.contacted,
            "cost": choice.cost,
            "expected_events": float(choice.risks.sum()),
            "min_risk": float(choice.risks.min()) if choice.contacted else None,
            "events_prevented": gain,
            "events_prevented_low": gain
            - math.hypot(below, rest - assumed["events_prevented_low"]),
            "events_prevented_high": gain
            + math.hypot(claim.high - claim.value, assumed["events_prevented_high"] - rest),
            "cost_per_event_prevented": cost_per_event(choice.cost, gain),
            "net_value": None if value is None else as_money(Decimal(value) - choice.cost),
        }

    def _by_risk(self, option: int) -> float:
        """What the plan's money would do with one intervention, from the highest risk down."""
        market, limits = self.choice.market, self.choice.limits
        places = np.flatnonzero((market.offers.option == option) & ~market.is_control)
        places = places[np.lexsort((market.rows[places], -market.pool.risk[market.rows[places]]))]
        places = places[np.sort(np.unique(market.offers.person[places], return_index=True)[1])]
        spent = market.offers.cost[places].cumsum(dtype=float)
        affordable = spent.searchsorted(self.choice.offers.cost.sum(dtype=float), "right")
        most = self.choice.contacted if self.bound == "quotas" else limits.contacts
        rows = market.rows[places[: int(min(affordable, most, limits.capacity[option]))]]
        effects = market.pool.prevented[rows, option]
        if option not in self.arms:
            return float(effects.sum())
        return self.trial.by_risk.claim(
            {self.arms[option]: (market.pool.risk[rows], effects)}
        ).value
