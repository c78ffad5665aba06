"""Draws the case/control sample. It depends on neither the order of rows nor the threads."""

import math
from collections.abc import Sequence
from pathlib import Path

from risklist import sql
from risklist.settings.model import SampleSettings
from risklist.tasks.db import CELL_BYTES, Connection, exactly, write_parquet
from risklist.tasks.past.labels import Labels


def draw_of(seed: int, *identity: str) -> str:
    """SQL for a row's random number. A plain hash(id, seed) gives alike samples across seeds."""
    return f"hash(xor(hash({', '.join(identity)}), hash({seed}::ubigint)))"


def draw_rows(
    con: Connection,
    sample: SampleSettings,
    labels: Labels,
    parts: Sequence[str],
    to: Path,
    *,
    columns: int,
) -> None:
    """Write the cases and the controls with the lowest draws.

    `parts` are queries that together give every labelled row: its entity_id, observed_at, is_case
    and draw, and so many more `columns`.
    """
    cases, controls = sample.sizes(cases=labels.cases, controls=labels.controls)
    limits = {
        "case_limit": _limit(cases, labels.cases),
        "control_limit": _limit(controls, labels.controls),
    }
    files = [to.with_suffix(f".part-{number}") for number in range(len(parts))]
    for rows, file in zip(parts, files, strict=True):
        write_parquet(con, sql.load("past/draw", rows=rows), file, CELL_BYTES * columns, **limits)
    values = {"files": [*map(exactly, files)], "cases": cases, "controls": controls}
    write_parquet(con, sql.load("past/sample"), to, CELL_BYTES * columns, **values)
    for file in files:
        file.unlink()


def _limit(wanted: int, available: int) -> int:
    """A draw that enough rows lie under, but for a chance of eight standard deviations."""
    return min(2**64 - 1, int(2**64 * (wanted + 8 * math.sqrt(wanted) + 64) / max(available, 1)))
