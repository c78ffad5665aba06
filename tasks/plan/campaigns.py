"""Plans each campaign on the current scores."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from risklist import sql
from risklist.errors import RisklistError, SettingsError
from risklist.models.campaigns.allocation import Queue
from risklist.models.campaigns.effects import detectable_drop
from risklist.models.campaigns.plan import Holdout, Record
from risklist.settings.study import Campaign
from risklist.tasks.db import connect, exactly, parquet, rows, value, write_parquet
from risklist.tasks.plan.exclusions import Screens, gather_screens, screen
from risklist.tasks.plan.shortlist import cut_list
from risklist.tasks.runs.run import Run, digest
from risklist.tasks.runs.step import step
from risklist.tasks.score.population import population_id
from risklist.tasks.sources.tables import Source
from risklist.tasks.sources.types.cells import as_text
from risklist.tasks.store.results_file import latest, lookup, reading
from risklist.wording import REASONS, percent, span

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scores:
    run_id: str
    model_id: str
    source_fingerprint: str
    expected_events: float
    used_lists: str  # Changes when a list is used.


@dataclass(frozen=True)
class Planned:
    targets: Path
    tables: Mapping[str, list[Record]]


@step
def find_scores(run: Run) -> Scores:
    study = run.study
    if not study.campaigns:
        raise SettingsError("The study has no campaign to plan. Add one under [[campaigns]].")
    current = lookup(study, sql.load("plan/current_scores"))
    if not current:
        raise RisklistError(
            f"The study {study.name} has no scores yet. Run `risklist score` first."
        )
    scores = Scores(**current[0], used_lists=digest(lookup(study, sql.load("plan/used_lists"))))
    run.note(model_id=scores.model_id, scores_run_id=scores.run_id)
    with reading(study) as con:
        champions = latest(con, study, "promotions")
    if champions[0]["model_id"] != scores.model_id:
        run.warn(
            "The scores are from a model that is no longer the champion. "
            "`risklist score` renews them."
        )
    return scores


def needs_population(run: Run) -> bool:
    return bool(run.study.data.carry) or any(campaign.eligible for campaign in run.study.campaigns)


@step
def find_screens(run: Run, scores: Scores, population: Source | None) -> list[Screens]:
    if population and not run.study.data.id and population.fingerprint != scores.source_fingerprint:
        raise RisklistError(
            f"{population.origin.title} may have changed since it was scored, and without data.id "
            "its rows are matched by their numbers. Run `risklist score` again, or set data.id."
        )
    return [gather_screens(run, campaign, population) for campaign in run.study.campaigns]


@step
def plan_campaign(
    run: Run,
    scores: Scores,
    campaign: Campaign,
    screens: Screens,
    earlier: list[Planned],
    as_of: date,
) -> Planned:
    log.info("Planning %s", campaign.name)
    with reading(run.study, run.scratch) as con:
        listed = [planned.targets for planned in earlier]
        screened = parquet(screen(con, run, campaign, screens, listed, scores.run_id, as_of))
        held = con.execute(sql.load("results/holdout"), {"model_id": scores.model_id}).fetchnumpy()
    holdout: Holdout = (
        np.asarray(held["is_case"]),
        np.asarray(held["risk"]),
        np.asarray(held["weight"]),
    )
    targets = run.scratch / f"targets-{len(earlier)}.parquet"
    with connect(run.workspace.without_database()) as con:
        reasons = {
            row["reason"]: row for row in rows(con, sql.load("plan/reasons", screened=screened))
        }
        plan, controls = cut_list(con, run, campaign, screened, scores.expected_events, targets)

    left = reasons.get(None, {"people": 0, "mean_risk": 0.0})
    contactable = len(plan.queue)
    everyone = Queue(np.array([left["mean_risk"]]), np.array([float(contactable)]))
    totals = plan.totals(holdout)
    mean_risk = totals["expected_events"] / max(plan.contacted, 1)
    summary = totals | {
        "position": len(earlier) + 1,
        "bound": plan.bound(),
        "budget": campaign.budget,
        "value": campaign.value,
        "eligible": left["people"],
        "controls": controls,
        "events_prevented_at_random": plan.at_random(everyone, plan.cost, plan.bounds.people),
        "detectable_drop": detectable_drop(
            risk=mean_risk, contacts=plan.contacted, controls=controls
        ),
    }
    _warn(run, campaign, summary, scores)
    tables = {
        "campaigns": [summary],
        "budgets": list(plan.budgets(holdout)),
        "budget_curves": list(plan.curve(holdout, everyone)),
        "exclusions": [
            {"reason": own, "people": reasons.get(own, {}).get("people", 0)} for own in REASONS
        ],
    }
    return Planned(
        targets,
        {name: [row | {"campaign": campaign.name} for row in own] for name, own in tables.items()},
    )


def _warn(run: Run, campaign: Campaign, summary: Record, scores: Scores) -> None:
    prevented, low, high = (summary[f"events_prevented{end}"] for end in ("", "_low", "_high"))
    if not summary["eligible"]:
        run.warn(f"No one is eligible for {campaign.name}.")
    elif prevented < low or prevented > high:
        run.warn(
            f"At the risks on the list of {campaign.name}, held-out rows had "
            f"{span(low / prevented, high / prevented)} times the predicted events. Trust the "
            "interval on events prevented over the single figure."
        )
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
def stage_plan(run: Run, plans: list[Planned], population: Source | None) -> None:
    for table in plans[0].tables:
        run.stage_rows(table, [row for planned in plans for row in planned.tables[table]])
    files = [planned.targets for planned in plans]
    if not population or not run.study.data.carry:
        with connect(run.workspace.without_database()) as con:
            write_parquet(con, f"from {parquet(*files)}", run.staged("targets"))
        return
    origin = population.origin
    names = list(dict.fromkeys(origin.require(name, "data.carry") for name in run.study.data.carry))
    query = sql.load(
        "plan/carry",
        entity_id=population_id(run, population),
        selected=", ".join(as_text(origin, name, marks=False) for name in names),
        source=population.relation,
    )
    with connect(population.workspace) as con:
        write_parquet(con, query, run.staged("targets"), files=[*map(exactly, files)], names=names)
        gone = value(
            con, f"select count(*) from {parquet(run.staged('targets'))} where carry is null"
        )
    population.require_unchanged()
    if gone:
        run.warn(
            f"{gone:,} listed people are no longer in {origin.title}. "
            "`risklist score` renews the scores."
        )
