"""A study's results in detail, stage by stage."""

from collections.abc import Collection

from risklist import wording
from risklist.cli.views.audit_views import show_audit
from risklist.cli.views.contact_views import show_contacts, show_reach
from risklist.cli.views.layout import heading, say, table
from risklist.cli.views.outcome_views import show_findings
from risklist.cli.views.screen import show_answers
from risklist.cli.views.strata_views import solid_strata, strata_table
from risklist.cli.views.trial_views import show_trial, show_updates
from risklist.tasks.db import Record
from risklist.tasks.store.backtests import Backtest
from risklist.tasks.store.summary import Summary
from risklist.wording import count, estimated, figure, money, people, proportion


def show_all(summary: Summary, backtest: Backtest | None) -> None:
    _plan(summary)
    show_contacts(summary)
    _outcomes(summary)
    _model(summary, backtest)
    show_expected(summary)
    for basis in wording.AUDIT_BASES:
        show_audit(summary.audit(basis), with_table=True)


def show_trained(summary: Summary, backtest: Backtest | None) -> None:
    _model(summary, backtest)
    # With a campaign, the audit is of a list as long as its own, and `plan` prints it.
    if not summary.campaigns:
        show_audit(summary.audit("holdout"), with_table=False)


def show_planned(summary: Summary) -> None:
    _plan(summary)
    show_audit(summary.audit("holdout") or summary.audit("expected"), with_table=False)


def show_measured(summary: Summary, earlier_run_ids: Collection[str]) -> None:
    """The lists that have just been measured or, if none has, the latest outcomes."""
    counted = [used for used in reversed(summary.lists) if used["is_counted"]]
    fresh = [used for used in counted if used["outcomes_run_id"] not in earlier_run_ids]
    run, findings = summary.run("outcomes"), summary.findings
    if any(not used["is_latest"] for used in fresh):
        findings = sorted(fresh, key=lambda used: used["listed_on"], reverse=True)
        run = None if run and run["run_id"] in earlier_run_ids else run
    print()
    show_answers(summary)
    show_findings(summary, findings)
    if run:
        _observed(summary, run)
        groups = [row for row in summary.audit("observed") if row["run_id"] == run["run_id"]]
        show_audit(groups, with_table=False)


def _model(summary: Summary, backtest: Backtest | None) -> None:
    model = summary.models[0]
    rate = proportion(model["population_rate"])
    heading(f"{summary.study}: {model['name']} ({model['model_id']}), for a rate of {rate}")
    lines = []
    for candidate in summary.models:
        metrics = summary.metrics(candidate["model_id"])
        losses = (metrics["log_loss"], metrics.get("levelled_log_loss"))
        figures = (figure(metrics["roc_auc"]), *(figure(loss, 4) for loss in losses))
        ratio = metrics["observed_expected"]
        lines.append(
            (candidate["name"], *figures, figure(ratio, 2 if ratio and ratio < 0.995 else 3))
        )
    table(("Held out", "ROC AUC", "Log-loss", "At the right level", "Observed/expected"), lines)
    names = {candidate["model_id"]: candidate["name"] for candidate in summary.models}
    for contest in wording.contests(summary.tables["comparisons"], summary.headline_top, names):
        say(contest["verdict"])
    if backtest:
        for sentence in backtest.against_held_out(summary):
            say(sentence)
    show_trial(summary)
    heading("Lift on held-out rows")
    strata_table(solid_strata(summary, "holdout"))


def show_expected(summary: Summary) -> None:
    if scored := summary.run("score"):
        day = f" as of {scored['as_of']}" if scored["as_of"] else ""
        heading(
            f"Expected among the {people(scored['people'])} scored{day} (run {scored['run_id']})"
        )
        strata_table(solid_strata(summary, "expected"), "expected", summary.goal)


def _plan(summary: Summary) -> None:
    for campaign in summary.campaigns:
        bound = wording.BOUNDS[campaign["bound"]]
        heading(f"Campaign {campaign['campaign']}: bounded by {bound}")
        say(wording.what_to_do(campaign))
        if campaign["contacted"]:
            _purchase(campaign, summary.of_campaign("budgets", campaign))
        say(wording.adjustment(campaign))
        show_reach(summary, campaign)
        show_updates(summary, campaign)
        say(wording.left_out(summary.of_campaign("exclusions", campaign), campaign["goal"]))
        if campaign["controls"]:
            say(wording.control_arm(campaign))
        say(wording.quotas(campaign, summary.of_campaign("quotas", campaign)))
        say(wording.commonest_reasons(campaign))
    if summary.tables["common_reasons"]:
        say(wording.NOT_A_CAUSE)
        say(wording.reasons_are_of_risk(summary.campaigns))
    if len(summary.campaigns) > 1:
        heading("All campaigns")
        say(wording.total_purchase(summary.campaigns, may_overlap=summary.may_overlap))


def _purchase(campaign: Record, budgets: list[Record]) -> None:
    lines = [
        (
            row["intervention"],
            count(row["contacted"]),
            money(row["cost"], campaign["currency"]),
            count(row["reached"]),
            count(row["participating"]),
            estimated(row, "events_prevented").value,
            wording.rough_money(row["cost_per_event_prevented"], campaign["currency"]),
        )
        for row in budgets
    ]
    done = wording.verbs(campaign["goal"]).prevented.capitalize()
    funnel = ("Listed", "Cost", "Reached", "Taking part", done)
    table(("Intervention", *funnel, "Cost per event"), lines)
    say(wording.purchase(campaign))
    for sentence in wording.who_gets_what(campaign):
        say(sentence)
    say(wording.net_value(campaign))


def _outcomes(summary: Summary) -> None:
    if run := summary.run("outcomes"):
        show_findings(summary, summary.findings, in_full=True)
        _observed(summary, run)


def _observed(summary: Summary, run: Record) -> None:
    scored = next(row for row in summary.history if row["run_id"] == run["scores_run_id"])
    day = f", from {scored['as_of']}" if scored["as_of"] else ""
    heading(f"Observed for scoring run {scored['run_id']}{day}")
    say(wording.known_outcomes(run))
    if any(row["lift"] is not None for row in summary.strata("observed")):
        strata_table(solid_strata(summary, "observed"), "observed")
        say(wording.STRATA_TERMS)
    elif run["cases"] and not summary.findings:
        say(wording.NO_LIFT)
    for row in (row for row in summary.track.health if row["run_id"] == run["run_id"]):
        heading(f"The model's health: {row['verdict']}")
        say(" ".join(wording.health(row)), question="Did the model work on these people?")


def show_models(models: list[Record]) -> None:
    lines = [
        (
            model["model_id"],
            model["name"],
            f"{model['finished_at']:%Y-%m-%d %H:%M}",
            ("champion" if model["is_champion"] else "selected" * model["is_selected"]),
            figure(model["roc_auc"]),
            figure(model["log_loss"], 4),
            "yes" if model["has_skill"] else "no",
        )
        for model in models
    ]
    table(
        ("Model", "Name", "Trained (UTC)", "Status", "ROC AUC", "Log-loss", "Skill"),
        lines,
        text_columns=4,
    )
