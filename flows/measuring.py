"""targets + what happened ─► lift_strata, calibration, effects"""

from pathlib import Path

from prefect import flow

from risklist.tasks.outcomes.measuring import (
    check_outcomes,
    measure_effects,
    observe_strata,
    open_outcomes,
)
from risklist.tasks.runs.finishing import publish
from risklist.tasks.runs.session import flow_session, read_study
from risklist.tasks.store.results_file import last_change


@flow(name="risklist-outcomes")
def outcomes(study: Path, source: str | None = None, scores_run_id: str | None = None) -> str:
    """Set labels that arrived later against an earlier scoring run. Returns the run's id.

    `source` replaces data.outcomes. `scores_run_id` is by default that of the used list which
    awaits its outcomes, or else the latest.
    """
    with flow_session(read_study(study), "outcomes") as run:
        arrived, scored = open_outcomes(run, source, scores_run_id)
        if not run.take_over(arrived.fingerprint, scored, last_change(run.study)):
            labels = check_outcomes(run, arrived)
            observe_strata(run, labels, scored)
            measure_effects(run, labels, scored)
        publish(run)
    return run.run_id
