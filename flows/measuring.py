"""targets + what happened ─► lift_strata, calibration, effects"""

from pathlib import Path

from prefect import flow

from risklist.tasks.outcomes.labels import check_outcomes, read_outcomes
from risklist.tasks.outcomes.measuring import measure_effects, observe_strata
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.store.records import Results, RunFacts
from risklist.tasks.store.results_file import last_change


@flow(name="risklist-outcomes")
def outcomes(study: Path, source: str | None = None, scores_run_id: str | None = None) -> str:
    """Set labels that arrived later against an earlier scoring run. Returns the run's id.

    `source` replaces data.outcomes. `scores_run_id` is by default that of the used list which
    awaits its outcomes, or else the latest.
    """
    with open_run(read_study(study), "outcomes") as run:
        arrived, scores = read_outcomes(run, source, scores_run_id)
        if not (results := run.resume(arrived.fingerprint, scores, last_change(run.study))):
            labels = check_outcomes(run, arrived)
            observed = observe_strata(run, labels, scores["run_id"])
            effects = measure_effects(run, labels, scores["run_id"])
            facts = RunFacts(
                model_id=scores["model_id"],
                scores_run_id=scores["run_id"],
                source=source or run.study.data.outcomes,
                source_fingerprint=arrived.fingerprint,
                people=scores["people"],
                cases=observed.cases,
                unknown_labels=observed.unknown,
            )
            results = Results(facts, (*observed.tables, *effects))
        publish(run, results)
    return run.run_id
