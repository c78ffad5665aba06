"""Who meets a user's SQL condition."""

import re
from pathlib import Path

from risklist import sql
from risklist.errors import SettingsError, suggest
from risklist.tasks.db import (
    SQL_MISTAKES,
    aliased,
    connect,
    headline,
    is_one_select,
    unknown_column,
    write_parquet,
)
from risklist.tasks.digests import digest
from risklist.tasks.runs.run import Run
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source


def write_eligible(run: Run, population: Source, condition: str, *, owner: str) -> Path:
    """Return a file of ids. `owner` names whose condition it is."""
    data, names = run.study.data, population.location.types
    mentioned = [
        name
        for name in names
        if re.search(rf"(?<!\w){re.escape(fold(sql.name(name)[1:-1]))}(?!\w)", fold(condition))
    ]
    readings = population.for_condition(mentioned, filter(None, (data.id, *data.categorical)))
    query = sql.load(
        "plan/eligible",
        selected=aliased({"risklist_id": population.entity_id} | readings),
        source=population.relation,
        is_eligible=condition,
    )
    file = run.scratch / f"eligible-{digest(condition)}.parquet"
    subject = f"The eligible condition of {owner}"
    # The database is attached, so that a condition can look into other tables.
    with connect(run.workspace) as con:
        try:
            wrapped = (f"select (\n{condition}\n)", f"select 1 where\n{condition}\n")
            if not all(is_one_select(con, statement) for statement in wrapped):
                raise SettingsError(f"{subject} must be one SQL condition.")
            write_parquet(con, query, file)
        except SQL_MISTAKES as error:
            cause = headline(error, with_hints=False)
            if unknown := unknown_column(error):
                cause = f"{population.title} has no column {unknown!r}. {suggest(unknown, names)}"
            raise SettingsError(f"{subject} cannot be used: {cause}") from None
    population.require_unchanged()
    return file
