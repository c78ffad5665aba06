"""What recorded statuses say of reach, of participation, and of the effect on those reached."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import dropwhile
from statistics import fmean
from typing import Any, NamedTuple

from risklist.models.campaigns.arm_comparison import ArmCounts, RateDrop, intention_to_treat
from risklist.settings.campaigns import Intervention

# A typed share counts for as much as so many people's statuses.
PRIOR_PEOPLE = 10
# A team's pace is judged on its latest lists, once it leaves this share of them untried.
RECENT_LISTS, MANY_UNTRIED = 3, 0.15
# Dividing by a smaller difference in reach between the arms gives a figure that means nothing.
LEAST_REACH = 0.05


@dataclass(frozen=True, kw_only=True)
class Funnel:
    """The counts of a row of `list_funnels`, or of several."""

    listed: int = 0
    tried: int = 0
    reached: int = 0
    took_part: int = 0
    refused: int = 0
    wrong_details: int = 0
    not_tried: int = 0
    no_status: int = 0
    controls_tried: int = 0
    reached_with_outcome: int = 0
    controls_reached_with_outcome: int = 0

    @property
    def shows_reach(self) -> bool:
        """Among blanks, the statuses may be only those that the team thought worth noting."""
        is_reached, is_missed = (
            self.reached > self.refused,
            self.tried > self.reached + self.wrong_details,
        )
        return not self.no_status or (is_reached and is_missed)

    @property
    def shows_participation(self) -> bool:
        return self.shows_reach or self.reached > self.took_part + self.refused

    @staticmethod
    def total(rows: Sequence[dict[str, Any]]) -> "Funnel":
        return Funnel(**{f.name: sum(row[f.name] for row in rows) for f in fields(Funnel)})


@dataclass(frozen=True, kw_only=True)
class ReachUpdate:
    campaign: str
    intervention: str
    lists: int
    tried: int
    typed_reach: float
    measured_reach: float | None
    reach: float
    typed_participation: float
    measured_participation: float | None
    participation: float


def update_reach(
    campaign: str,
    option: Intervention,
    lists: Sequence[Funnel],
    *,
    records_taking_part: Sequence[bool],
) -> ReachUpdate:
    """`lists` are in order, each with whether anyone on it, for any intervention, took part."""
    whole = [one for one in lists if one.shows_reach]
    # Before the team began to record it, no one took part.
    marked = dropwhile(lambda pair: not pair[0], zip(records_taking_part, lists, strict=True))
    since = [one for _, one in marked if one.shows_participation]
    reach = _updated(option.reach, [(one.reached, one.tried) for one in whole])
    part = _updated(option.participation, [(one.took_part, one.reached) for one in since])
    return ReachUpdate(
        campaign=campaign,
        intervention=option.name,
        lists=len(lists),
        tried=sum(one.tried for one in lists),
        typed_reach=option.reach,
        measured_reach=reach[0],
        reach=reach[1],
        typed_participation=option.participation,
        measured_participation=part[0],
        participation=part[1],
    )


def _updated(typed: float, counts: Sequence[tuple[int, int]]) -> tuple[float | None, float]:
    """The measured share, and the mean of its beta posterior."""
    some, of = sum(some for some, _ in counts), sum(of for _, of in counts)
    return (some / of, (PRIOR_PEOPLE * typed + some) / (PRIOR_PEOPLE + of)) if of else (None, typed)


class Pace(NamedTuple):
    lists: int
    listed: int
    tried: int
    untried: int  # Known to be.

    @property
    def most(self) -> int:
        """How many of a list the team gets through, if it tried all who have no status."""
        return round((self.listed - self.untried) / self.lists)


def pace_too_slow(lists: Sequence[Funnel], planned: int) -> Pace | None:
    """The team's pace on its latest lists, if that leaves many of a new list untried."""
    # A list whose untried may all be blank says nothing of the pace.
    known = [one for one in lists if one.not_tried or one.no_status < MANY_UNTRIED * one.listed]
    recent = known[-RECENT_LISTS:]
    listed, untried = sum(one.listed for one in recent), sum(one.not_tried for one in recent)
    pace = Pace(len(recent), listed, sum(one.tried for one in recent), untried)
    is_behind = untried and untried >= MANY_UNTRIED * listed
    return pace if is_behind and pace.most <= (1 - MANY_UNTRIED) * planned else None


def drop_per_person_reached(
    lists: Sequence[tuple[ArmCounts, Funnel]], design_effect: float = 1
) -> tuple[RateDrop, float] | None:
    """The drop by intention to treat over the difference in reach that it came of, and that.

    This is Bloom's estimator. It assumes that being listed does nothing to those not reached. The
    reached are never compared with the unreached, who are other kinds of people.
    """
    lists = [(arms, funnel) for arms, funnel in lists if arms.weight]
    if not (whole := intention_to_treat([arms for arms, _ in lists], design_effect)):
        return None
    gaps = [
        funnel.reached_with_outcome / arms.contact_people
        - funnel.controls_reached_with_outcome / arms.control_people
        for arms, funnel in lists
    ]
    if (gap := fmean(gaps, [arms.weight for arms, _ in lists])) < LEAST_REACH:
        return None
    return RateDrop(*(min(max(end / gap, -1), 1) for end in whole)), gap
