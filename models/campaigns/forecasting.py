"""What contact is taken to do, and so what some contacts will prevent."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from risklist.models.campaigns.allocation import as_money
from risklist.models.data.arrays import Floats
from risklist.models.evaluation.recalibration import Recalibration
from risklist.models.trials.learning import TrialModel
from risklist.models.trials.updating import Update
from risklist.settings.campaigns import Campaign
from risklist.settings.fields import Goal


@dataclass(frozen=True)
class Effects:
    """Interventions go by their place in the campaign."""

    campaign: Campaign  # With the reach and efficacies that are used. Learnt ones stand at 1.
    goal: Goal = "prevent"
    updates: Mapping[int, Update] = field(default_factory=dict)  # If the campaign learns.
    arms: Mapping[int, int] = field(default_factory=dict)  # The trial's arm, of each learnt one.
    trial: TrialModel | None = None

    def basis(self, place: int) -> str:
        """What an intervention's effect rests on."""
        if place in self.arms:
            return "trial"
        is_measured = place in self.updates and self.updates[place].used_low is not None
        return "control_arms" if is_measured else "assumed"

    def passes_certainty(self, risk: float) -> bool:
        """Whether a relative rise would take someone of this risk past a probability of 1."""
        plain = [risk * option.effect for option in self.campaign.interventions]
        return self.goal == "cause" and bool((plain > (1 - risk) * self._movable).any())

    @property
    def _movable(self) -> Floats:
        """Of those contacted, the most whom each can move. A measured effect has that inside."""
        options = enumerate(self.campaign.interventions)
        return np.array(
            [o.reach * o.participation if self.basis(j) == "assumed" else 1 for j, o in options]
        )

    def of_people(
        self, risks: Floats, features: Sequence[Floats], own_risks: Floats | None = None
    ) -> Floats:
        """A row a person, and a column an intervention. A trial goes by the model's `own_risks`."""
        effects = np.outer(risks, [option.effect for option in self.campaign.interventions])
        if self.goal == "cause":
            effects = np.minimum(effects, np.outer(1 - risks, self._movable))
        if self.trial:
            coded = np.reshape(features, (len(features), len(risks))).T
            learnt = self.trial.effects(logit(risks if own_risks is None else own_risks), coded)
            effects[:, list(self.arms)] = learnt[list(self.arms.values())].T
        return effects


class RiskBand(NamedTuple):
    low: float  # Both ends are the model's own risks.
    high: float
    mean: float  # As adjusted.


@dataclass(frozen=True, kw_only=True)
class Contacts:
    """Some people whom either solver chose, as far as a forecast needs to know them."""

    people: int
    cost: Decimal
    min_risk: float | None  # The model's own.
    unadjusted_events: float
    events: Floats  # The summed adjusted risks of those who get each intervention.
    assumed: float  # The events that interventions with a typed efficacy prevent.
    band: RiskBand | None  # The risks that `assumed` rests on.
    learnt: Mapping[int, Floats] = field(default_factory=dict)  # Each person's effect, by arm.
    value: float | None  # Of all the events that they are predicted to prevent.

    @property
    def predicted(self) -> float:
        return self.assumed + sum(float(effects.sum()) for effects in self.learnt.values())


@dataclass(frozen=True, kw_only=True)
class Forecast:
    contacted: int
    cost: Decimal
    min_risk: float | None
    expected_events: float
    events_prevented: float
    events_prevented_low: float
    events_prevented_high: float
    cost_per_event_prevented: Decimal | None
    net_value: Decimal | None


def forecast(contacts: Contacts, effects: Effects, recalibration: Recalibration) -> Forecast:
    """Independent doubts add up in the interval: of the risks, a trial and control arms."""
    gain, doubts = contacts.assumed, []
    if band := contacts.band:
        low, high = recalibration.interval(low=band.low, high=band.high)
        # No list has more events than people.
        doubts.append((gain * (1 - low), gain * (min(high, 1 / band.mean) - 1)))
    if effects.trial:
        # Predicted effects choose the list, but what it claims is measured on held-out rows.
        claim = effects.trial.by_effect.claim({a: (e, e) for a, e in contacts.learnt.items()})
        gain += claim.value
        # The arm that looks best of several is likely to have been lucky.
        luck = NormalDist().inv_cdf(1 - 0.025 / len(effects.arms))
        doubts.append((claim.error * luck, claim.high - claim.value))
    for place, update in effects.updates.items():
        if update.used_low is not None and update.used_high is not None:
            ends = update.used - update.used_low, update.used_high - update.used
            doubts.append((contacts.events[place] * ends[0], contacts.events[place] * ends[1]))
    value = contacts.value
    if value is not None and contacts.predicted:
        value *= gain / contacts.predicted
    return Forecast(
        contacted=contacts.people,
        cost=contacts.cost,
        min_risk=contacts.min_risk,
        expected_events=float(contacts.events.sum()),
        events_prevented=gain,
        events_prevented_low=gain - math.hypot(*(below for below, _ in doubts)),
        events_prevented_high=gain + math.hypot(*(above for _, above in doubts)),
        cost_per_event_prevented=cost_per_event(contacts.cost, gain),
        net_value=None if value is None else as_money(Decimal(value) - contacts.cost),
    )


def cost_per_event(cost: Decimal, prevented: float) -> Decimal | None:
    return as_money(cost / Decimal(prevented)) if prevented > 1e-9 else None
