"""a used list + what was done ─► contacts, reach_audits"""

from pathlib import Path

from risklist.tasks.lists.statuses import read_statuses
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.runs.study_flow import study_flow


@study_flow
def contacts(study: Path, source: str, list_id: str | None = None) -> str:
    """Record who was tried, who was reached and what they said. Returns the run's id.

    `source` has an id and a status for each person, and may have `list_id` and `day`. `list_id`
    names the list, by id or by day. It is needed if someone is on several and no column says which.
    """
    with open_run(read_study(study), "contacts") as run:
        publish(run, read_statuses(run, source, list_id))
    return run.run_id
