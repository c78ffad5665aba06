"""A first look at entities and events: the id that joins them, and what their dates mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import limits
from risklist.errors import RisklistError, SettingsError
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace, connect, fetch_value, keep_rows
from risklist.tasks.past.repeated_people import KeyRoles, is_key, names_person, sort_keys
from risklist.tasks.past.surveys.joins import find_id, find_key, require_key, share_of_ids
from risklist.tasks.past.surveys.side_columns import (
    AMONG_SERIALS,
    among_serials,
    fullest,
    reason_not_to_sum,
)
from risklist.tasks.past.surveys.table_survey import SURVEYED_ROWS
from risklist.tasks.sources.identity.ids import IdFaults, find_id_faults
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.source import Source, open_source
from risklist.tasks.sources.tables import some_rows
from risklist.tasks.sources.types.columns import Column, read_columns
from risklist.tasks.sources.types.shapes import stored_kind, take_censuses
from risklist.tasks.sources.types.usefulness import reason_to_leave_out

# In the order of preference.
ENTERS = (
    "start|begin|began",
    "join|enrol|signup|sign_up|signed|open|install|since",
    "regist|creat",
)
LEAVES = (r"(?<![a-z])end|left|leav|exit|cancel|clos|terminat|churn|expir|withdr|retire|until",)
AFTER = ("discharg", r"placed|ordered|order[\W_]?date|purchas|claim|filed|invoice|transact")
OCCURRENCE = re.compile(
    "order|sale|purchase|invoice|transaction|txn|payment|booking|shipment|claim|"
    "stay|encounter|admission|discharge|episode|visit"
)
BEGINS = ("admi|arriv|start|begin|began",)
KNOWN = ("load|ingest|import|insert|receiv|record|report",)


@dataclass(frozen=True)
class SurveyedTable:
    is_file: bool
    key: str  # The column that was taken for its id.
    of: str  # The first table's name for that column.
    row_count: int
    entities: int
    dates: tuple[str, ...]
    useless: dict[str, str]  # Each column with its reason.
    keys: KeyRoles
    covered: float = 1  # The share of its ids that the entities have.


@dataclass(frozen=True)
class TimelineSurvey:
    id: str
    entities: SurveyedTable | None
    events: tuple[SurveyedTable, ...]
    after: str | None = None  # The date after which each row is scored, if rows are occurrences.
    own_events: SurveyedTable | None = None  # Such rows as their person's events, if not given so.


def survey_timeline(
    entities: str | None,
    events: Sequence[str],
    database: str | None,
    options: ReadOptions,
    id_names: Sequence[str],
    after: str | None,
) -> TimelineSurvey:
    with TemporaryDirectory() as scratch:
        workspace = Workspace.here(Path(scratch), database)
        texts = [*filter(None, [entities]), *events]
        locations = [locate(workspace, text, options, id_names) for text in texts]
        sources = [open_source(workspace, location) for location in locations]
        first = sources.pop(0) if entities else None
        if after and not first:
            raise SettingsError(
                "--after is a column of the rows to score, so name that table first."
            )
        found = first and _of_occurrences(first, sources, id_names, after)
        if not found:
            anchor = first or sources[0]
            key = find_id(anchor, [source for source in sources if source is not anchor], id_names)
            keys = [key if s is anchor else require_key(anchor, key, s, id_names) for s in sources]
            tables = tuple(_of_events(s, own, key) for s, own in zip(sources, keys, strict=True))
            surveyed = _surveyed(first, key, is_entities=True) if first else None
            found = TimelineSurvey(key, surveyed, tables)
        if first:
            tables = tuple(
                replace(table, covered=share_of_ids(first, table.of, source, table.key))
                for source, table in zip(sources, found.events, strict=True)
            )
            found = replace(found, events=tables)
    for source, table in zip(sources, found.events, strict=True):
        if not table.dates and (
            mixed := [n for n, why in table.useless.items() if "spreadsheet" in why]
        ):
            raise SettingsError(
                f"{mixed[0]} in {source.title} has a spreadsheet's numbers for days, and every "
                "event needs a date. Format the column as dates there, and save it again."
            )
        if not table.dates:
            raise SettingsError(
                f"{source.title} has no column of dates, and every event needs one. If its dates "
                "are written in an unusual way, set read.date_format. For seconds since 1970, "
                'set read.date_format = "%s".'
            )
    return found


def _of_occurrences(
    rows: Source, events: Sequence[Source], id_names: Sequence[str], after: str | None
) -> TimelineSurvey | None:
    """None unless each row is something that happened, to a person or a key with other rows."""
    keys = [name for name in rows.location.types if is_key(name)]
    given = find_id(rows, events, id_names) if id_names else None
    with connect(rows.workspace) as con:
        unique = [
            n for n in ([given] if given else keys) if find_id_faults(con, rows, n) == IdFaults()
        ]
    if not unique:
        if after:
            raise SettingsError(
                f"With --after, each row of {rows.title} needs an id of its own. Name it with --id."
            )
        return None
    shared = sorted((key for key in keys if key not in unique), key=lambda n: not names_person(n))
    if not after and not shared:
        return None
    entities = _surveyed(rows, unique[0], is_entities=True)
    # Where the rows are also the events, a row's history is its person's, and not its own.
    own = [source for source in events if source.location.types == rows.location.types]
    joins = [
        _first_join(rows, shared if source in own else [*unique[:1], *shared], source, id_names)
        for source in events
    ]
    owners = [join and join[0] for join in joins]
    enters, leaves = (named_like(entities.dates, names) for names in (ENTERS, LEAVES))
    day = rows.location.require(after, "--after") if after else named_like(entities.dates, AFTER)
    day = day or (enters and leaves) or (entities.dates[0] if len(entities.dates) == 1 else None)
    pairs = list(zip(events, owners, strict=True))
    by_other_key = [source for source, owner in pairs if owner != entities.key]
    what = (rows.title if entities.key.casefold() == "id" else entities.key).casefold()
    is_named_so = bool(OCCURRENCE.search(what))
    if by_other_key:
        has_happened = is_named_so or not (enters or names_person(entities.key))
    else:
        has_happened = is_named_so and bool(entities.keys.person and day) and day != leaves
    if not after and (None in owners or not has_happened):
        if None in owners or (enters and leaves) or all(s in own for s in by_other_key):
            return None
        # Members, with the events of their club or their household.
        tables = tuple(
            _of_events(source, *([entities.key] * 2 if source in own else join[::-1]))
            for source, join in zip(events, filter(None, joins), strict=True)
        )
        return TimelineSurvey(entities.key, entities, tables)
    if None in owners:
        title = events[owners.index(None)].title
        raise SettingsError(f"{title} shares no key with {rows.title}, so its events are no one's.")
    if day not in entities.dates:
        raise SettingsError(
            f"Each row of {rows.title} is scored on the day after it happened. Name that date with "
            f"--after. Its dates are: {', '.join(entities.dates) or 'none'}."
        )
    tables = tuple(
        _of_events(source, key, owner)
        for source, (owner, key) in zip(events, filter(None, joins), strict=True)
    )
    person = not own and entities.keys.person
    history = _of_events(rows, person, person) if person else None
    return TimelineSurvey(entities.key, entities, tables, day, history)


def _first_join(
    rows: Source, keys: Sequence[str], events: Source, id_names: Sequence[str]
) -> tuple[str, str] | None:
    """The first of the rows' keys that the events have, and their name for it."""
    for key in keys:
        is_given = key in map(rows.location.find, id_names)
        if own := find_key(rows, key, events, id_names if is_given else ()):
            return key, own
    return None


def _of_events(source: Source, key: str, of: str) -> SurveyedTable:
    return replace(_surveyed(source, key, is_entities=False), of=of)


def _surveyed(source: Source, key: str, *, is_entities: bool) -> SurveyedTable:
    source, location = replace(source, id_name=key), source.location
    if not source.row_count:
        raise RisklistError(f"{source.title} has no rows.")
    names = [name for name in location.types if name != key]
    columns: dict[str, Column] = {}
    with connect(source.workspace) as con:
        # A stored whole number may be a date too, such as a Unix time, if its format is given.
        doubtful = ("category", "number") if location.options.date_format else ("category",)
        taken = take_censuses(
            con, source, [n for n in names if stored_kind(location.types[n]) in doubtful]
        )
        unread = dict.fromkeys(among_serials(taken), AMONG_SERIALS)
        for name in (name for name in names if name not in unread):
            is_date = name in taken and taken[name].keys() == {"formatted_date"}
            columns |= read_columns(con, source, {name: "date" if is_date else None}, taken=taken)
        surveyed = keep_rows(con, "surveyed", some_rows(source, SURVEYED_ROWS))
        dates = tuple(name for name, column in columns.items() if column.kind == "date")
        reasons = {
            name: reason_to_leave_out(con, surveyed, column)
            or (None if is_entities else reason_not_to_sum(con, surveyed, column))
            for name, column in columns.items()
            if name not in dates
        }
        # An event that was saved twice is one event.
        who, times = source.entity_id, "".join(f", {columns[name].reading}" for name in dates)
        counted = f"[count(distinct row({who}{times})), count(distinct {who})]"
        rows = f"{source.relation} where {who} is not null"
        filled, distinct = fetch_value(con, f"select {counted} from {rows}")
        keys = sort_keys(con, source, source.id_name, columns)
        useless = unread | {name: str(reason) for name, reason in reasons.items() if reason}
        usable = [name for name in columns if name not in useless and name not in dates]
        if is_entities and len(usable) + len(dates) >= limits.FEATURES:
            kept = fullest(con, source, usable, limits.FEATURES // 2)
            why = f"a model takes {limits.FEATURES} features, and half are left for the events"
            useless |= {name: why for name in usable if name not in kept}
    if is_entities:
        useless, _ = keys.applied_to(useless, {})
    else:
        # Each value of an event's code becomes features of its own, so a wide key is left out.
        wide = filter(None, [keys.person, *keys.unsure, *keys.ignored])
        useless |= {name: "it is a key" for name in wide if columns[name].kind == "number"}
        keys = KeyRoles(
            categorical={n: why for n, why in keys.categorical.items() if n not in useless}
        )
    is_file = bool(source.location.files)
    return SurveyedTable(is_file, key, key, filled, distinct, dates, useless, keys)


def named_like(names: Sequence[str], patterns: Sequence[str]) -> str | None:
    """The first name that the earliest possible pattern is found in."""
    found = (name for pattern in patterns for name in names if re.search(pattern, name.casefold()))
    return next(found, None)
