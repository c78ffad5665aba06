"""What a run hands to the results file."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Literal

Severity = Literal["fail", "warn"]


@dataclass(frozen=True)
class CheckResult:
    """A row of `checks`."""

    name: str
    passed: bool | None  # None if there was nothing to hold the value to.
    observed: float | None
    expected: str
    severity: Severity
    message: str | None


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """What is written of every run, whether or not it succeeds."""

    run_id: str
    study: str
    flow: str
    started_at: datetime
    settings: str
    versions: str
    prefect_run_id: str | None
    warnings: tuple[str, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class RunFacts:
    """The columns of `runs` that a run fills in by succeeding."""

    model_id: str | None = None
    scores_run_id: str | None = None
    as_of: date | None = None
    source: str | None = None
    source_fingerprint: str | None = None
    people: int | None = None
    cases: int | None = None
    unknown_labels: int | None = None


@dataclass(frozen=True)
class Results:
    """All that a successful run publishes."""

    facts: RunFacts
    tables: tuple[Path, ...]  # Parquet files, each named as its table.
    scores: tuple[Path, ...] = ()  # Batches of ids and risks.
    promotion: str | None = None  # Why the run's model becomes the champion, if it does.
