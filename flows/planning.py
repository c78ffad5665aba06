"""scores + campaigns ─ exclude ─ allocate ─ explain ─► budgets, targets, reasons, audits"""

from datetime import date
from decimal import Decimal
from pathlib import Path

from risklist.settings.overrides import with_budgets
from risklist.tasks.lists.export import use_plan
from risklist.tasks.lists.ledger import usual_day
from risklist.tasks.past.opening import open_past
from risklist.tasks.plan.adjustment import recalibrate
from risklist.tasks.plan.campaign_plans import Planned, plan_campaign, stage_plan
from risklist.tasks.plan.efficacies import find_effects, find_trial
from risklist.tasks.plan.exclusions import find_exclusions, screen_people
from risklist.tasks.plan.known_cases import find_known_cases
from risklist.tasks.plan.list_audits import audit_lists
from risklist.tasks.plan.reasons import explain_lists
from risklist.tasks.plan.recipients import describe_recipients
from risklist.tasks.plan.scores import find_scores, read_population
from risklist.tasks.plan.worked_lists import Worked, note_statuses
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.runs.study_flow import study_flow
from risklist.tasks.store.health_records import health_warning
from risklist.tasks.store.records import Results, RunFacts


@study_flow
def plan(
    study: Path,
    budget: Decimal | dict[str, Decimal] | None = None,
    as_of: date | None = None,
    use: bool = False,
    accept_drift: bool = False,
) -> str:
    """Turn the current scores into each campaign's list. Returns the run's id.

    `budget` replaces the only campaign's, or those of the campaigns that it names. `as_of` is
    the day of contact, by default today. `use` records the lists as used. `accept_drift` lets
    an exclusion list that has shrunk pass.
    """
    with open_run(
        with_budgets(read_study(study, accept_drift=accept_drift), budget), "plan"
    ) as run:
        scores, past = find_scores(run), open_past(run.study, run.scratch)
        day, campaigns = as_of or usual_day(scores.as_of, date.today()), run.study.campaigns
        if warning := health_warning(run.study, scores.model_id, as_of):
            run.warn(warning)
        recalibration = recalibrate(run.study, scores, day, as_of)
        is_learnt = any(option.is_learnt for c in campaigns for option in c.interventions)
        trial = find_trial(run.study, scores.model_id) if is_learnt else None
        population = read_population(run, past, scores, trial.features if trial else ())
        worked = Worked.of(run.study, as_of)
        effects = [find_effects(run, c, trial, as_of, worked) for c in campaigns]
        known = find_known_cases(past, population, day)
        screening = screen_people(run, past, scores, day)
        exclusions = [find_exclusions(run, e, screening, population, day) for e in effects]
        inputs = [population and population.fingerprint, *(e.fingerprint for e in exclusions)]
        evidence = recalibration.draws.sum(), recalibration.through, [e.updates for e in effects]
        if resumed := run.resume(scores, inputs, day, worked, evidence):
            tables = resumed.tables
        else:
            plans: list[Planned] = []
            for expected, left_out in zip(effects, exclusions, strict=True):
                plans.append(plan_campaign(run, expected, recalibration, known, left_out, plans))
            lists = {c.name: planned.targets for c, planned in zip(campaigns, plans, strict=True)}
            tables = stage_plan(run, plans, population)
            tables += note_statuses(run, worked, [row for one in plans for row in one.plan.budgets])
            tables += explain_lists(run, scores.model_id, population, lists)
            if trial and population:
                learnt = {e.campaign.name: lists[e.campaign.name] for e in effects if e.trial}
                tables += describe_recipients(run, scores.model_id, trial, population, learnt)
            if run.study.data.audit:
                tables += audit_lists(run, scores, known, list(lists.values()))
        facts = RunFacts(model_id=scores.model_id, scores_run_id=scores.run_id, as_of=as_of)
        publish(run, Results(facts, tables))
    if use:
        use_plan(run.study, run.run_id)
    return run.run_id
