"""A study's results in the terminal."""

from risklist.cli.layout import heading, say, table
from risklist.tasks.summary import Summary
from risklist.tasks.warehouse import Row
from risklist.wording import (
    BOUNDS,
    REASONS,
    comparison,
    control_arm,
    count,
    figure,
    money,
    percent,
    shown,
    span,
)

PARTS = ("model", "strata", "plan", "outcomes")


def show(summary: Summary, *parts: str) -> None:
    printers = {"model": _model, "strata": _strata, "plan": _plan, "outcomes": _outcomes}
    for part in parts or PARTS:
        printers[part](summary)
    if summary.notices:
        heading("Take note")
        for notice in summary.notices:
            say(notice)


def _model(summary: Summary) -> None:
    model = summary.models[0]
    heading(
        f"{summary.study}: {model['name']} ({model['model_id']}), for a rate of {percent(model['population_rate'])}"
    )
    lines = []
    for own in summary.models:
        metrics = summary.metrics(own["model_id"])
        figures = (
            figure(metrics["roc_auc"]),
            figure(metrics["log_loss"], 4),
            figure(metrics["observed_expected"]),
        )
        lines.append((own["name"], *figures))
    table(("Held out", "ROC AUC", "Log-loss", "Observed/expected"), lines)
    names = {own["model_id"]: own["name"] for own in summary.models}
    comparisons = summary.tables["comparisons"]
    top = min(
        (row["top_fraction"] for row in comparisons),
        key=lambda top: abs(float(top) - 0.03),
        default=None,
    )
    for row in comparisons:
        if row["top_fraction"] == top:
            interval = {"low": row["lift_difference_low"], "high": row["lift_difference_high"]}
            say(
                comparison(
                    names[row["model_id"]],
                    names[row["other_model_id"]],
                    top=row["top_fraction"],
                    **interval,
                )
            )


def strata_table(strata: list[Row]) -> None:
    table(
        ("Top", "People", "Events", "Precision", "Recall", "Lift", "95% interval"),
        [(*_stratum(row), span(row["lift_low"], row["lift_high"])) for row in shown(strata)],
        text_columns=0,
    )


def _stratum(row: Row) -> tuple[str, ...]:
    events = count(row["events"]) if row["events"] % 1 < 1e-9 else figure(row["events"])
    shares = (percent(row["precision"]), percent(row["recall"]))
    return (
        percent(row["top_fraction"], 6),
        count(row["people"]),
        events,
        *shares,
        figure(row["lift"]),
    )


def _strata(summary: Summary) -> None:
    heading("Lift on held-out rows")
    strata_table(summary.strata("holdout"))
    if scored := summary.run("score"):
        heading(f"Expected among the {scored['people']:,} people scored (run {scored['run_id']})")
        lines = [
            (*_stratum(row), percent(row["min_risk"])) for row in shown(summary.strata("expected"))
        ]
        table(
            ("Top", "People", "Events", "Precision", "Recall", "Lift", "Risk from"),
            lines,
            text_columns=0,
        )


def _plan(summary: Summary) -> None:
    for campaign in summary.campaigns:
        heading(f"Campaign {campaign['campaign']}: bounded by {BOUNDS[campaign['bound']]}")
        lines = [
            (
                row["intervention"],
                count(row["contacted"]),
                money(row["cost"]),
                figure(row["reached"], 4),
                figure(row["participating"], 4),
                figure(row["events_prevented"]),
                figure(row["cost_per_event_prevented"]),
            )
            for row in summary.of_campaign("budgets", campaign)
        ]
        table(
            (
                "Intervention",
                "Contacted",
                "Cost",
                "Reached",
                "Taking part",
                "Prevented",
                "Cost each",
            ),
            lines,
        )
        say(
            f"Contacting {count(campaign['contacted'])} people for {money(campaign['cost'])} prevents about "
            f"{figure(campaign['events_prevented'])} events (95% interval "
            f"{span(campaign['events_prevented_low'], campaign['events_prevented_high'])}), if the assumed effects "
            f"hold. Random contact would prevent {figure(campaign['events_prevented_at_random'])}."
        )
        if campaign["net_value"] is not None:
            say(
                f"Net value: {figure(campaign['net_value'])}, at {money(campaign['value'])} an event."
            )
        left_out = [row for row in summary.of_campaign("exclusions", campaign) if row["people"]]
        if left_out:
            say(
                "Left out: "
                + "; ".join(f"{row['people']:,} {REASONS[row['reason']]}" for row in left_out)
                + "."
            )
        if campaign["controls"]:
            say(control_arm(campaign))


def _outcomes(summary: Summary) -> None:
    if not (run := summary.run("outcomes")):
        return
    heading(f"Observed for scoring run {run['scores_run_id']}")
    say(
        f"Outcomes are known for {run['people'] - run['unknown_labels']:,} people; {run['unknown_labels']:,} are still unknown."
    )
    lines = [
        (
            *_stratum(row)[:3],
            figure(row["predicted_events"]),
            *_stratum(row)[3:],
            span(row["lift_low"], row["lift_high"]),
        )
        for row in shown(summary.strata("observed"))
    ]
    table(
        ("Top", "Known", "Events", "Predicted", "Precision", "Recall", "Lift", "95% interval"),
        lines,
        text_columns=0,
    )
    for row in summary.tables["effects"]:
        if row["scope"] == "pooled" and row["lists"] == 1:
            continue
        heading(
            f"Effect of {row['campaign']}, "
            + ("this list" if row["scope"] == "run" else f"pooled over {row['lists']} lists")
        )
        say(
            f"Events: {row['contact_events']:,} among {row['contact_people']:,} contacted, and "
            f"{row['control_events']:,} among {row['control_people']:,} controls; {row['unknown_people']:,} unknown."
        )
        if row["rate_drop"] is not None:
            drop, low, high, assumed = (
                1000 * row[key]
                for key in ("rate_drop", "rate_drop_low", "rate_drop_high", "assumed_rate_drop")
            )
            say(
                f"Prevented per 1,000 contacts: {figure(drop, 2)} (95% interval {span(low, high)}); the plan assumed {figure(assumed, 2)}."
            )
        say(row["verdict"])


def show_models(models: list[Row]) -> None:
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
