"""The flows that chain the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from risklist import flows
from risklist.tasks.past.opening import open_past, reading_once
from risklist.tasks.runs.lock import lasting_scratch
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.runs.study_flow import study_flow
from risklist.tasks.store.lists import used_lists


@study_flow
def run(study: Path, accept_drift: bool = False, as_of: date | None = None) -> None:
    """Train, score and, if the study has campaigns, plan."""
    with _tables_shared(study):
        flows.train(study, accept_drift, as_of)
        _refresh(study, accept_drift, as_of)


@study_flow
def refresh(study: Path, accept_drift: bool = False, as_of: date | None = None) -> None:
    """Score with the champion, record a timeline's outcomes that are due, and plan any campaign."""
    with _tables_shared(study):
        _refresh(study, accept_drift, as_of)


@contextmanager
def _tables_shared(study: Path) -> Iterator[None]:
    with lasting_scratch(read_study(study)) as scratch, reading_once(scratch):
        yield


def _refresh(study: Path, accept_drift: bool, as_of: date | None) -> None:
    flows.score(study, accept_drift, as_of)
    settings = read_study(study)
    if open_past(settings).records_events and used_lists(settings):
        flows.outcomes(study, as_of=as_of)
    if settings.campaigns:
        flows.plan(study, as_of=as_of, accept_drift=accept_drift)
