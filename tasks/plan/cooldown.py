"""Which used lists keep their people off a new one."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.tasks.db import Connection, write_parquet
from risklist.tasks.store.lists import UsedList


def lists_near(used: Iterable[UsedList], *, day: date, days: int) -> list[UsedList]:
    return [other for other in used if abs((day - other.listed_on).days) < days]


def cooling_lists(
    used: Iterable[UsedList], *, day: date, days: int, scores_run_id: str
) -> list[UsedList]:
    """Those on other scores whose day is too near, before or after."""
    near = lists_near(used, day=day, days=days)
    return [other for other in near if other.scores_run_id != scores_run_id]


def write_members(con: Connection, lists: Sequence[UsedList], to: Path) -> Path:
    """Both arms: if only contacts waited, controls alone would return and the arms would differ."""
    run_ids, campaigns = [used.plan_run_id for used in lists], [used.campaign for used in lists]
    write_parquet(con, sql.load("plan/members"), to, run_ids=run_ids, campaigns=campaigns)
    return to
