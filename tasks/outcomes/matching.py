"""Which scoring run some outcomes belong to."""

from collections.abc import Sequence

from risklist.errors import RisklistError, SettingsError, suggest
from risklist.tasks.db import Record

NAMED_RUNS = 12


def choose_scores(scorings: Sequence[Record], run_id: str | None) -> Record:
    """By default, the scores behind the used list that awaits outcomes, or else the latest."""
    found = {scoring["run_id"]: scoring for scoring in scorings}
    if not found:
        raise RisklistError("The study has no scores yet. Run `risklist score` first.")
    if run_id and run_id not in found:
        raise SettingsError(f"The study has no scoring run {run_id!r}. {suggest(run_id, found)}")
    used = [scoring for scoring in scorings if scoring["is_used"]]
    waiting = [scoring for scoring in used if scoring["unknown_outcomes"] is None]
    if not run_id and len(waiting) > 1:
        # Outcomes arrive for the oldest first.
        listed = ", ".join(map(dated, waiting[::-1][:NAMED_RUNS]))
        raise SettingsError(
            f"{len(waiting):,} scoring runs await outcomes; from the oldest on: {listed}. Name one "
            "with --scores."
        )
    chosen = found[run_id] if run_id else (waiting or used or scorings)[0]
    if not chosen["has_scores"]:
        raise RisklistError(f"The scores of run {chosen['run_id']} were pruned.")
    return chosen


def dated(scoring: Record) -> str:
    return f"{scoring['run_id']} ({scoring['finished_at']:%Y-%m-%d %H:%M})"
