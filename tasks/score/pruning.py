"""Drops old scores, the only thing that is ever deleted."""

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.db import Record, fetch_all
from risklist.tasks.runs.lock import study_lock
from risklist.tasks.store.results_file import reading, writing


def prune(study: Settings, *, keep: int) -> tuple[list[Record], list[Record]]:
    """Return the scoring runs whose scores were dropped, and the older ones still needed."""
    with reading(study):
        pass  # With no results, this refuses before a file would be made.
    with study_lock(study), writing(study) as con:
        stored = [
            run
            for run in fetch_all(con, sql.load("store/scoring_runs"), study=study.name)
            if run["has_scores"]
        ]
        needed = [run for run in stored[keep:] if run["is_current"] or _awaits_outcomes(run)]
        dropped = [run for run in stored[keep:] if run not in needed]
        for run in dropped:
            con.execute(sql.load("store/delete_scores"), {"run_id": run["run_id"]})
    return dropped, needed


def _awaits_outcomes(run: Record) -> bool:
    has_some = run["unknown_outcomes"] is not None
    return bool(run["unknown_outcomes"] if has_some else run["is_used"])
