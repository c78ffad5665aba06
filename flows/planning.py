"""scores + campaigns ─ exclude ─ allocate ─► budgets, budget_curves, targets"""

from datetime import date
from decimal import Decimal
from pathlib import Path

from prefect import flow

from risklist.settings.overrides import with_budgets
from risklist.tasks.plan.campaigns import Planned, plan_campaign, stage_plan
from risklist.tasks.plan.exclusions import find_exclusions, read_population
from risklist.tasks.plan.scores import find_scores
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.store.lists import used_lists
from risklist.tasks.store.records import Results, RunFacts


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
    with open_run(with_budgets(read_study(study), budget), "plan") as run:
        day, campaigns = as_of or date.today(), run.study.campaigns
        scores, used = find_scores(run), used_lists(run.study)
        population = read_population(run, scores)
        exclusions = [find_exclusions(run, c, scores, population, used, day) for c in campaigns]
        inputs = [population and population.fingerprint, *(e.fingerprint for e in exclusions)]
        if resumed := run.resume(scores, inputs, day):
            tables = resumed.tables
        else:
            plans: list[Planned] = []
            for campaign, left_out in zip(campaigns, exclusions, strict=True):
                plans.append(plan_campaign(run, campaign, scores, left_out, plans))
            tables = stage_plan(run, plans, population)
        facts = RunFacts(model_id=scores.model_id, scores_run_id=scores.run_id, as_of=as_of)
        publish(run, Results(facts, tables, used_on=day if use else None))
    return run.run_id
