"""A first look at entities and events: the id that joins them, and what their dates mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist.errors import RisklistError, SettingsError
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace, connect, fetch_value, keep_rows
from risklist.tasks.past.repeated_people import Keys, sort_keys
from risklist.tasks.past.surveys.table_survey import SURVEYED_ROWS
from risklist.tasks.sources.locations import Location, locate
from risklist.tasks.sources.source import Source, open_source
from risklist.tasks.sources.tables import some_rows
from risklist.tasks.sources.types.columns import Column, read_columns
from risklist.tasks.sources.types.usefulness import ID_NAME, reason_to_leave_out

# In the order of preference.
ENTERS = (
    "start|begin|began",
    "join|enrol|signup|sign_up|signed|open|install|since",
    "regist|creat",
)
LEAVES = (r"(?<![a-z])end|left|leav|exit|cancel|clos|terminat|churn|expir|withdr|retire|until",)
KNOWN = ("load|ingest|import|insert|receiv|record|report",)


@dataclass(frozen=True)
class SurveyedTable:
    is_file: bool
    row_count: int
    entities: int
    dates: tuple[str, ...]
    useless: dict[str, str]  # Each column with its reason.
    keys: Keys


@dataclass(frozen=True)
class TimelineSurvey:
    id: str
    entities: SurveyedTable | None
    events: tuple[SurveyedTable, ...]


def survey_timeline(
    entities: str | None,
    events: Sequence[str],
    database: str | None,
    options: ReadOptions,
    id_name: str | None,
) -> TimelineSurvey:
    with TemporaryDirectory() as scratch:
        workspace = Workspace.here(Path(scratch), database)
        texts = [*filter(None, [entities]), *events]
        locations = [
            locate(workspace, text, options, [id_name] if id_name else []) for text in texts
        ]
        id_name = id_name or _shared_id(locations)
        tables = [
            _surveyed(
                open_source(workspace, found, id_name=found.require(id_name, "--id")),
                is_entities=bool(entities) and not place,
            )
            for place, found in enumerate(locations)
        ]
    for location, table in list(zip(locations, tables, strict=True))[bool(entities) :]:
        if not table.dates:
            raise SettingsError(
                f"{location.title} has no column of dates, and every event needs one. If its dates "
                "are written in an unusual way, set read.date_format."
            )
    first = tables.pop(0) if entities else None
    return TimelineSurvey(str(locations[0].find(id_name)), first, tuple(tables))


def _shared_id(locations: Sequence[Location]) -> str:
    shared = [name for name in locations[0].types if all(other.find(name) for other in locations)]
    likely = [name for name in shared if ID_NAME.search(name)] or shared
    if len(likely) == 1:
        return likely[0]
    if not shared:
        raise SettingsError(
            "The tables share no column, so none can be the id. Give it one name in all of them, "
            "or write the study by hand, with an id for each table of events."
        )
    raise SettingsError(f"The id could be any of {', '.join(likely[:12])}. Name it with --id.")


def _surveyed(source: Source, *, is_entities: bool) -> SurveyedTable:
    if not source.row_count:
        raise RisklistError(f"{source.title} has no rows.")
    columns: dict[str, Column] = {}
    with connect(source.workspace) as con:
        for name in source.location.types:
            if name != source.id_name:
                columns |= read_columns(con, source, {name: None})
        surveyed = keep_rows(con, "surveyed", some_rows(source, SURVEYED_ROWS))
        dates = tuple(name for name, column in columns.items() if column.kind == "date")
        reasons = {
            name: reason_to_leave_out(con, surveyed, column)
            for name, column in columns.items()
            if name not in dates
        }
        counted = f"count({source.entity_id}), count(distinct {source.entity_id})"
        filled, distinct = fetch_value(con, f"select [{counted}] from {source.relation}")
        keys = sort_keys(con, source, source.id_name, columns)
    useless = {name: str(reason) for name, reason in reasons.items() if reason}
    if is_entities:
        useless, _ = keys.applied_to(useless, {})
    else:
        # Each value of an event's code becomes features of its own, so a wide key is left out.
        wide = filter(None, [keys.person, *keys.unsure, *keys.ignored])
        useless |= {name: "it is a key" for name in wide if columns[name].kind == "number"}
        keys = Keys(categorical={n: why for n, why in keys.categorical.items() if n not in useless})
    is_file = bool(source.location.files)
    return SurveyedTable(is_file, filled, distinct, dates, useless, keys)


def named_like(names: Sequence[str], patterns: Sequence[str]) -> str | None:
    """The first name that the earliest possible pattern is found in."""
    found = (name for pattern in patterns for name in names if re.search(pattern, name.casefold()))
    return next(found, None)
