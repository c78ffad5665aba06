"""Leaves a run's headline tables, and its progress, in Prefect."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import TypeVar, cast
from uuid import UUID

import httpx
import pyarrow.parquet as pq
from prefect.artifacts import (
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.runtime import flow_run

from risklist.progress import tracked
from risklist.tasks.runs.run import Run
from risklist.tasks.store.records import Results

log = logging.getLogger(__name__)

# Aggregates only: no table here has a row for a person.
ARTIFACTS = ("lift_strata", "budgets", "effects")
SHOWN_STRATA = {0.001, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1.0}
PROGRESS_SECONDS = 1

T = TypeVar("T")


def leave_artifacts(run: Run, results: Results) -> None:
    for file in results.tables:
        try:
            if file.stem in ARTIFACTS:
                _leave_table(run, file, results.facts.model_id)
        except Exception as error:
            # The results are published, and the run must not now look failed.
            log.warning("The %s artifact could not be left in Prefect: %s", file.stem, error)


def _leave_table(run: Run, file: Path, model_id: str | None) -> None:
    shown = [
        {key: float(cell) if isinstance(cell, Decimal) else cell for key, cell in row.items()}
        for row in pq.read_table(file).to_pylist()
        if row.get("model_id", model_id) == model_id
    ]
    if len(shown) > 3 * len(SHOWN_STRATA):
        shown = [row for row in shown if row.get("top_fraction", 1.0) in SHOWN_STRATA]
    key = re.sub(r"[^a-z0-9]+", "-", f"risklist-{run.study.name}-{run.flow}-{file.stem}".lower())
    create_table_artifact(shown, key=key, description=f"{file.stem} of run {run.run_id}")


def with_progress(items: Iterable[T], *, total: int, description: str) -> Iterator[T]:
    """Show, in the flow run and on a terminal, how many of the items have been dealt with."""
    artifact, shown = None, time.monotonic()
    # The work goes on even if its progress cannot be shown.
    with suppress(httpx.HTTPError):
        if flow_run.get_id():
            artifact = create_progress_artifact(0.0 if total else 100.0, description=description)
    for done, item in enumerate(tracked(items, description, total=total), start=1):
        yield item
        if artifact and (done == total or time.monotonic() - shown > PROGRESS_SECONDS):
            with suppress(httpx.HTTPError):
                update_progress_artifact(cast(UUID, artifact), 100 * done / total)
            shown = time.monotonic()
