"""A study's results in the terminal."""

from collections.abc import Collection

from risklist import wording
from risklist.cli.views.contact_views import show_contacts, show_reach
from risklist.cli.views.layout import heading, say, table
from risklist.cli.views.outcome_views import show_findings
from risklist.cli.views.trial_views import show_trial, show_updates
from risklist.tasks.db import Record
from risklist.tasks.store.summary import Summary
from risklist.wording import count, estimated, figure, money, people, percent, proportion

PARTS = ("model", "strata", "plan", "contacts", "outcomes")


def show(summary: Summary, *parts: str) -> None:
    printers = {"model": _model, "strata": _strata, "plan": _plan, "outcomes": _outcomes}
    printers["contacts"] = show_contacts
    for part in parts or PARTS:
        printers[part](summary)
    _notices(summary)


def show_measured(summary: Summary, earlier_run_ids: Collection[str]) -> None:
    """The lists that have just been measured or, if none has, the latest outcomes."""
    counted = [used for used in reversed(summary.lists) if used["is_counted"]]
    fresh = [used for used in counted if used["outcomes_run_id"] not in earlier_run_ids]
    if any(not used["is_latest"] for used in fresh):
        show_findings(summary, sorted(fresh, key=lambda used: used["listed_on"], reverse=True))
        if (run := summary.run("outcomes")) and run["run_id"] not in earlier_run_ids:
            _observed(summary, run)
    else:
        _outcomes(summary)
    _notices(summary)


def _notices(summary: Summary) -> None:
    if summary.notices:
        heading("Take note")
        for notice in summary.notices:
            say(notice)


def _model(summary: Summary) -> None:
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
    show_trial(summary)


def strata_table(strata: list[Record], basis: str = "holdout") -> None:
    lines = []
    for row in wording.shown(strata):
        lift = estimated(row, "lift")
        line = {
            "Top": percent(row["top_fraction"], 6),
            "Known" if basis == "observed" else "People": count(row["people"]),
            "Events": wording.tally(row["events"]),
        }
        if basis == "observed":
            line["Predicted"] = wording.tally(row["predicted_events"])
        line["Precision"] = proportion(row["precision"])
        line["Recall"] = proportion(row["recall"])
        line["Lift"] = lift.value
        if basis == "expected":
            line["Risk from"] = proportion(row["min_risk"])
        else:
            line["95% interval"] = lift.interval
        lines.append(line)
    if lines:
        table(list(lines[0]), [list(line.values()) for line in lines], text_columns=0)


def _strata(summary: Summary) -> None:
    heading("Lift on held-out rows")
    strata_table(summary.strata("holdout"))
    if not summary.campaigns:
        _audit(summary.audit("holdout"))
    if scored := summary.run("score"):
        day = f" as of {scored['as_of']}" if scored["as_of"] else ""
        heading(
            f"Expected among the {people(scored['people'])} scored{day} (run {scored['run_id']})"
        )
        strata_table(summary.strata("expected"), "expected")


def _plan(summary: Summary) -> None:
    for campaign in summary.campaigns:
        bound = wording.BOUNDS[campaign["bound"]]
        heading(f"Campaign {campaign['campaign']}: bounded by {bound}")
        if campaign["contacted"]:
            _purchase(campaign, summary.of_campaign("budgets", campaign))
        else:
            say(wording.no_contact(campaign))
        say(wording.adjustment(campaign))
        show_reach(summary, campaign)
        show_updates(summary, campaign)
        say(wording.left_out(summary.of_campaign("exclusions", campaign)))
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
    if summary.campaigns:
        _audit(summary.audit("holdout") or summary.audit("expected"))


def _audit(groups: list[Record]) -> None:
    if not groups:
        return
    heading(f"Who is missed. {wording.audit_heading(groups)}")
    lines = [
        (
            row["column_name"],
            row["group_name"],
            count(row["people"]),
            *(proportion(row[name]) for name in ("share_listed", "recall", "precision")),
            *(wording.tally(row[name]) for name in ("events", "predicted_events")),
        )
        for row in groups
    ]
    figures = ("People", "Listed", "Recall", "Precision", "Events", "Predicted")
    table(("Column", "Group", *figures), lines, text_columns=2)
    for sentence in wording.audit_gaps(groups) or [wording.no_gaps(groups)]:
        say(sentence)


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
    funnel = ("Contacted", "Cost", "Reached", "Taking part", done)
    table(("Intervention", *funnel, "Cost per event"), lines)
    say(wording.purchase(campaign))
    for sentence in wording.who_gets_what(campaign):
        say(sentence)
    say(wording.net_value(campaign))


def _outcomes(summary: Summary) -> None:
    if run := summary.run("outcomes"):
        show_findings(summary, summary.findings)
        _observed(summary, run)


def _observed(summary: Summary, run: Record) -> None:
    scored = next(row for row in summary.history if row["run_id"] == run["scores_run_id"])
    day = f", from {scored['as_of']}" if scored["as_of"] else ""
    heading(f"Observed for scoring run {scored['run_id']}{day}")
    say(wording.known_outcomes(run))
    if any(row["lift"] is not None for row in summary.strata("observed")):
        strata_table(summary.strata("observed"), "observed")
    elif run["cases"] and not summary.findings:
        say(wording.NO_LIFT)
    _audit([row for row in summary.audit("observed") if row["run_id"] == run["run_id"]])
    for row in (row for row in summary.track.health if row["run_id"] == run["run_id"]):
        heading(f"Is the model still working? Verdict: {row['verdict']}")
        say(" ".join(wording.health(row)))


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
