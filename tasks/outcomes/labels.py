"""Reads the outcomes that have arrived, and checks them."""

import logging
from pathlib import Path

from risklist import sql
from risklist.tasks.checks.expectations import Check, enforce
from risklist.tasks.checks.ids_and_labels import id_checks, positive_check
from risklist.tasks.db import Record, connect, define_view, write_parquet
from risklist.tasks.outcomes.matching import choose_scores, dated
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.labels import read_labels
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.study_sources import open_outcomes
from risklist.tasks.store.results_file import lookup

log = logging.getLogger(__name__)


@step
def read_outcomes(run: Run, text: str | None, scores_run_id: str | None) -> tuple[Source, Record]:
    scorings = lookup(run.study, sql.load("store/scoring_runs"))
    scores = choose_scores(scorings, scores_run_id)
    if not scores_run_id and not scores["is_used"] and len(scorings) > 1:
        run.warn(
            "No list is recorded as used, so the outcomes are set against the latest scores, "
            f"{dated(scores)}. If the events came before those, name an earlier run with --scores."
        )
    log.info("Matching outcomes to scoring run %s", dated(scores))
    source = open_outcomes(run.study, run.workspace, text)
    for other in lookup(run.study, sql.load("store/runs"), run_id=None):
        is_same = other["flow"] == "outcomes" and other["source_fingerprint"] == source.fingerprint
        if is_same and other["scores_run_id"] != scores["run_id"]:
            run.warn(
                f"The same outcomes were set against scoring run {other['scores_run_id']}, and now "
                f"against {scores['run_id']}. Check that they cover the time after this one."
            )
            break
    return source, scores


@step
def check_outcomes(run: Run, source: Source) -> Path:
    """Return a file of the known labels."""
    data, file = run.study.data, run.scratch / "labels.parquet"
    with connect(source.workspace) as con:
        label = source.location.require(data.label, "data.label")
        labels, id_faults = read_labels(con, source, label, data.positive), source.id_faults(con)
        define_view(
            con, "labels", source.relation, entity_id=source.entity_id, is_case=labels.is_case
        )
        write_parquet(con, sql.load("outcomes/labels"), file)
    source.require_unchanged()
    found = f"{data.label} in {source.title} has {labels.listed()}"
    no_controls = (
        f"{found}. People who are not listed count as unknown, so list those with no event too."
    )
    checks = [
        Check("label_values", len(labels.counts), f"{found}; expected two values.", low=1, high=2),
        positive_check(data, labels),
        Check("outcomes_controls", labels.controls, no_controls, low=1),
        *id_checks(data, "outcomes", id_faults),
    ]
    enforce(run, "outcomes", checks)
    return file
