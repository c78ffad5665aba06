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
