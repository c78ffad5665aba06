"""Plans each campaign on the current scores."""

import logging
from dataclasses import dataclass
from pathlib import Path

from risklist import sql
from risklist.models.campaigns.forecasting import Effects
from risklist.models.campaigns.plan import Chosen, make_plan
from risklist.models.campaigns.plan_rows import CampaignRow, Plan
from risklist.models.evaluation.recalibration import Recalibration
from risklist.settings.study import Campaign
from risklist.tasks.db import (
    connect,
    exactly,
    fetch_all,
    fetch_value,
    parquet,
    select_from,
    write_parquet,
)
from risklist.tasks.plan.adjustment import adjusted_risk
from risklist.tasks.plan.exclusions import Exclusions, mark_left_out
from risklist.tasks.plan.known_cases import KnownCases
from risklist.tasks.plan.shortlist import Candidates, cut_ranked_list
from risklist.tasks.plan.tailoring import cut_tailored_list
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.store.results_file import reading
from risklist.wording import REASONS, percent

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExclusionRow:
    campaign: str
    reason: str
    people: int
    other_studies: str | None


@dataclass(frozen=True)
class Planned:
    targets: Path
    plan: Plan
    left_out: list[ExclusionRow]


@step
def plan_campaign(
    run: Run,
    effects: Effects,
    recalibration: Recalibration,
    known: KnownCases,
    exclusions: Exclusions,
    earlier: list[Planned],
) -> Planned:
    campaign, study = effects.campaign, run.study
    log.info("Planning %s", campaign.name)
    with reading(study, run.scratch) as con:
        taken = [] if campaign.allow_overlap else [planned.targets for planned in earlier]
        people = parquet(mark_left_out(con, exclusions, known.ids, taken, run.scratch))
        write_parquet(
            con, f"from {exclusions.screening.redraws()}", redraws := run.scratch / "redraws"
        )
    with_arms = sql.load(
        "plan/arms",
        people=people,
        first_ids=exclusions.screening.first_ids(),
        redraws=parquet(redraws),
        draw=sql.literal(f"{study.seed}:arm{exclusions.arm_draw or ''}:"),
        control_limit=sql.literal(int(campaign.control_share * 2**64)),
    )
    pool, places, targets = (
        run.scratch / f"{name}.parquet" for name in ("pool", "places", f"targets-{len(earlier)}")
    )
    with connect(run.workspace.without_database()) as con:
        query = sql.load("plan/left_out_counts", people=people, risk=adjusted_risk(recalibration))
        reasons = {row["reason"]: row for row in fetch_all(con, query)}
        # No list can reach an event that has already happened.
        events = sum(row["events"] for why, row in reasons.items() if why != "had_event")
        left = reasons.get(None, {"people": 0, "events": 0.0, "max_risk": 0.0})
        candidates = Candidates(
            people=people,
            with_arms=f"({with_arms})",
            seed=study.seed,
            recalibration=recalibration,
            mean_risk=left["events"] / max(left["people"], 1),
            population_events=events,
        )
        chosen: Chosen
        own, barred = exclusions.particulars, exclusions.barred
        if own or barred or effects.passes_certainty(left["max_risk"]):
            chosen, listed = cut_tailored_list(
                con, effects, own, barred, candidates, pool, run.warn
            )
        else:
            chosen, listed = cut_ranked_list(con, campaign, candidates, pool)
        listed.assign(rank=listed.index + 1).to_parquet(places, index=False)
        query = sql.load("plan/chosen", pool=parquet(pool), chosen=parquet(places))
        names = [option.name for option in campaign.interventions]
        write_parquet(con, query, targets, campaign=campaign.name, names=names)

    plan = make_plan(
        chosen,
        effects,
        recalibration,
        eligible=left["people"],
        controls=len(listed) - chosen.contacts().people,
        position=len(earlier) + 1,
        day=exclusions.day,
        arm_draw=exclusions.arm_draw,
    )
    _warn(run, campaign, plan.totals, events)
    others = {"cooldown": ", ".join(sorted({u.study for u in exclusions.cooling} - {study.name}))}
    is_idle = {
        why: why not in reasons
        for why in ("gone", "had_event", "erased", "refused", "wrong_details")
    }
    is_idle["same_person"] = not study.data.person
    left_out = [
        ExclusionRow(
            campaign.name, why, reasons.get(why, {}).get("people", 0), others.get(why) or None
        )
        for why in REASONS
        if not is_idle.get(why)
    ]
    return Planned(targets, plan, left_out)


def _warn(run: Run, campaign: Campaign, totals: CampaignRow, events: float) -> None:
    if not totals.eligible:
        run.warn(f"No one is eligible for {campaign.name}.")
    before = run.study.campaigns[: totals.position - 1]
    if campaign.allow_overlap and totals.controls and any(c.control_share for c in before):
        run.warn(
            f"{campaign.name} may overlap an earlier campaign that holds out the same people, so "
            "the effect measured for each will include the other's."
        )
    reached = totals.expected_events / (events or 1)
    if campaign.recall and totals.bound == "eligible" and reached < campaign.recall * (1 - 1e-9):
        run.warn(
            f"All who are eligible for {campaign.name} hold only {percent(reached)} of the "
            "expected events."
        )


@step
def stage_plan(run: Run, plans: list[Planned], population: Source | None) -> tuple[Path, ...]:
    tables: dict[str, list[object]] = {
        "campaigns": [one.plan.totals for one in plans],
        "budgets": [row for one in plans for row in one.plan.budgets],
        "budget_curves": [row for one in plans for row in one.plan.curve],
        "quotas": [row for one in plans for row in one.plan.quotas],
        "effect_updates": [row for one in plans for row in one.plan.updates],
        "exclusions": [row for one in plans for row in one.left_out],
    }
    files, targets = [plan.targets for plan in plans], run.staged("targets")
    if population and run.study.data.carry:
        _write_with_carry(run, population, files, targets)
    else:
        with connect(run.workspace.without_database()) as con:
            write_parquet(con, f"from {parquet(*files)}", targets)
    return (targets, *run.stage_tables(tables))


def _write_with_carry(run: Run, population: Source, files: list[Path], to: Path) -> None:
    found = (population.location.require(name, "data.carry") for name in run.study.data.carry)
    names = list(dict.fromkeys(found))
    cells = {f"c{place}": population.as_typed(name) for place, name in enumerate(names)}
    with connect(population.workspace) as con:
        rows = select_from(population.relation, entity_id=population.entity_id, **cells)
        query = sql.load("plan/carry", cells=rows)
        write_parquet(con, query, to, files=[*map(exactly, files)], names=names)
        gone = fetch_value(con, f"select count(*) from {parquet(to)} where carry is null")
    population.require_unchanged()
    if gone:
        run.warn(
            f"{gone:,} listed people are no longer in {population.title}. "
            "`risklist score` renews the scores."
        )
