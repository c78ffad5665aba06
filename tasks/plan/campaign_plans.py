"""Plans each campaign on the current scores."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from risklist import sql
from risklist.models.campaigns.allocation import Queue
from risklist.models.campaigns.arm_comparison import detectable_drop
from risklist.models.campaigns.plan import Plan
from risklist.models.campaigns.tailored_plan import TailoredPlan
from risklist.models.evaluation.forecast import Holdout
from risklist.settings.study import Campaign
from risklist.tasks.db import (
    Record,
    connect,
    define_view,
    exactly,
    fetch_all,
    fetch_frame,
    fetch_value,
    parquet,
    write_parquet,
)
from risklist.tasks.plan.efficacies import Effects, describe_effects
from risklist.tasks.plan.left_out.exclusions import Exclusions, mark_left_out
from risklist.tasks.plan.left_out.opt_outs import offer_respellings
from risklist.tasks.plan.scores import Scores
from risklist.tasks.plan.shortlist import cut_list
from risklist.tasks.plan.tailoring import cut_tailored_list
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.store.results_file import reading
from risklist.wording import REASONS, percent

log = logging.getLogger(__name__)

Tables = dict[str, list[Record]]


@dataclass(frozen=True)
class Planned:
    targets: Path
    tables: Mapping[str, list[Record]]


@step
def plan_campaign(
    run: Run, effects: Effects, scores: Scores, exclusions: Exclusions, earlier: list[Planned]
) -> Planned:
    campaign = effects.campaign
    log.info("Planning %s", campaign.name)
    with reading(run.study, run.scratch) as con:
        listed = [] if campaign.allow_overlap else [planned.targets for planned in earlier]
        people = mark_left_out(con, run, scores, exclusions, listed)
        held = fetch_frame(con, sql.load("store/holdout"), model_id=scores.model_id)
    cases, risks, weights = (held[name].to_numpy() for name in ("is_case", "risk", "weight"))
    holdout = Holdout(cases, risks, weights, scores.period_swing)
    targets = run.scratch / f"targets-{len(earlier)}.parquet"
    with connect(run.workspace.without_database()) as con:
        define_view(con, "people", parquet(people))
        offer_respellings(con, run.study, exclusions.respelt)
        reasons = {row["reason"]: row for row in fetch_all(con, sql.load("plan/left_out_counts"))}
        left = reasons.get(None, {"people": 0, "mean_risk": 0.0})
        arms: dict[str, object] = {
            "seed": str(run.study.seed),
            "draw": f":arm{exclusions.arm_draw or ''}:",
            "control_limit": int(campaign.control_share * 2**64),
        }
        events = scores.expected_events
        terms = exclusions.terms
        if is_tailored := bool(terms) or effects.passes_certainty(con):
            tailored = cut_tailored_list(con, run, effects, terms, events, targets, arms=arms)
            totals, tables = _tailored_figures(tailored, holdout)
        else:
            plan, controls = cut_list(con, run, campaign, events, targets, arms=arms)
            totals, tables = _plain_figures(plan, holdout, left["mean_risk"])
            totals["controls"] = controls

    mean_risk = totals["expected_events"] / max(totals["contacted"], 1)
    # To cause an event is to prevent its absence.
    unwanted = 1 - mean_risk if effects.direction > 0 else mean_risk
    summary = totals | {
        "is_tailored": is_tailored,
        "position": len(earlier) + 1,
        "planned_for": exclusions.day,
        "arm_draw": exclusions.arm_draw,
        "budget": campaign.budget,
        "value": campaign.fixed_value,
        "eligible": left["people"],
        "detectable_drop": detectable_drop(
            risk=unwanted, contacts=totals["contacted"], controls=totals["controls"]
        ),
    }
    _warn(run, campaign, summary, scores)
    tables = describe_effects(effects, tables | {"campaigns": [summary]}, run.study.data.goal)
    tables["exclusions"] = [
        {"reason": why, "people": reasons.get(why, {}).get("people", 0)}
        for why in REASONS
        if why != "same_person" or run.study.data.person
    ]
    return Planned(
        targets,
        {
            name: [row | {"campaign": campaign.name} for row in rows]
            for name, rows in tables.items()
        },
    )


def _plain_figures(plan: Plan, holdout: Holdout, mean_risk: float) -> tuple[Record, Tables]:
    everyone = Queue(np.array([mean_risk]), np.array([float(len(plan.queue))]))
    at_random = plan.at_random(everyone, plan.cost, plan.bounds.people)
    totals = plan.totals(holdout) | {"bound": plan.bound(), "events_prevented_at_random": at_random}
    curve = list(plan.curve(holdout, everyone))
    return totals, {"budgets": list(plan.budgets(holdout)), "budget_curves": curve, "quotas": []}


def _tailored_figures(plan: TailoredPlan, holdout: Holdout) -> tuple[Record, Tables]:
    totals = plan.totals(holdout) | {"bound": plan.bound, "controls": plan.choice.controls}
    return totals, {
        "budgets": list(plan.budgets(holdout)),
        "budget_curves": list(plan.curve(holdout)),
        "quotas": list(plan.quotas()) if plan.campaign.quotas else [],
    }


def _warn(run: Run, campaign: Campaign, summary: Record, scores: Scores) -> None:
    if not summary["eligible"]:
        run.warn(f"No one is eligible for {campaign.name}.")
    before = run.study.campaigns[: summary["position"] - 1]
    if campaign.allow_overlap and summary["controls"] and any(c.control_share for c in before):
        run.warn(
            f"{campaign.name} may overlap an earlier campaign that holds out the same people, so "
            "the effect measured for each will include the other's."
        )
    reached = summary["expected_events"] / (scores.expected_events or 1)
    if (
        campaign.recall
        and summary["bound"] == "eligible"
        and reached < campaign.recall * (1 - 1e-9)
    ):
        run.warn(
            f"All who are eligible for {campaign.name} hold only {percent(reached)} of the "
            "expected events."
        )


@step
def stage_plan(run: Run, plans: list[Planned], population: Source | None) -> tuple[Path, ...]:
    tables = {
        name: [row for plan in plans for row in plan.tables[name]] for name in plans[0].tables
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
        define_view(con, "carried", population.relation, entity_id=population.entity_id, **cells)
        write_parquet(con, sql.load("plan/carry"), to, files=[*map(exactly, files)], names=names)
        gone = fetch_value(con, f"select count(*) from {parquet(to)} where carry is null")
    population.require_unchanged()
    if gone:
        run.warn(
            f"{gone:,} listed people are no longer in {population.title}. "
            "`risklist score` renews the scores."
        )
