"""The passes over the population that its checks need. A cluster shares out the draw of rows."""

from functools import partial

import numpy as np

from risklist.models.data.arrays import Floats
from risklist.tasks.db import Workspace, connect, fetch_matrix
from risklist.tasks.runs.run import Run
from risklist.tasks.score.batches.batch import Batch, split
from risklist.tasks.score.batches.cluster import shared_out
from risklist.tasks.sources.identity.ids import IdFaults
from risklist.tasks.sources.identity.repeated_rows import refuse_repeats
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.tables import some_rows

SCANNED_ROWS = 2_000_000


def check_ids(run: Run, population: Source) -> IdFaults:
    with connect(population.workspace) as con:
        if not population.id_name:
            refuse_repeats(con, population, population.columns)
        return population.id_faults(con)


def draw_rows(run: Run, population: Source, selected: str, count: int) -> Floats:
    """The same rows, in the same order, wherever they are read."""
    drawn = some_rows(population, count)
    if not run.study.scoring.dask_address:
        with connect(population.workspace) as con:
            return fetch_matrix(con, f"select {selected} from {drawn}")
    read = partial(_read, population.workspace, selected, drawn)
    return np.vstack(shared_out(run, read, split(population.extents, SCANNED_ROWS)))


def _read(workspace: Workspace, selected: str, drawn: str, batches: list[Batch]) -> Floats:
    with connect(workspace, threads=1) as con:
        queries = (f"select {selected} from {batch.rows_of(drawn)}" for batch in batches)
        return np.vstack([fetch_matrix(con, query) for query in queries])
