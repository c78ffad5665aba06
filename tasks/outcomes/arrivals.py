"""Reads the outcomes that have arrived, and checks them."""

import re
from dataclasses import dataclass
from pathlib import Path

from risklist import sql
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.checks.ids_and_labels import id_checks, positive_check
from risklist.tasks.db import Connection, connect, define_view, fetch_all, write_parquet
from risklist.tasks.past.labels import read_labels
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.identity.ids import find_id_faults
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.study_sources import open_outcomes

NO_LIST = "null::varchar"


@dataclass(frozen=True, kw_only=True)
class Arrived:
    source: str | None
    fingerprint: str
    labels: Path  # Parquet, with entity_id, is_case and list_id.
    list_ids: tuple[str, ...] = ()  # The lists that its rows name.
    has_unnamed: bool = True  # Whether some rows name no list.


@step
def read_outcomes(run: Run, text: str | None, *, is_top_up: bool) -> Arrived:
    """Only a top-up of a list that is named may hold nothing but events."""
    data, file = run.study.data, run.scratch / "labels.parquet"
    source = open_outcomes(run.study, run.workspace, text)
    with connect(source.workspace) as con:
        label = source.location.require(run.study.label, "data.label")
        labels = read_labels(con, source, label, data.positive, data.negative)
        list_id, named = _define_labels(con, source, labels.is_case)
        # One person may be on several lists.
        id_faults = find_id_faults(con, source, source.id_name, list_id if any(named) else None)
        write_parquet(con, sql.load("outcomes/labels"), file)
    source.require_unchanged()
    found = f"{run.study.label} in {source.title} has {labels.listed()}"
    no_controls = (
        f"{found}. People who are not listed count as unknown, so list those with no event too. "
        "To add late events to a list's outcomes, name it with --list."
    )
    values = f"{found}; expected two values. {labels.too_many() * (labels.kinds > 2)}".strip()
    checks = [
        Check("label_values", labels.kinds, values, low=1, high=2),
        positive_check(data, labels),
        Check("outcomes_controls", labels.controls, no_controls, low=0 if is_top_up else 1),
        *id_checks(data, "outcomes", id_faults),
    ]
    enforce(run, "outcomes", checks)
    return Arrived(
        source=text or data.outcomes,
        fingerprint=source.fingerprint,
        labels=file,
        list_ids=tuple(sorted(filter(None, named))),
        has_unnamed=None in named,
    )


def _define_labels(con: Connection, source: Source, is_case: str) -> tuple[str, set[str | None]]:
    """Return SQL for the list's id, and its values. A column with no id of ours is the user's."""
    column = source.location.find("risklist_list_id") or source.location.find("list_id")
    for list_id in [f"upper({source.as_typed(column)})"] if column else []:
        cells = {"entity_id": source.entity_id, "is_case": is_case, "list_id": list_id}
        define_view(con, "labels", source.relation, **cells)
        named = {row["list_id"] for row in fetch_all(con, sql.load("outcomes/named_lists"))}
        if any(re.fullmatch(r"L\d+", text or "") for text in named):
            return list_id, named
    cells = {"entity_id": source.entity_id, "is_case": is_case, "list_id": NO_LIST}
    define_view(con, "labels", source.relation, **cells)
    return NO_LIST, {None}
