"""What a randomised control arm can say of a campaign's effect."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from statistics import NormalDist, fmean
from typing import NamedTuple

from risklist.settings.fields import Goal

Z = NormalDist().inv_cdf(0.975)
Z_POWER = NormalDist().inv_cdf(0.8)
ARMS = ("contact_people", "contact_events", "control_people", "control_events")


@dataclass(frozen=True, kw_only=True)
class ArmCounts:
    """The people of one list whose outcome is known."""

    contact_people: int
    contact_events: int
    control_people: int
    control_events: int

    @staticmethod
    def total(lists: Sequence["ArmCounts"]) -> "ArmCounts":
        return ArmCounts(**{key: sum(getattr(arms, key) for arms in lists) for key in ARMS})

    @property
    def weight(self) -> float:
        both = self.contact_people * self.control_people
        return both and both / (self.contact_people + self.control_people)


@dataclass(frozen=True, kw_only=True)
class ListArms(ArmCounts):
    unknown_people: int
    assumed_rate: float
    assumed_rate_drop: float


@dataclass(frozen=True, kw_only=True)
class EffectRow(ListArms):
    campaign: str
    goal: Goal
    lists: int
    rate_drop: float | None
    rate_drop_low: float | None
    rate_drop_high: float | None
    verdict: str
    scope: str = "pooled"
    plan_run_id: str | None = None
    list_id: str | None = None


class RateDrop(NamedTuple):
    drop: float
    low: float
    high: float


class EffectVerdict(Enum):
    EMPTY_ARM = "Too few people to tell: one arm has no known outcome."
    UNDECIDED = "Too few people to tell: no effect and the assumed effect both fit these outcomes."
    HARM = "The contact arm had more events than the control arm."
    RULED_OUT = "No effect shows, and one as large as the plan assumed is ruled out."
    BELOW = "Contact prevented events, at a rate below what the plan assumed."
    IN_LINE = "Contact prevented events, at a rate in line with what the plan assumed."
    ABOVE = "Contact prevented events, at a rate above what the plan assumed."

    def in_words(self, goal: Goal) -> str:
        if goal == "prevent":
            return self.value
        return self.value.replace("prevented", "gained").replace("more events", "fewer events")


def judge(effect: RateDrop | None, *, assumed: float) -> EffectVerdict:
    """Read the interval on the drop in the event rate against the drop that the plan assumed."""
    if effect is None:
        return EffectVerdict.EMPTY_ARM
    if effect.high < 0:
        return EffectVerdict.HARM
    if effect.high < assumed:
        return EffectVerdict.BELOW if effect.low > 0 else EffectVerdict.RULED_OUT
    if effect.low > assumed:
        return EffectVerdict.ABOVE
    return EffectVerdict.IN_LINE if effect.low > 0 else EffectVerdict.UNDECIDED


def intention_to_treat(lists: Sequence[ArmCounts], design_effect: float = 1) -> RateDrop | None:
    """The control arm's event rate less the contact arm's, with its 95% interval.

    Each list is compared within itself, with Mantel-Haenszel weights, so lists may differ in
    risk and in control share. The interval is Newcombe's, which holds up with few events.
    Where people are on several lists, `design_effect` places on a list count as one person.
    """
    lists = [arms for arms in lists if arms.weight]
    if not lists:
        return None
    total = sum(arms.weight for arms in lists)
    shares = [arms.weight / total for arms in lists]
    contact = _wilson(shares, [(t.contact_events, t.contact_people) for t in lists], design_effect)
    control = _wilson(shares, [(t.control_events, t.control_people) for t in lists], design_effect)
    drop = control[0] - contact[0]
    return RateDrop(
        drop,
        drop - math.hypot(control[0] - control[1], contact[2] - contact[0]),
        drop + math.hypot(control[2] - control[0], contact[0] - contact[1]),
    )


def _wilson(
    shares: list[float], arms: list[tuple[int, int]], design_effect: float
) -> tuple[float, float, float]:
    """A weighted rate and its score interval, at the effective number of people."""
    rate = sum(
        share * events / people for share, (events, people) in zip(shares, arms, strict=True)
    )
    n = 1 / sum(share**2 / people for share, (_, people) in zip(shares, arms, strict=True))
    n /= design_effect
    centre = (rate + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(max(rate * (1 - rate), 0) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return rate, centre - half, centre + half


def detectable_drop(*, risk: float, contacts: int, controls: int) -> float | None:
    """The smallest drop in the event rate that would show four times in five, at the 5% level."""
    if not contacts or not controls:
        return None
    # The root of drop² = z²·(variance of the difference), which itself depends on the drop.
    z2 = (Z + Z_POWER) ** 2
    a, b = 1 + z2 / contacts, z2 * (1 - 2 * risk) / contacts
    c = z2 * risk * (1 - risk) * (1 / contacts + 1 / controls)
    return (math.sqrt(b * b + 4 * a * c) - b) / (2 * a)


def people_per_arm(*, risk: float, drop: float) -> int:
    """How many people two equal arms each need to show a drop four times in five."""
    treated = risk - drop
    return math.ceil((Z + Z_POWER) ** 2 * (risk * (1 - risk) + treated * (1 - treated)) / drop**2)


def effect_row(
    lists: Sequence[ListArms], *, campaign: str, goal: Goal, design_effect: float = 1
) -> EffectRow:
    """To cause an event is to prevent its absence, so each drop is then a rise."""
    effect = intention_to_treat(lists, design_effect)
    if effect and goal == "cause":
        effect = RateDrop(-effect.drop, -effect.high, -effect.low)
    # What the plans assumed is weighted as the estimate is, so that the two compare.
    weights = [arms.weight if effect else 1 for arms in lists]
    rate = fmean([arms.assumed_rate for arms in lists], weights)
    drop = fmean([arms.assumed_rate_drop for arms in lists], weights)
    verdict, advice = judge(effect, assumed=drop), ""
    if verdict in (EffectVerdict.EMPTY_ARM, EffectVerdict.UNDECIDED) and drop > 0:
        unwanted = 1 - rate if goal == "cause" else rate
        needed = float(f"{people_per_arm(risk=unwanted, drop=drop) * design_effect:.2g}")
        advice = f" To detect the assumed effect, you need about {needed:,.0f} people in each arm."
    return EffectRow(
        **vars(ArmCounts.total(lists)),
        campaign=campaign,
        goal=goal,
        lists=len(lists),
        unknown_people=sum(arms.unknown_people for arms in lists),
        rate_drop=effect.drop if effect else None,
        rate_drop_low=effect.low if effect else None,
        rate_drop_high=effect.high if effect else None,
        assumed_rate=rate,
        assumed_rate_drop=drop,
        verdict=verdict.in_words(goal) + advice,
    )
