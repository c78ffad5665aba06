"""`risklist evaluate`: scores made anywhere, as tables, CSV or JSON."""

import csv
import json
import logging
import math
import sys
from argparse import Namespace
from typing import Any

from risklist.cli.options import from_flags, naming_flags
from risklist.cli.results import require_html
from risklist.cli.views.layout import heading, say, table
from risklist.cli.views.strata_views import on_enough_rows, strata_table
from risklist.settings.reading import ReadOptions
from risklist.tasks.evaluate.outside_scores import Answer, Question, answer
from risklist.tasks.lists.list_files import defused
from risklist.wording import (
    METRICS,
    comparison,
    count,
    figure,
    is_noise,
    money,
    percent,
    shown,
    span,
    verbs,
)

log = logging.getLogger(__name__)


def evaluate(args: Namespace) -> None:
    args.top = args.top and [part for given in args.top for part in given.split(",")]
    question = from_flags(Question, args)
    if args.report:
        require_html(args.report)
    with naming_flags():
        options = from_flags(ReadOptions, args)
        found = answer(args.source, options, question)
    if found.unknown:
        log.warning("%s rows have no label, and are left out.", f"{found.unknown:,}")
    for warning in found.backwards.values():
        log.warning("%s", warning)
    if args.budget and not args.efficacy:
        does = "double the events" if question.goal == "cause" else "prevent every event"
        log.warning("With no --efficacy, contact is taken to %s of those it reaches.", does)
    {"table": _as_tables, "csv": _as_csv, "json": _as_json}[args.format](found)
    if args.report or args.charts:
        from risklist.report.page import write_evaluation_page

        write_evaluation_page(found, args.report, args.charts)
        log.info("Report: %s", args.report or args.charts)


def _as_csv(found: Answer) -> None:
    strata = found.rows("lift_strata")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(strata[0])
    for row in strata:
        writer.writerow(
            defused(int(v) if isinstance(v, float) and v.is_integer() else v for v in row.values())
        )


def _comparisons(found: Answer) -> list[dict[str, Any]]:
    return [
        row | {"is_noise": is_noise(row), "verdict": comparison(row)}
        for row in found.rows("comparisons")
    ]


def _as_json(found: Answer) -> None:
    document = {
        "cases": found.cases,
        "controls": found.controls,
        "unknown_labels": found.unknown,
        "population_rate": found.population_rate,
        "metrics": {model: found.metrics(model) for model in found.at_threshold},
        "threshold": found.question.threshold,
        "at_threshold": found.at_threshold,
        "lift_strata": [
            {key: None if value in (math.inf, -math.inf) else value for key, value in row.items()}
            for row in found.rows("lift_strata")
        ],
        "calibration": found.rows("calibration"),
        "best_first": found.best_first,
        "backwards": list(found.backwards),
        "comparisons": _comparisons(found),
        "people_for_recall": found.people_for_recall,
        "budgets": found.budgets,
    }
    print(json.dumps(document, indent=2, default=float))


def _as_tables(found: Answer) -> None:
    question, models = found.question, list(found.at_threshold)
    say(found.rows_in_words)
    say(found.verdict)
    _what_it_buys(found)
    is_asked = "top" in question.model_fields_set
    heading("Metrics")
    metrics = [found.metrics(model) for model in models]
    table(
        ("", *models),
        [(title, *(figure(m.get(key), 4) for m in metrics)) for key, title in METRICS.items()],
    )
    heading(f"At a threshold of {question.threshold:g}")
    lines = [
        (
            key.replace("_", " ").capitalize(),
            *(
                (count if key.endswith("tives") else "{:.4f}".format)(found.at_threshold[m][key])
                for m in models
            ),
        )
        for key in found.at_threshold[models[0]]
    ]
    table(("", *models), lines)
    for model in models:
        heading(f"Lift of {model}")
        strata = found.rows("lift_strata", model)
        sampled = (found.cases, found.controls)
        strata_table(shown(strata) if is_asked else on_enough_rows(strata, sampled))
        if bins := found.rows("calibration", model):
            heading(f"Calibration of {model}")
            lines = [
                (
                    percent(row["min_risk"]),
                    count(row["people"]),
                    percent(row["mean_risk"]),
                    percent(row["observed_rate"]),
                    " to ".join(percent(row[f"observed_rate_{end}"], 2) for end in ("low", "high")),
                )
                for row in bins
            ]
            table(
                ("Score from", "People", "Predicted", "Observed", "95% interval"),
                lines,
                text_columns=0,
            )
    compared = _comparisons(found)
    if not is_asked:
        compared = [row for row in compared if row["top_fraction"] == found.top]
    if compared:
        heading("Do they differ?")
        for row in compared:
            say(row["verdict"])


def _what_it_buys(found: Answer) -> None:
    question = found.question
    if found.people_for_recall:
        heading(f"People needed to reach {percent(question.recall)} of the events")
        table(
            ("", "People"),
            [(model, count(people)) for model, people in found.people_for_recall.items()],
        )
    if found.budgets:
        heading(f"A budget of {money(question.budget)} at {money(question.cost)} a contact")
        lines = [
            (
                row["model"],
                count(row["contacted"]),
                figure(row["reached"], 4),
                figure(row["events"]),
                figure(row["events_prevented"]),
                span(row["events_prevented_low"], row["events_prevented_high"]),
                figure(row["cost_per_event_prevented"]),
            )
            for row in sorted(found.budgets, key=lambda row: found.best_first.index(row["model"]))
        ]
        done = verbs(question.goal).prevented.capitalize()
        table(("", "Contacted", "Reached", "Events", done, "95% interval", "Cost each"), lines)
