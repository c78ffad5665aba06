"""The passes over the population that its checks need: made here, or in parts on a cluster."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from risklist.models.data.arrays import Floats
from risklist.tasks.db import Workspace, connect, define_view, fetch_matrix
from risklist.tasks.runs.run import Run
from risklist.tasks.score.batches.batch import Batch, split
from risklist.tasks.score.batches.cluster import shared_out
from risklist.tasks.sources.identity.id_digests import (
    SortedRun,
    all_differ,
    count_shares,
    sort_digests,
)
from risklist.tasks.sources.identity.ids import IdFaults
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.tables import some_rows

SCANNED_ROWS = 2_000_000


def check_ids(run: Run, population: Source) -> IdFaults:
    if run.study.scoring.dask_address and population.id_name and _differ(run, population):
        return IdFaults()
    with connect(population.workspace) as con:
        return population.id_faults(con)


def _differ(run: Run, population: Source) -> bool:
    """Workers sort each batch's digests, and then compare each share of their range."""
    shares = count_shares(population.row_count)
    keys = f"(select {population.stored_id} as entity_id, risklist_part, risklist_position "
    keys += f"from {population.relation})"
    with TemporaryDirectory(dir=run.scratch) as folder:
        # A temporary folder is closed to a worker that runs as another user.
        Path(folder).chmod(run.scratch.stat().st_mode)
        sort = partial(_sort_digests, population.workspace, keys, Path(folder), shares)
        found = shared_out(run, sort, split(population.extents, SCANNED_ROWS))
        if None in found:
            return False
        runs = [one for part in found for one in part or ()]
        return all(shared_out(run, partial(all_differ, runs), range(shares)))


def _sort_digests(
    workspace: Workspace, keys: str, folder: Path, shares: int, batches: list[Batch]
) -> list[SortedRun] | None:
    runs = []
    with connect(workspace, threads=1) as con:
        for batch in batches:
            define_view(con, "keys", batch.rows_of(keys), entity_id="entity_id")
            if (found := sort_digests(con, folder, shares)) is None:
                return None
            runs += found
    return runs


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
