"""Publishes a run, and leaves its headline tables in Prefect."""

import logging
import re
from decimal import Decimal

import pyarrow.parquet as pq
from prefect.artifacts import create_table_artifact

from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.publishing import publish_results

log = logging.getLogger(__name__)

# Aggregates only: no table here has a row for a person.
ARTIFACTS = ("lift_strata", "budgets", "effects")
SHOWN_STRATA = {0.001, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1.0}


@step
def publish(run: Run) -> None:
    model_id = run.record().get("model_id")
    publish_results(run)
    for table in ARTIFACTS:
        try:
            if run.staged(table).exists():
                _leave_artifact(run, table, model_id)
        except Exception as error:
            # The results are published, and the run must not now look failed.
            log.warning("The %s artifact could not be left in Prefect: %s", table, error)


def _leave_artifact(run: Run, table: str, model_id: str | None) -> None:
    shown = [
        {key: float(own) if isinstance(own, Decimal) else own for key, own in row.items()}
        for row in pq.read_table(run.staged(table)).to_pylist()
        if row.get("model_id", model_id) == model_id
    ]
    if len(shown) > 3 * len(SHOWN_STRATA):
        shown = [row for row in shown if row.get("top_fraction", 1.0) in SHOWN_STRATA]
    key = re.sub(r"[^a-z0-9]+", "-", f"risklist-{run.study.name}-{run.flow}-{table}".lower())
    create_table_artifact(shown, key=key, description=f"{table} of run {run.run_id}")
