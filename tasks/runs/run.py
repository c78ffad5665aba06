"""A run's identity, its record and its staged work. All of its state is in files."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from risklist.settings.study import Settings
from risklist.tasks.db import Record, Workspace
from risklist.tasks.store.results_file import is_published, staging_folder

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

LIBRARIES = ("risklist", "duckdb", "prefect", "great_expectations", "scikit-learn", "numpy")
# What a run owns, as against what it found, which the next attempt can take over.
IDENTITY = ("run_id", "study", "flow", "started_at", "settings", "versions", "prefect_run_id")


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str, sort_keys=True).encode()).hexdigest()[:16]


def study_folder(study: Settings) -> Path:
    return staging_folder(study) / f"study-{digest(study.name)}"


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

    def record(self) -> Record:
        record: Record = read_json(self.record_file)
        return record

    def note(self, **fields: object) -> None:
        write_json(self.record_file, self.record() | fields)

    def warn(self, text: str) -> None:
        # A step that is tried again would say it twice.
        if text not in (earlier := self.record()["warnings"]):
            log.warning("%s", text)
            self.note(warnings=[*earlier, text])

    def staged(self, table: str) -> Path:
        return self.stage / f"{table}.parquet"

    def stage_rows(self, table: str, content: "pd.DataFrame | Iterable[Record]") -> None:
        import pandas as pd

        frame = content if isinstance(content, pd.DataFrame) else pd.DataFrame(list(content))
        if len(frame):
            frame.to_parquet(self.staged(table), index=False)

    def resume(self, *inputs: object) -> None:
        """Keep the last attempt's staged work if it came from the same inputs."""
        key, file = digest(versions(), *inputs), self.stage / "key.json"
        if not file.exists() or read_json(file) != key:
            discard(self.stage)
            self.stage.mkdir()
            write_json(file, key)

    def seal(self) -> None:
        """Mark the staged work as whole."""
        write_json(self.stage / "sealed.json", self.record())

    def take_over(self, *inputs: object) -> bool:
        """Adopt the last attempt's work if it is whole, and came from these inputs and settings."""
        sealed = self.stage / "sealed.json"
        # A run that is killed just after it publishes leaves its stage behind.
        if sealed.exists() and is_published(self.study, read_json(sealed)["run_id"]):
            discard(self.stage)
        self.resume(self.study.model_dump(exclude={"wait_seconds"}), *inputs)
        if not sealed.exists():
            return False
        log.info("Publishing the work that the last attempt left staged")
        self.note(**{key: own for key, own in read_json(sealed).items() if key not in IDENTITY})
        for text in self.record()["warnings"]:
            log.warning("%s", text)
        return True
