"""Drops old scores, and the outcomes of people on no list. Nothing else is ever deleted."""

from collections.abc import Sequence

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.db import execute
from risklist.tasks.runs.lock import study_lock
from risklist.tasks.store.lists import ScoringRun, UsedList, scoring_runs, used_lists
from risklist.tasks.store.results_file import reading, writing


def prune(study: Settings, *, keep: int) -> tuple[list[ScoringRun], list[ScoringRun]]:
    """Return the scoring runs whose scores were dropped, and the older ones still needed."""
    with reading(study):
        pass  # With no results, this refuses before a file would be made.
    with study_lock(study):
        lists = used_lists(study)
        older = [scoring for scoring in scoring_runs(study) if scoring.has_scores][keep:]
        needed = [scoring for scoring in older if is_needed(scoring, lists)]
        dropped = [scoring for scoring in older if scoring not in needed]
        with writing(study) as con:
            for scoring in dropped:
                for table in ("scores", "scored_groups"):
                    query = sql.load("store/delete_scores", table_name=table)
                    execute(con, query, run_id=scoring.run_id)
                known = {"study": study.name, "has_ids": bool(study.data.id)}
                execute(con, sql.load("store/delete_persons"), run_id=scoring.run_id, **known)
                execute(con, sql.load("store/delete_outcomes"), run_id=scoring.run_id)
    return dropped, needed


def is_needed(scoring: ScoringRun, lists: Sequence[UsedList]) -> bool:
    awaiting = [used.awaits_outcomes for used in lists if used.scores_run_id == scoring.run_id]
    return scoring.is_current or any(awaiting or [scoring.unknown_people])
