"""Matches the ids on exclusion lists and used lists with the scored ones, however each is spelt."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.db import (
    Connection,
    Workspace,
    column_types,
    fetch_value,
    parquet,
    write_parquet,
)
from risklist.tasks.digests import digest
from risklist.tasks.sources.identity.spellings import match_ids, respell_ids
from risklist.tasks.sources.study_sources import copy_id_list

# Each column of ids, and the table that has it for a scoring run.
SCORED = {"entity_id": "scores", "person_id": "persons"}
NO_ONE = "(select null::varchar as entity_id where false)"
NOT_RESPELT = """(
    select false as is_person, '' as former_id, '' as id, '' as first_id where false
)"""


def copy_exclusion_lists(
    study: Settings, workspace: Workspace, names: Iterable[str]
) -> dict[str, Path]:
    """A file of ids for each."""
    folder = workspace.scratch or workspace.folder
    files = {text: folder / f"excluded-{digest(text)}.parquet" for text in names}
    for text, file in files.items():
        copy_id_list(study, workspace, text, file)
    return files


def match_exclusion_lists(con: Connection, files: Mapping[str, Path], run_id: str) -> list[str]:
    """Stop where an opt-out would be missed, and return warnings. `con` is on the results file."""
    warnings = []
    for text, file in files.items():
        columns = column_types(con, f"from {parquet(file)}")
        unnamed = f"select count(*) from {parquet(file)} where columns(*) is null"
        if rows := fetch_value(con, unnamed):
            warnings.append(f"{text} has no id in {rows:,} of its rows, so those exclude no one.")
        for column in columns:
            if misses := respell_ids(con, file, column, _scored(column, run_id), source=text):
                warnings.append(misses.refuse_unless_chance(text, "those of the population"))
    return warnings


def find_respellings(
    con: Connection, study: Settings, run_id: str, scratch: Path
) -> tuple[Path, ...]:
    """Files of the ids on used lists that have been corrected since, if any have."""
    files = []
    for column in ("entity_id", "person_id") if study.data.person else ("entity_id",):
        listed = sql.load("plan/listed_ids", id_column=column, study=sql.literal(study.name))
        slots = {"listed": f"(\n{listed})", "id_column": column, "scored": SCORED[column]}
        if pairs := match_ids(con, slots["listed"], _scored(column, run_id)).corrections:
            files.append(scratch / f"respelt-{column}.parquet")
            query = sql.load("plan/respellings", pairs=pairs, **slots)
            write_parquet(con, query, files[-1], is_person=column == "person_id")
    return tuple(files)


def respellings(files: tuple[Path, ...]) -> str:
    return parquet(*files) if files else NOT_RESPELT


def first_ids(study: Settings, files: tuple[Path, ...]) -> str:
    """A relation of today's ids that were spelt otherwise when they drew their arms."""
    drawing = f"is_person = {bool(study.data.person)}"
    return f"(select distinct id, first_id from {respellings(files)} where {drawing})"


def _scored(column: str, run_id: str) -> str:
    return f"(select {column} as id from {SCORED[column]} where run_id = {sql.literal(run_id)})"
