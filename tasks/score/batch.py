"""Scores one batch of the population into one Parquet file, here or on a Dask worker."""

import os
import secrets
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Event

import pyarrow as pa
import pyarrow.parquet as pq

from risklist import sql
from risklist.models.data.features import Feature
from risklist.models.estimators.coefficients import Linear
from risklist.models.estimators.risk_model import RiskModel
from risklist.tasks.db import (
    STREAMED_ROWS,
    Connection,
    Workspace,
    aliased,
    as_floats,
    write_plain_parquet,
)
from risklist.tasks.sources.types.coding import as_number, by_category, coded_columns


@dataclass(frozen=True)
class Batch:
    part: int
    low: int
    high: int

    @property
    def file_name(self) -> str:
        return f"{self.part:05}-{self.low:012}.parquet"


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
    slots = {"entity_id": job.entity_id, "source": job.relation}
    slots |= {"part": str(batch.part), "low": str(batch.low), "high": str(batch.high)}
    if isinstance(model.scorer, Linear):
        query = _linear_query(model.scorer, model.features, job.readings, slots)
        write_plain_parquet(con, query, partial)
    else:
        query = sql.load(
            "score/batch", selected=coded_columns(model.features, job.readings), **slots
        )
        with con.sql(query).to_arrow_reader(STREAMED_ROWS) as reader:
            schema = pa.schema([reader.schema[0], ("risk", pa.float64())])
            with pq.ParquetWriter(
                partial, schema, use_dictionary=False, compression="none"
            ) as writer:
                for chunk in reader:
                    if stop and stop.is_set():
                        return
                    risks = model.risks(as_floats(chunk.columns[1:]).T)
                    writer.write_batch(pa.record_batch([chunk[0], risks], schema))
    with partial.open("r+b") as written:
        # After a power cut, a batch that has its name must also have its rows.
        os.fsync(written.fileno())
    partial.replace(job.folder / batch.file_name)


def _linear_query(
    linear: Linear, features: tuple[Feature, ...], readings: tuple[str, ...], slots: dict[str, str]
) -> str:
    """A batch's risks under a logistic model."""
    terms, quick, careful = [sql.literal(linear.intercept)], ["0::double"], ["0::double"]
    numbers, is_odd = {}, ["not isfinite(risklist_sum)"]
    for j, (feature, term) in enumerate(zip(features, linear.terms, strict=True)):
        if feature.is_category:
            terms.append(by_category(feature, readings[j], term))
            continue
        number, slope, missing = f"risklist_{j}", *map(sql.literal, term)
        numbers[number], held = as_number(feature, readings[j]), number
        if linear.ranges and (trained := linear.ranges[j]):
            least, greatest = map(sql.literal, trained)
            held = f"least(greatest({number}, {least}), {greatest})"
            is_odd.append(f"{number} not between {least} and {greatest}")
        quick.append(f"coalesce({number} * {slope}, {missing})")
        careful.append(f"if(isfinite({number}), {held} * {slope}, {missing})")
    # Only rows with a NaN, an infinity or a value out of range need each number tested.
    terms.append(f"if({_tree(is_odd, 'or')}, {_tree(careful)}, risklist_sum)")
    source = f"(select *, {aliased(numbers)} from {slots['source']})"
    source = f"(select {_tree(quick)} as risklist_sum, * from {source})"
    risk = f"1 / (1 + exp(-{_tree(terms)})) as risk"
    return sql.load("score/batch", **slots | {"selected": risk, "source": source})


def _tree(terms: list[str], operator: str = "+") -> str:
    """Balanced: a chain of hundreds of terms passes DuckDB's depth limit."""
    if not (half := len(terms) // 2):
        return terms[0]
    return f"({_tree(terms[:half], operator)} {operator} {_tree(terms[half:], operator)})"
