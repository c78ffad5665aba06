"""Who meets a user's SQL condition."""

from pathlib import Path

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.db import Workspace, aliased, connect, write_parquet
from risklist.tasks.digests import digest
from risklist.tasks.sources.conditions import trying_condition, typed_mentions
from risklist.tasks.sources.source import Source


def write_eligible(
    workspace: Workspace, study: Settings, population: Source, condition: str, *, owner: str
) -> Path:
    """Return a file of ids. `owner` names whose condition it is."""
    data = study.data
    readings = typed_mentions(population, condition, filter(None, (data.id, *data.categorical)))
    query = sql.load(
        "plan/eligible",
        selected=aliased({"risklist_id": population.entity_id} | readings),
        source=population.relation,
        is_eligible=condition,
    )
    file = (workspace.scratch or workspace.folder) / f"eligible-{digest(condition)}.parquet"
    subject = f"The eligible condition of {owner}"
    # The database is attached, so that a condition can look into other tables.
    with connect(workspace) as con, trying_condition(con, population, condition, subject):
        write_parquet(con, query, file)
    population.require_unchanged()
    return file
