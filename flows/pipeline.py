"""The flows that chain the others."""

from pathlib import Path

from prefect import flow

from risklist import flows
from risklist.tasks.runs.preflight import read_study


@flow(name="risklist-run")
def run(study: Path, accept_drift: bool = False) -> None:
    """Train, score and, if the study has campaigns, plan."""
    flows.train(study, accept_drift)
    refresh.fn(study, accept_drift)


@flow(name="risklist-refresh")
def refresh(study: Path, accept_drift: bool = False) -> None:
    """Score with the champion and, if the study has campaigns, plan."""
    flows.score(study, accept_drift)
    if read_study(study).campaigns:
        flows.plan(study)
