"""Shares the cores among the fits of a cross-fit."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

from risklist.models.data.dataset import Dataset
from risklist.models.estimators.thinning import enough_controls

# Below this many cells, the threads of one fit spend more on waiting for each other than they save.
THREADED_CELLS = 10_000_000
MOST_FITS_AT_ONCE = 4

Mapper = Callable[[Callable[[int], Any], Iterable[int]], Iterable[Any]]


@contextmanager
def sharing_cores(rows: Dataset) -> Iterator[Mapper]:
    """Yield a `map`. Small fits run side by side on one thread each, and large ones in turn."""
    if (rows.cases.sum() + enough_controls(rows)) * len(rows.features) >= THREADED_CELLS:
        yield map
        return
    libraries = ThreadpoolController()
    openmp = libraries.select(user_api="openmp")
    cores = max((library["num_threads"] for library in openmp.info()), default=1)
    # OpenMP's limit holds only in the thread that sets it.
    pool = ThreadPoolExecutor(
        min(cores, MOST_FITS_AT_ONCE), initializer=lambda: openmp.limit(limits=1)
    )
    with libraries.limit(limits=1), pool:
        yield pool.map
