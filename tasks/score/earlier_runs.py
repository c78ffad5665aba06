"""What earlier scoring runs found and let pass."""

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.checks.drift_limits import accepted_levels
from risklist.tasks.past.rows import Population
from risklist.tasks.score.drift import PreviousRun
from risklist.tasks.store.results_file import lookup


def find_previous_run(study: Settings, population: Population) -> PreviousRun:
    runs = lookup(study, sql.load("score/earlier_runs"))
    findings = [earlier["findings"] or {} for earlier in runs]
    is_new = not runs or runs[0]["source"] != population.origin
    return PreviousRun(
        sizes=[
            (earlier["people"], found.get("population_size", 1))
            for earlier, found in zip(runs, findings, strict=True)
        ],
        is_new_source=is_new,
        accepted=accepted_levels(reversed(findings)),
    )
