"""Entities are dealt to shards by their id, and a timeline's files are in the order of shards.

A range of shards holds everything about its entities and is cheap to read. So each query works
on one range at a time, and memory does not grow with the data.
"""

import math
from itertools import pairwise

SHARDS = 65_536
NARROW_ROWS = 1_000_000


def shard_ranges(*, narrow_rows: int, at_least: int = 1) -> list[dict[str, int]]:
    """Values for $low and $high, in as many ranges as keep each one's rows few."""
    count = min(max(math.ceil(narrow_rows / NARROW_ROWS), at_least, 1), SHARDS)
    edges = [SHARDS * part // count for part in range(count + 1)]
    return [{"low": low, "high": following - 1} for low, following in pairwise(edges)]
