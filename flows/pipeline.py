"""The flows that chain the others."""

from datetime import date
from pathlib import Path

from prefect import flow

from risklist import flows
from risklist.tasks.runs.preflight import read_study


@flow(name="risklist-run")
def run(study: Path, accept_drift: bool = False, as_of: date | None = None) -> None:
    """Train, score and, if the study has campaigns, plan."""
    flows.train(study, accept_drift, as_of)
    refresh.fn(study, accept_drift, as_of)


@flow(name="risklist-refresh")
def refresh(study: Path, accept_drift: bool = False, as_of: date | None = None) -> None:
    """Score with the champion and, if the study has campaigns, plan."""
    flows.score(study, accept_drift, as_of)
    if read_study(study).campaigns:
        flows.plan(study, as_of=as_of)
