"""scores + campaigns ─ exclude ─ allocate ─► budgets, budget_curves, targets"""

from datetime import date
from decimal import Decimal
from pathlib import Path

from prefect import flow

from risklist.settings.overrides import with_budgets
from risklist.tasks.plan.campaigns import (
    Planned,
    find_scores,
    find_screens,
    needs_population,
    plan_campaign,
    stage_plan,
)
from risklist.tasks.runs.finishing import publish
from risklist.tasks.runs.session import flow_session, read_study
from risklist.tasks.score.population import open_population


@flow(name="risklist-plan")
def plan(
    study: Path,
    budget: Decimal | dict[str, Decimal] | None = None,
    as_of: date | None = None,
    use: bool = False,
) -> str:
    """Turn the current scores into each campaign's list. Returns the run's id.

    `budget` replaces the only campaign's, or those of the campaigns that it names. `as_of` is
    the day to count cool-downs to, by default today. `use` records the lists as used.
    """
    with flow_session(with_budgets(read_study(study), budget), "plan") as run:
        day = as_of or date.today()
        scores = find_scores(run)
        population = open_population(run) if needs_population(run) else None
        screens = find_screens(run, scores, population)
        sources = [population and population.fingerprint, *(own.fingerprint for own in screens)]
        if not run.take_over(scores, sources, day):
            plans: list[Planned] = []
            for campaign, own in zip(run.study.campaigns, screens, strict=True):
                plans.append(plan_campaign(run, scores, campaign, own, plans, day))
            stage_plan(run, plans, population)
        run.note(as_of=as_of, used_on=day if use else None)
        publish(run)
    return run.run_id
