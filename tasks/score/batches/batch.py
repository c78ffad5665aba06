"""Scores one batch of the population into one Parquet file, here or on a Dask worker."""

import os
import secrets
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Event

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from risklist import sql
from risklist.models.estimators.risk_model import RiskModel
from risklist.tasks.db import STREAMED_ROWS, Connection, Workspace, as_floats, stream
from risklist.tasks.sources.types.coding import coded_columns


@dataclass(frozen=True)
class Batch:
    part: int
    low: int
    high: int

    @property
    def file_name(self) -> str:
        return f"{self.part:05}-{self.low:012}.parquet"

    def rows_of(self, relation: str) -> str:
        bounds = {"part": str(self.part), "low": str(self.low), "high": str(self.high)}
        return f"(\n{sql.load('score/batch_rows', source=relation, **bounds)})"


@dataclass(frozen=True)
class Job:
    """What all batches share."""

    workspace: Workspace
    relation: str
    entity_id: str
    readings: tuple[str, ...]
    model_file: Path
    model_digest: str
    trusted_paths: tuple[str, ...]
    folder: Path

    @property
    def model(self) -> RiskModel:
        return _load(self.model_file, self.model_digest, self.trusted_paths)


@lru_cache(maxsize=1)
def _load(file: Path, digest: str, trusted_paths: tuple[str, ...]) -> RiskModel:
    return RiskModel.from_json(file.read_text(encoding="utf-8"), trusted_paths)


def split(extents: tuple[int, ...], batch_rows: int) -> list[Batch]:
    return [
        Batch(part, low, min(low + batch_rows, extent))
        for part, extent in enumerate(extents)
        for low in range(0, extent, batch_rows)
    ]


def score_batch(con: Connection, job: Job, batch: Batch, stop: Event | None = None) -> None:
    """The file appears only when it is whole, so a batch can be tried again or twice at once."""
    model, partial = job.model, job.folder / f"{secrets.token_hex(6)}.partial"
    selected = coded_columns(model.features, job.readings, keep_infinity=True)
    source = batch.rows_of(job.relation)
    query = sql.load("score/batch", entity_id=job.entity_id, selected=selected, source=source)
    with stream(con, query, STREAMED_ROWS) as reader:
        schema = pa.schema([reader.schema[0], ("risk", pa.float64())])
        plain = {"use_dictionary": False, "compression": "none", "write_statistics": False}
        with pq.ParquetWriter(partial, schema, **plain) as writer:
            for chunk in reader:
                if stop and stop.is_set():
                    return
                cells = as_floats(chunk.columns[1:])
                cells[np.isinf(cells)] = np.nan
                writer.write_batch(pa.record_batch([chunk[0], model.risks(cells.T)], schema))
    with partial.open("r+b") as written:
        # After a power cut, a batch that has its name must also have its rows.
        os.fsync(written.fileno())
    partial.replace(job.folder / batch.file_name)
