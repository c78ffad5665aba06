"""Counts a table's different and repeated keys, in memory that does not grow with its rows."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import sql
from risklist.tasks.db import Connection, define_view, execute, fetch_all, parquet

KEYS_AT_ONCE = 1_500_000
# Each pile holds a row group in memory while it is written.
MOST_PILES, GROUP_ROWS = 16, 8_192


@dataclass(frozen=True)
class Keys:
    distinct_keys: int = 0
    keyed_rows: int = 0
    repeated_rows: int = 0


def count_keys(
    con: Connection, rows: str, columns: list[str], row_count: int, scratch: Path
) -> Keys:
    """One pass deals the keys into piles by their hash. A pile is then counted in shares."""
    listed, shares = ", ".join(columns), row_count // KEYS_AT_ONCE + 1
    piles = min(shares, MOST_PILES)
    shares = math.ceil(shares / piles)
    # The high bits, so that a pile's shares come out even.
    pile = f"(hash({listed}) >> 32) % {piles}"
    key = listed if len(columns) == 1 else f"row({listed})"
    query, totals = sql.load("checks/repeats"), Counter[str]()
    # By default each thread gathers half a million rows first, too many if the keys are long.
    execute(con, f"set partitioned_write_flush_threshold = {4 * GROUP_ROWS}")
    with TemporaryDirectory(dir=scratch) as folder:
        execute(
            con,
            f"copy (select {listed}, {pile} as risklist_pile from {rows}) to {sql.literal(folder)} "
            f"(format parquet, partition_by risklist_pile, row_group_size {GROUP_ROWS})",
        )
        for files in Path(folder).iterdir():
            define_view(con, "keys", parquet(*files.iterdir()), key=key)
            for share in range(shares):
                totals.update(fetch_all(con, query, shares=shares, share=share)[0])
    return Keys(**totals)
