"""How much of the machine this process may use: in a container, its quota and not the node's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

MEGABYTES_A_THREAD = 160
# The rest is for Python, its libraries, the sample and a Prefect server.
DUCKDB_SHARE = 0.4


def node_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cores() -> int:
    """As many threads as there are both cores and memory for."""
    return max(1, int(min(node_cores(), allowed_threads(Path("/")))))


@cache
def allowed_threads(root: Path) -> float:
    """By the tightest limit on this process's control groups, of either version."""
    limits = [math.inf]
    for folder in _control_groups(root):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            if len(found := _numbers(folder, *names)) == 2:
                limits.append(math.ceil(found[0] / found[1]))
        for size in _numbers(folder, "memory.max", "memory.limit_in_bytes"):
            limits.append(max(1, size * DUCKDB_SHARE // (MEGABYTES_A_THREAD * 10**6)))
    return min(limits)


def _control_groups(root: Path) -> Iterator[Path]:
    """Each group and those above it. A container sees its own at the top."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(encoding="utf-8").splitlines():
            _, controllers, path = line.split(":", 2)
            group = Path(path.lstrip("/"))
            for part in (group, *group.parents):
                yield root / "sys/fs/cgroup" / controllers / part


def _numbers(folder: Path, *names: str) -> list[int]:
    """No limit is written as max or -1, and is left out."""
    words: list[str] = []
    for name in names:
        with suppress(OSError):
            words += (folder / name).read_text(encoding="utf-8").split()
    return [int(word) for word in words if word.isdigit()]
