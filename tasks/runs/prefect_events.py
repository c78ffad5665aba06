"""Tells Prefect what a run came to, in events that an automation can act on."""

import logging
from collections.abc import Iterator

import pyarrow.parquet as pq
from prefect.events import emit_event

from risklist.tasks.db import Record
from risklist.tasks.runs.redaction import redacted
from risklist.tasks.store.records import Results, RunRecord

log = logging.getLogger(__name__)

MOST_CHECKS = 20
DEGRADED = ("model_id", "scores_run_id", "lift", "lift_held_out", "roc_auc", "roc_auc_held_out")


def emit_events(record: RunRecord, results: Results | None) -> None:
    """`results` is None if the run failed."""
    resource = {
        "prefect.resource.id": f"risklist.study.{record.study}",
        "prefect.resource.name": record.study,
    }
    about = {"study": record.study, "flow": record.flow, "run_id": record.run_id}
    try:
        for name, payload in events_of(record, results):
            emit_event(f"risklist.{name}", resource, payload=about | payload)
    except Exception as error:
        # The run's end is on record, and must not now change.
        log.warning("The run's events could not be sent to Prefect: %s", error)


def events_of(record: RunRecord, results: Results | None) -> Iterator[tuple[str, Record]]:
    for severity, name in (("warn", "check.warned"), ("fail", "check.failed")):
        missed = [c for c in record.checks if c.passed is False and c.severity == severity]
        if shown := missed[:MOST_CHECKS]:
            message = "\n".join(redacted(check.message or "") for check in shown)
            yield name, {"checks": [check.name for check in shown], "message": message}
    if not results:
        return
    facts = results.facts
    if record.flow == "train":
        name = "model.promoted" if results.promotion else "model.kept"
        yield name, {"model_id": facts.model_id, "reason": results.promotion}
    if record.flow == "outcomes":
        yield "outcomes.recorded", {"scores_run_id": facts.scores_run_id, "events": facts.cases}
    for file in results.tables:
        if file.stem == "campaigns":
            for row in pq.read_table(file, columns=["campaign", "contacted"]).to_pylist():
                yield "list.ready", row
        if file.stem == "health":
            (row,) = pq.read_table(file).to_pylist()
            if row["verdict"] == "worse":
                figures = {name: row.get(name) for name in DEGRADED}
                yield "model.degraded", figures | {"as_of": str(row["as_of"])}
