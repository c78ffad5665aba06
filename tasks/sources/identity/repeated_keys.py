"""Counts a table's different and repeated keys, in memory that does not grow with its rows.

Different digests mean different keys, and sorting digests is quick. Equal ones prove nothing, so
only then are the keys themselves compared.
"""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import sql
from risklist.tasks.db import Connection, execute, fetch_all, parquet, stream

BATCH_DIGESTS, DIGESTS_AT_ONCE = 2**20, 2**22
KEYS_AT_ONCE = 1_500_000
# Each pile holds a row group in memory while it is written.
MOST_PILES, GROUP_ROWS = 16, 8_192


@dataclass(frozen=True)
class Keys:
    distinct_keys: int = 0
    keyed_rows: int = 0
    repeated_rows: int = 0  # Those that share their key with another.


def count_keys(
    con: Connection,
    rows: str,
    columns: list[str],
    row_count: int,
    scratch: Path | None,
    *,
    has_key: str = "true",
) -> Keys:
    """Count the rows that meet the condition `has_key`. There are at most `row_count`."""
    with TemporaryDirectory(dir=scratch) as folder:
        digests = f"select if({has_key}, hash({', '.join(columns)}), null) from {rows}"
        if count := _count_if_all_differ(con, digests, row_count, Path(folder)):
            return Keys(count, count)
    with TemporaryDirectory(dir=scratch) as folder:
        return _compare(con, f"{rows} where {has_key}", columns, row_count, Path(folder))


def are_all_different(con: Connection, digests: str, row_count: int, scratch: Path) -> bool:
    """Whether a query's hashes prove that its rows differ."""
    with TemporaryDirectory(dir=scratch) as folder:
        return _count_if_all_differ(con, digests, row_count, Path(folder)) is not None


def _count_if_all_differ(con: Connection, query: str, row_count: int, folder: Path) -> int | None:
    """One pass deals the digests into files by their range. Each file is then sorted."""
    import numpy as np

    shares = row_count // DIGESTS_AT_ONCE + 1
    edges = np.array([2**64 * share // shares for share in range(1, shares)], np.uint64)
    with stream(con, query, BATCH_DIGESTS) as reader:
        for batch in reader:
            if batch[0].null_count:
                return None
            digests = np.sort(batch[0].to_numpy())
            for share, part in enumerate(np.split(digests, digests.searchsorted(edges))):
                with (folder / str(share)).open("ab") as file:
                    file.write(part.data)
    count = 0
    for path in folder.iterdir():
        digests = np.fromfile(path, np.uint64)
        digests.sort()
        if (digests[1:] == digests[:-1]).any():
            return None
        count += len(digests)
    return count


def _compare(con: Connection, rows: str, columns: list[str], row_count: int, folder: Path) -> Keys:
    """One pass deals the keys into piles by their hash. A pile is then counted in shares."""
    listed, shares = ", ".join(columns), row_count // KEYS_AT_ONCE + 1
    piles = min(shares, MOST_PILES)
    shares = math.ceil(shares / piles)
    # The high bits, so that a pile's shares come out even.
    pile = f"(hash({listed}) >> 32) % {piles}"
    # By default each thread gathers half a million rows first, too many if the keys are long.
    execute(con, f"set partitioned_write_flush_threshold = {4 * GROUP_ROWS}")
    execute(
        con,
        f"copy (select {listed}, {pile} as risklist_pile from {rows}) to {sql.literal(folder)} "
        f"(format parquet, partition_by risklist_pile, row_group_size {GROUP_ROWS})",
    )
    totals = Counter[str]()
    for files in folder.iterdir():
        query = sql.load("sources/repeats", pile=parquet(*files.iterdir()), key=listed)
        for share in range(shares):
            totals.update(fetch_all(con, query, shares=shares, share=share)[0])
    return Keys(**totals)
