"""Did each list find the events, and did contact help? Both count from the day of contact."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from risklist.models.campaigns.arm_comparison import (
    ArmCounts,
    EffectRow,
    ListArms,
    effect_row,
    intention_to_treat,
)
from risklist.models.evaluation.observed import event_rate
from risklist.tasks.db import write_parquet
from risklist.tasks.lists.control_arms import InterventionArms, count_arms
from risklist.tasks.outcomes.recording import members_now
from risklist.tasks.outcomes.rounds import Due
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.lists import UsedList
from risklist.tasks.store.results_file import reading
from risklist.wording import percent

UNEVEN_ARMS = 0.02


@dataclass(frozen=True, kw_only=True)
class ListResultRow:
    list_id: str
    counted_from: date
    known_people: int
    events: int
    unknown_people: int
    gone_people: int
    predicted_events: float
    event_rate: float | None
    event_rate_low: float | None
    event_rate_high: float | None
    population_rate: float | None
    lift: float | None


@step
def measure_lists(run: Run, due: Due, everyones_rate: float | None) -> tuple[Path, ...]:
    """Publishing pools each effect with those of the campaign's other lists."""
    members, file = members_now(run.study.name, due), run.staged("list_outcomes")
    results, effects = list[ListResultRow](), list[EffectRow]()
    with reading(run.study, run.scratch) as con:
        known = "select list_id, entity_id, is_case, is_gone from"
        write_parquet(con, f"{known} {members} where is_gone or is_case is not null", file)
        counted = count_arms(con, members)
        for used in due.round.lists:
            parts = [part for part in counted if part.list_id == used.list_id]
            results.append(result := _list_result(used, parts, everyones_rate))
            if used.contacts and used.controls:
                effects.append(_effect(used, parts, result.unknown_people))
                _warn_of_uneven_arms(run, used, parts)
    return (file, *run.stage_tables({"list_results": results, "effects": effects}))


def _list_result(
    used: UsedList, parts: Sequence[InterventionArms], everyones_rate: float | None
) -> ListResultRow:
    arms = ArmCounts.total(parts)
    people = arms.contact_people + arms.control_people
    events = arms.contact_events + arms.control_events
    rate, low, high = event_rate(events, people) if people else (None, None, None)
    return ListResultRow(
        list_id=used.list_id,
        counted_from=used.listed_on,
        known_people=people,
        events=events,
        unknown_people=sum(part.contacts + part.controls for part in parts) - people,
        gone_people=sum(part.gone_people for part in parts),
        predicted_events=sum(part.predicted_events for part in parts),
        event_rate=rate,
        event_rate_low=low,
        event_rate_high=high,
        population_rate=everyones_rate,
        lift=rate / everyones_rate if rate is not None and everyones_rate else None,
    )


def _effect(used: UsedList, parts: Sequence[InterventionArms], unknown: int) -> EffectRow:
    arms = ListArms(
        **vars(ArmCounts.total(parts)),
        unknown_people=unknown,
        assumed_rate=used.assumed_rate or 0,
        assumed_rate_drop=used.assumed_rate_drop or 0,
    )
    row = effect_row([arms], campaign=used.campaign, goal=used.event.goal)
    return replace(row, scope="run", list_id=used.list_id, plan_run_id=used.plan_run_id)


def _warn_of_uneven_arms(run: Run, used: UsedList, parts: Sequence[InterventionArms]) -> None:
    """Unknown outcomes do no harm only if they fall on both arms alike."""
    arms = ArmCounts.total(parts)
    known = ArmCounts(
        contact_people=sum(part.contacts for part in parts),
        contact_events=arms.contact_people,
        control_people=sum(part.controls for part in parts),
        control_events=arms.control_people,
    )
    gap = intention_to_treat([known])
    if gap and (gap.low > UNEVEN_ARMS or gap.high < -UNEVEN_ARMS):
        run.warn(
            f"Outcomes are known for {percent(known.contact_events / known.contact_people)} of the "
            f"contact arm of {used.campaign} but "
            f"{percent(known.control_events / known.control_people)} of its control arm, so the "
            "effect may be biased."
        )
