"""The lists that were put to use."""

from dataclasses import dataclass
from datetime import date

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.store.results_file import lookup


@dataclass(frozen=True, kw_only=True)
class UsedList:
    plan_run_id: str
    campaign: str
    listed_on: date
    scores_run_id: str


def used_lists(study: Settings) -> tuple[UsedList, ...]:
    """In the order of their use."""
    return tuple(UsedList(**row) for row in lookup(study, sql.load("store/used_lists")))
