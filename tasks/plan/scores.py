"""The scoring run that a plan is made from."""

from dataclasses import dataclass
from datetime import date

from risklist import sql
from risklist.errors import RisklistError, SettingsError
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.results_file import lookup


@dataclass(frozen=True)
class Scores:
    run_id: str
    model_id: str
    source_fingerprint: str
    as_of: date | None
    expected_events: float
    is_champion: bool
    period_swing: float


@step
def find_scores(run: Run) -> Scores:
    study = run.study
    if not study.campaigns:
        raise SettingsError("The study has no campaign to plan. Add one under [[campaigns]].")
    if not (current := lookup(study, sql.load("plan/current_scores"))):
        raise RisklistError(
            f"The study {study.name} has no scores yet. Run `risklist score` first."
        )
    scores = Scores(**current[0])
    if not scores.is_champion:
        run.warn(
            "The scores are from a model that is no longer the champion. "
            "`risklist score` renews them."
        )
    return scores
