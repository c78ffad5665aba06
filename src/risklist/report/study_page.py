"""Chooses and draws what a study's report shows. The words are in the templates."""

import json
from typing import Any

import pandas as pd

from risklist.models.campaigns.plan import what_if_spends
from risklist.report import ranking
from risklist.report.about_section import about_content
from risklist.report.charts import budget_charts, model_charts
from risklist.report.charts.gallery import Gallery
from risklist.report.group_sections import groups_content
from risklist.report.outcome_section import outcomes_content
from risklist.report.programme_section import programme_content
from risklist.report.ranking import Record
from risklist.report.trial_section import trial_content
from risklist.tasks.store.summary import FLOWS, Summary, plan_opening
from risklist.wording import (
    ALL_THAT_CAN_BE_SPENT,
    WORSE,
    contests,
    event_words,
    left_out,
    more_or_less,
    nearest,
    verbs,
)

MOST_FEATURES = 12
MOST_RUNS = 36


def study_content(summary: Summary, gallery: Gallery) -> dict[str, Any]:
    runs = {flow: run for flow in FLOWS if (run := summary.run(flow))}
    campaigns = [_campaign(summary, gallery, row) for row in summary.campaigns]
    top = summary.headline_top
    warnings = dict.fromkeys(text for run in runs.values() for text in run["warnings"] or ())
    return {
        "summary": summary,
        "runs": runs,
        "opening": plan_opening(summary),
        "says": verbs(campaigns[0]["goal"] if campaigns else summary.goal),
        "named": event_words({"event": summary.event_of("plan" if campaigns else "train")}),
        "settings": json.loads(runs["train"]["settings"]),
        "model": summary.models[0],
        "campaigns": campaigns,
        "headline": nearest(summary.strata("holdout"), top),
        "checks": _checks(summary, gallery, runs),
        # Whether the model still stands judged worse is for the cautions to say.
        "warnings": [text for text in warnings if not text.startswith(WORSE)],
        **_champion(summary, gallery),
        **_candidates(summary, gallery, top),
        **trial_content(summary, gallery),
        **outcomes_content(summary, gallery),
        **groups_content(summary, gallery),
        **programme_content(summary, gallery),
        **about_content(summary),
    }


def _campaign(summary: Summary, gallery: Gallery, campaign: Record) -> Record:
    used = [row | {"event": campaign["event"]} for row in campaign["budgets"] if row["contacted"]]
    curve, what_ifs = other_budgets(campaign, summary.of_campaign("budget_curves", campaign))
    # Files are numbered, not named: a campaign's name may be any text.
    suffix, plan = f"-{campaign['position']}", pd.DataFrame([campaign])
    # A measured effect does not pass through reach and taking part.
    if used and campaign["effect_basis"] == "assumed":
        gallery.draw("funnel" + suffix, budget_charts.plot_funnel, pd.DataFrame(used), plan=plan)
    if len(used) > 1:
        height = max(2.1, 0.65 + 0.68 * len(used))
        gallery.draw("split" + suffix, budget_charts.plot_split, pd.DataFrame(used), height=height)
    if what_ifs:
        marked = pd.DataFrame([row for row in what_ifs.values() if row is not campaign])
        rows = pd.DataFrame(curve).assign(event=campaign["event"])
        plot = budget_charts.plot_budget_curve
        gallery.draw("budget-curve" + suffix, plot, rows, plan=plan, marked=marked)
    confusion = (row for row in summary.confusion if row["campaign"] == campaign["campaign"])
    return campaign | {
        "suffix": suffix,
        "used": used,
        "what_ifs": what_ifs,
        "more_or_less": more_or_less(campaign, what_ifs, curve),
        "left_out": left_out(summary.of_campaign("exclusions", campaign), campaign["goal"]),
        "updates": summary.of_campaign("effect_updates", campaign),
        "follows_statuses": bool(summary.of_campaign("reach_updates", campaign)),
        "quotas": summary.of_campaign("quotas", campaign),
        # A tailored list is not everyone above one risk.
        "confusion": None if campaign["is_tailored"] else next(confusion, None),
    }


def other_budgets(campaign: Record, curve: list[Record]) -> tuple[list[Record], dict[str, Record]]:
    """The part of the curve that the chart draws, and the rows of the table beside it, by title."""
    if len(curve) < 2:
        return [], {}
    by_spend = {row["spend"]: row for row in curve}
    spends = what_if_spends(**{key: campaign[key] for key in ("bound", "budget", "cost")})
    # A stored curve need not have all of these.
    quarter, half, double = (by_spend.get(spend) if spend else None for spend in spends)
    rows = {"A quarter": quarter, "Half": half, "The plan": campaign}
    if double:
        curve = [row for row in curve if row["spend"] <= double["spend"]]
        # Change that is too little for one more contact is still a doubled budget.
        change = max(row["unit_cost"] for row in campaign["budgets"])
        if double["cost"] > campaign["cost"]:
            is_spent = double["cost"] + change >= double["spend"]
            rows["Double" if is_spent else ALL_THAT_CAN_BE_SPENT] = double
    return curve, {title: row for title, row in rows.items() if row}


def _champion(summary: Summary, gallery: Gallery) -> dict[str, Any]:
    model = summary.models[0]
    ranking.draw_lift(gallery, pd.DataFrame(summary.strata("holdout")))
    if bins := summary.calibration("holdout"):
        gallery.draw("calibration", model_charts.plot_calibration, pd.DataFrame(bins))
    rates = {key: model[key] for key in ("sample_rate", "population_rate")}
    is_sampled = abs(model["sample_rate"] / model["population_rate"] - 1) > 1e-6
    if is_sampled and model["correction"] != "none":
        gallery.draw("correction", model_charts.plot_correction, **rates)
    return {"is_sampled": is_sampled, "bins": bins}


def _candidates(summary: Summary, gallery: Gallery, top: float) -> dict[str, Any]:
    names = {model["model_id"]: model["name"] for model in summary.models}
    curves = pd.DataFrame(summary.tables["curves"])
    curves["model"] = curves.pop("model_id").map(names)
    ranking.draw_curves(gallery, ranking.first_models(curves, list(names.values())))
    comparisons = summary.tables["comparisons"]
    if comparisons:
        top = float(nearest(comparisons, top)["top_fraction"])
    candidates = [
        model
        | {
            "metrics": summary.metrics(model["model_id"]),
            "stratum": nearest(_of_model(summary.candidate_strata, model), top),
        }
        for model in summary.models
    ]
    return {
        "candidates": candidates,
        "contests": contests(comparisons, top, names),
        "explained": _explained(summary, gallery),
    }


def _of_model(table: list[Record], model: Record) -> list[Record]:
    return [row for row in table if row["model_id"] == model["model_id"]]


def _explained(summary: Summary, gallery: Gallery) -> list[Record]:
    """The first model that has importances and the first that has coefficients."""
    explained: dict[str, Record] = {}
    for model in summary.models:
        for row in _of_model(summary.tables["importances"], model):
            entry = explained.setdefault(row["kind"], {"model": model, "rows": []})
            if entry["model"] is model:
                entry["rows"].append(row)
    bars = min(max((len(entry["rows"]) for entry in explained.values()), default=0), MOST_FEATURES)
    for kind, entry in explained.items():
        name = "coefficients" if kind == "coefficient" else "importances"
        entry |= {"chart": name, "omitted": max(len(entry["rows"]) - MOST_FEATURES, 0)}
        table, height = pd.DataFrame(entry["rows"]), 0.9 + 0.23 * bars
        gallery.draw(name, model_charts.plot_importances, table, most=MOST_FEATURES, height=height)
    return list(explained.values())


def _checks(summary: Summary, gallery: Gallery, runs: dict[str, Record]) -> list[Record]:
    if len(summary.rates) > 1:
        rates = pd.DataFrame(summary.rates[-MOST_RUNS:])
        gallery.draw("prevalence", model_charts.plot_prevalence, rates, height=2.4)
    return [
        check | {"flow": flow}
        for flow, run in runs.items()
        for check in summary.tables["checks"]
        if check["run_id"] == run["run_id"]
    ]
