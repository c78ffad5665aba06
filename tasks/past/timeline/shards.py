"""Entities are dealt to shards by their id, and a timeline's files are in the order of shards.

A range of shards holds everything about its entities and is cheap to read. So each query works
on just one range, and memory does not grow with the data.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from risklist.host import MEGABYTES_A_THREAD, allowed_threads, cores
from risklist.progress import tracked
from risklist.tasks.db import Connection, Workspace, connect

T = TypeVar("T")

SHARDS = 65_536
NARROW_ROWS = 1_000_000


def shard_ranges(*, narrow_rows: int, at_least: int = 1) -> list[dict[str, int]]:
    """Values for $low and $high, in as many ranges as keep each one's rows few."""
    count = min(max(math.ceil(narrow_rows / NARROW_ROWS), at_least, 1), SHARDS)
    edges = [SHARDS * part // count for part in range(count + 1)]
    return [{"low": low, "high": following - 1} for low, following in pairwise(edges)]


def each_range(
    workspace: Workspace,
    ranges: Sequence[dict[str, int]],
    work: Callable[[Connection, dict[str, int]], T],
    description: str,
) -> list[T]:
    """Ranges run side by side, since one is too small to keep several threads busy.

    Each takes the memory of two threads. A user's own limit may have room for just one.
    """
    threads = workspace.threads or cores()
    at_once = min(ranges_at_once(threads, allowed_threads(Path("/"))), len(ranges))
    if workspace.memory_limit:
        at_once = 1
    elif 2 * at_once > max(threads, 2):
        workspace = replace(workspace, memory_limit=f"{2 * at_once * MEGABYTES_A_THREAD}MB")
    with connect(workspace, threads=threads - at_once + 1) as con:

        def alone(shards: dict[str, int]) -> T:
            with con.cursor() as own:
                return work(own, shards)

        if at_once == 1:
            return [work(con, shards) for shards in tracked(ranges, description)]
        pool = ThreadPoolExecutor(at_once)
        try:
            return list(tracked(pool.map(alone, ranges), description, total=len(ranges)))
        finally:
            pool.shutdown(cancel_futures=True)


def ranges_at_once(threads: int, allowed: float) -> int:
    """One for every two threads. Even two threads take two, unless a container forbids it."""
    return max(threads // 2, min(threads, 2) if allowed >= 4 else 1)


def shard_of(key: str) -> str:
    """Hashed twice: ids that share the low bits of their own hash would collide in every join."""
    return f"(hash(hash({key})) % {SHARDS}::ubigint)::integer"


def events_of(entities: str, events: str, shards: dict[str, int], *, is_keyed: bool) -> str:
    """A relation of the events of the entities in a range of shards.

    Events that belong to another key than the id lie in that key's shards.
    """
    in_range = f"risklist_shard between {shards['low']} and {shards['high']}"
    among = f"risklist_id in (select risklist_key from {entities} where {in_range})"
    return f"(from {events} where {among if is_keyed else in_range})"
