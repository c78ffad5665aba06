"""Proves that keys all differ by sorting their digests, a few million at a time.

Different digests mean different keys. Equal ones prove nothing, so the keys are then compared.
"""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from risklist import sql
from risklist.models.data.arrays import Integers
from risklist.tasks.db import Connection, stream

RUN_DIGESTS = 2**20
SHARE_DIGESTS = 2**22


@dataclass(frozen=True)
class SortedRun:
    file: Path
    starts: Integers  # Where each share of the range of digests begins, and where the last ends.

    def share(self, number: int) -> np.ndarray:
        start, end = map(int, self.starts[number : number + 2])
        return np.fromfile(self.file, np.uint64, end - start, offset=8 * start)


def count_shares(row_count: int) -> int:
    return row_count // SHARE_DIGESTS + 1


def sort_digests(con: Connection, folder: Path, shares: int) -> list[SortedRun] | None:
    """Of the view risklist_keys. None as soon as an id is missing, or two digests are equal."""
    edges = np.array([2**64 * share // shares for share in range(shares)], np.uint64)
    runs = []
    with stream(con, sql.load("sources/key_digests"), RUN_DIGESTS) as reader:
        for batch in reader:
            if batch[0].null_count or _has_equals(digests := np.sort(batch[0].to_numpy())):
                return None
            (file := folder / f"{secrets.token_hex(8)}.digests").write_bytes(digests.data)
            runs.append(SortedRun(file, np.r_[digests.searchsorted(edges), len(digests)]))
    return runs


def all_differ(runs: Sequence[SortedRun], shares: Iterable[int]) -> bool:
    for share in shares:
        digests = np.concatenate([np.empty(0, np.uint64), *(run.share(share) for run in runs)])
        digests.sort()
        if _has_equals(digests):
            return False
    return True


def _has_equals(ordered: np.ndarray) -> bool:
    return bool((ordered[1:] == ordered[:-1]).any())
