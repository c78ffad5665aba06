"""Reads the exclusion lists, and stops where an opt-out would be missed."""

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
)
from risklist.tasks.digests import digest
from risklist.tasks.sources.identity.spellings import respell_ids
from risklist.tasks.sources.study_sources import copy_id_list
from risklist.tasks.store.records import CheckResult, Severity

# Each column of ids, and the table that has it for a scoring run.
SCORED = {"entity_id": "scores", "person_id": "persons"}
# An exclusion list may lose so many ids, or this share of them, as people opt back in.
FEW_LOST, LOST_SHARE = 2, 0.1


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
            if misses := respell_ids(con, file, column, scored_ids(column, run_id), source=text):
                warnings.append(misses.refuse_unless_chance(text, "those of the population"))
    return warnings


def why_no_match(con: Connection, text: str, file: Path) -> str:
    """The warning for an exclusion list that matches no one."""
    # The header of a bare list is read as an id, and is told from one by being only a word.
    query = r"select count(*) > 1 or bool_or(regexp_matches(concat(*columns(*)), '[\d@]'))"
    if not fetch_value(con, f"{query} from {parquet(file)}"):
        return f"The exclusion list {text} has no ids, so it excludes no one."
    return (
        f"The exclusion list {text} matches no scored id. Check its leading zeros and its column."
    )


def check_size(con: Connection, study: Settings, text: str, file: Path) -> CheckResult:
    """Against the last plan's count. A load that fails midway would put opt-outs on a list."""
    # The header of a bare list is read as an id.
    header = sql.literal(["entity_id", str(study.data.id)])
    rows = f"select distinct * from {parquet(file)} where (entity_id in {header}) is not true"
    name, ids = f"exclusions:{text}", fetch_value(con, f"select count(*) from ({rows})")
    before = fetch_value(con, sql.load("lists/last_check"), name=name, study=study.name)
    if before is None or (action := study.checks.drift.exclusions) == "off":
        return CheckResult(name, None, ids, "no range is set", "warn", None)
    least = max(before - max(FEW_LOST, int(LOST_SHARE * before)), 1 if before else 0)
    message = (
        f"The exclusion list {text} has shrunk from {before:,.0f} ids to {ids:,} since the last "
        "plan, so people who opted out could be listed."
    )
    if action != "warn":
        message += (
            " Check that it is fully loaded. If it is, plan with --accept-drift, or set "
            'checks.drift.exclusions = "warn".'
        )
    severity: Severity = "warn" if action == "warn" else "fail"
    passed, expected = ids >= least, f"at least {least:.0f}"
    return CheckResult(name, passed, ids, expected, severity, None if passed else message)


def scored_ids(column: str, run_id: str) -> str:
    return f"(select {column} as id from {SCORED[column]} where run_id = {sql.literal(run_id)})"
