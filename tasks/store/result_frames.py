"""A study's results as data frames."""

from typing import TYPE_CHECKING

from risklist import sql
from risklist.errors import SettingsError, suggest
from risklist.settings.study import Settings
from risklist.tasks.db import fetch_all, fetch_frame
from risklist.tasks.store.results_file import reading

if TYPE_CHECKING:
    import pandas as pd


def current_rows(study: Settings, name: str) -> "pd.DataFrame":
    """From the table's latest_ view or, if it has none, all of the study's rows."""
    with reading(study) as con:
        found = {row["table_name"]: row for row in fetch_all(con, sql.load("store/owned_tables"))}
        if not (table := found.get(f"latest_{name}") or found.get(name)):
            choices = {known.removeprefix("latest_"): None for known in found}
            raise SettingsError(f"There is no results table {name!r}. {suggest(name, choices)}")
        query = "store/rows_of_study" if table["has_study"] else "store/rows_of_runs"
        rows = fetch_frame(con, sql.load(query), table_name=table["table_name"], study=study.name)
    order = [column for column in ("campaign", "rank") if column in rows]
    return rows.sort_values(order, ignore_index=True) if "rank" in order else rows
