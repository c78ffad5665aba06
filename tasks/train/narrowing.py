"""A part of the sample, which takes its place."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from risklist import sql
from risklist.models.data.arrays import Flags
from risklist.tasks.db import CELL_BYTES, connect, exactly, write_parquet
from risklist.tasks.runs.run import Run
from risklist.tasks.train.sampling import Sample, stage_ids


def narrow_sample(
    run: Run, sample: Sample, is_kept: Flags, *, stands_for: tuple[float, float] | None = None
) -> Sample:
    """`stands_for` has the population's cases and controls, by default the kept rows' weights."""
    rows, file = sample.load().take(is_kept), run.scratch / "narrowed.parquet"
    with connect(sample.workspace) as con:
        con.register("kept", pa.table({"place": np.flatnonzero(is_kept)}))
        query, row_bytes = (
            sql.load("train/kept_rows", kept="kept"),
            CELL_BYTES * len(sample.columns),
        )
        write_parquet(con, query, file, row_bytes, file=exactly(sample.file))
        staged_ids = stage_ids(con, run, file, sample.columns)
    if joined := sample.joined and run.scratch / "narrowed-entities.npy":
        np.save(joined, rows.entities)
    cases, controls = stands_for or (rows.weights @ rows.cases, rows.weights @ ~rows.cases)
    return replace(
        sample,
        file=file,
        staged_ids=staged_ids,
        cases=int(rows.cases.sum()),
        controls=int((~rows.cases).sum()),
        population_cases=float(cases),
        population_rate=float(cases / (cases + controls)),
        joined=joined,
    )
