"""A run's identity, its record and its staged work. All of its state is in files."""

import json
import logging
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from risklist.progress import LASTING
from risklist.settings.study import Settings
from risklist.tasks.db import Workspace
from risklist.tasks.digests import digest
from risklist.tasks.runs.lock import study_folder
from risklist.tasks.store.records import CheckResult, Results, RunRecord
from risklist.tasks.store.results_file import is_published

log = logging.getLogger(__name__)

LIBRARIES = ("risklist", "duckdb", "prefect", "great_expectations", "scikit-learn", "numpy")
RECORD, RESULTS = TypeAdapter(RunRecord), TypeAdapter(Results)


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def write_json(file: Path, content: object) -> None:
    partial = file.with_suffix(".partial")
    with partial.open("w", encoding="utf-8") as text:
        json.dump(content, text, default=str)
        # Else a power cut could leave an empty file, on which every later run would stumble.
        text.flush()
        os.fsync(text.fileno())
    partial.replace(file)


def read_json(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8"))


def read_record(file: Path) -> RunRecord:
    return RECORD.validate_python(read_json(file))


def discard(stage: Path) -> None:
    """The key goes first, so that a stage whose removal is cut short is never taken for whole."""
    (stage / "key.json").unlink(missing_ok=True)
    shutil.rmtree(stage, ignore_errors=True)


@dataclass(frozen=True)
class Run:
    study: Settings
    flow: str
    run_id: str

    @property
    def record_file(self) -> Path:
        """Outlives a crash or a locked results file, until a later publish enters it in `runs`."""
        return study_folder(self.study) / f"run-{self.run_id}.json"

    @property
    def scratch(self) -> Path:
        """Emptied when the run ends."""
        return study_folder(self.study) / "scratch"

    @property
    def stage(self) -> Path:
        """Kept for the flow's next attempt, unless the run succeeds."""
        return study_folder(self.study) / f"stage-{self.flow}"

    @property
    def workspace(self) -> Workspace:
        return Workspace.of(self.study, self.scratch)

    def record(self) -> RunRecord:
        return read_record(self.record_file)

    def save(self, record: RunRecord) -> None:
        write_json(self.record_file, asdict(record))

    def warn(self, text: str) -> None:
        # A step that is tried again would say it twice.
        if text not in (record := self.record()).warnings:
            log.warning("%s", text)
            self.save(replace(record, warnings=(*record.warnings, text)))

    def record_checks(self, checks: Iterable[CheckResult]) -> None:
        record = self.record()
        by_name = {check.name: check for check in (*record.checks, *checks)}
        self.save(replace(record, checks=tuple(by_name.values())))

    def staged(self, table: str) -> Path:
        return self.stage / f"{table}.parquet"

    def stage_tables(
        self, tables: Mapping[str, pd.DataFrame | Sequence[object]]
    ) -> tuple[Path, ...]:
        """Each is a frame, or rows as dataclasses. Returns the files of those that have rows."""
        filled = {self.staged(name): rows for name, rows in tables.items() if len(rows)}
        for file, rows in filled.items():
            pd.DataFrame(rows).to_parquet(file, index=False)
        return tuple(filled)

    def open_stage(self, *inputs: object) -> None:
        """Keep the last attempt's staged work if it came from the same inputs."""
        key, file = digest(versions(), self.stage, *inputs), self.stage / "key.json"
        if not file.exists() or read_json(file) != key:
            discard(self.stage)
            self.stage.mkdir()
            write_json(file, key)

    def seal(self, results: Results) -> None:
        """Mark the staged work as whole."""
        sealed = {"record": asdict(self.record()), "results": asdict(results)}
        write_json(self.stage / "sealed.json", sealed)

    def resume(self, *inputs: object) -> Results | None:
        """The last attempt's results, if they are whole and from these inputs and settings."""
        self.open_stage(key := digest(self.study.model_dump(exclude={"wait_seconds"}), *inputs))
        if not (file := self.stage / "sealed.json").exists():
            return None
        earlier = RECORD.validate_python(read_json(file)["record"])
        # A run that is killed just after it publishes leaves its stage behind.
        if is_published(self.study, earlier.run_id):
            discard(self.stage)
            self.open_stage(key)
            return None
        log.info("Publishing the work that the last attempt left staged", extra=LASTING)
        self.record_checks(earlier.checks)
        for text in earlier.warnings:
            self.warn(text)
        return RESULTS.validate_python(read_json(file)["results"])
