"""What is wrong or doubtful in a timeline's tables, as of a day."""

from collections.abc import Iterator, Sequence
from datetime import date

from risklist import sql
from risklist.errors import RisklistError
from risklist.tasks.db import Connection, connect, fetch_all, fetch_value, select_from
from risklist.tasks.past.rows import Silence
from risklist.tasks.past.timeline.at_risk import Headcount, count_heads
from risklist.tasks.past.timeline.calendar import (
    every_that_covers,
    missed_events,
    nearest_busy_day,
    stray_days,
)
from risklist.tasks.past.timeline.event_tables import EventTable
from risklist.tasks.past.timeline.shards import shard_of, shard_ranges
from risklist.tasks.past.timeline.timeline_tables import Tables
from risklist.tasks.sources.identity.spellings import match_ids
from risklist.wording import percent

LONG_AGO_DAYS = 31
MANY_MISSED = 0.1
MANY_BACKWARDS = 0.2


def find_silences(tables: Tables, as_of: date) -> tuple[Silence, ...]:
    silences = []
    for name, table in tables.events.items():
        if (known := table.activity.before(as_of)).arrivals:
            finding = (
                f"There are no new {name} in the {known.silence(as_of):,} days before {as_of}; the "
                f"longest such gap in their last year was {known.longest_silence:,} days. If their "
                f"load stalled after {known.last_known_on}, everyone looks quiet."
            )
            silences.append(Silence(name, known.stall(as_of), known.is_steady, finding))
    return tuple(silences)


def doubts_of_default_day(tables: Tables, today: date) -> Iterator[str]:
    if (today - (day := tables.default_day)).days > LONG_AGO_DAYS:
        yield (
            f"The day is taken to be {day}, just after the last event. That is "
            f"{(today - day).days:,} days ago: check that events are still being loaded, or name a "
            "day with --as-of."
        )


def check_tables(tables: Tables, as_of: date) -> list[str]:
    """Refuse what would give wrong rows, and return warnings of the rows that are left out."""
    heads, warnings = count_heads(tables, as_of), list[str]()
    with connect(tables.workspace) as con:
        warnings += _check_entities(con, tables, heads, as_of)
        for table in tables.events.values():
            warnings += _check_events(con, tables, table, as_of)
    return warnings


def _check_entities(
    con: Connection, tables: Tables, heads: Headcount, as_of: date
) -> Iterator[str]:
    if (source := tables.stays.source) is None:
        return
    if heads.without_id:
        raise RisklistError(
            f"{source.id_name} is missing in {heads.without_id:,} rows of {source.title}; every "
            "row needs one."
        )
    query = sql.load("past/timeline/overlapping_stays", stays=tables.stays.rows)
    ranges = shard_ranges(narrow_rows=heads.stays * 2)
    if overlapping := sum(fetch_value(con, query, as_of=as_of, **shards) for shards in ranges):
        raise RisklistError(
            f"{overlapping:,} rows of {source.title} repeat another's {source.id_name} for the "
            "same days. Keep one row an entity, or one for each stay, with timeline.enters and "
            "timeline.leaves that do not overlap."
        )
    if heads.backwards:
        finding = (
            f"{heads.backwards:,} rows of {source.title} have {tables.stays.leaves} before "
            f"{tables.stays.enters}"
        )
        if heads.backwards > MANY_BACKWARDS * heads.entered:
            raise RisklistError(
                f"{finding}. Check that timeline.enters and leaves are not swapped. If a date such "
                "as 1900-01-01 means that they have not left, add it to read.missing."
            )
        yield f"{finding}, and are never scored."
    for key in dict.fromkeys(table.key for table in tables.events.values() if table.key):
        keyless = f"risklist_key is null and risklist_enters <= {sql.literal(str(as_of))}::date"
        if rows := fetch_value(
            con, f"select count(*) from {tables.stays.keyed_by(key)} where {keyless}"
        ):
            label = ", and their labels unknown" * (key == tables.predicted.key)
            yield (
                f"{rows:,} rows of {source.title} have no {key}, so its features are missing for "
                f"them{label}."
            )
    # A row with no day for timeline.after is not over yet, as a stay in hospital may not be.
    if heads.never_entered and tables.timeline.enters:
        yield (
            f"{heads.never_entered:,} rows of {source.title} have no {tables.stays.enters}, and "
            "are never scored."
        )
    elif waiting := (not tables.stays.enters and heads.stays - heads.entered):
        yield (
            f"{waiting:,} rows of {source.title} have no event before {as_of}, and are not scored "
            "until they have one. If a column says when they joined, set timeline.enters."
        )


def _check_events(con: Connection, tables: Tables, table: EventTable, as_of: date) -> Iterator[str]:
    settings, title = tables.study.events[table.name], table.source.title
    if table.first_without_known and table.first_without_known < as_of:
        raise RisklistError(
            f"Some {table.name} in {title} have no {settings.known}, so it is not known when they "
            f"arrived. Fill it in, or leave those rows out with events.{table.name}.where."
        )
    if repeats := table.repeats:
        yield (
            f"{repeats.rows:,} rows of {title} are copies of another, with the same "
            f"{repeats.column}, and are left out. Check whether two exports overlap."
        )
    lacking = {settings.time: table.without_time, table.source.id_name: table.without_id}
    for column, rows in lacking.items():
        if rows:
            yield (
                f"{rows:,} of the {table.row_count:,} {table.name} in {title} have no {column}, "
                "and are left out."
            )
    if not (known := table.activity.before(as_of).events):
        yield f"There are no {table.name} before {as_of}, so they give no features."
        return
    yield from _strays(table)
    if entities := tables.stays.source:
        key, owners = tables.stays.key(table.key), tables.stays.rows
        if table.key:
            owners = select_from(owners, risklist_id=key, risklist_shard=shard_of(key))
        query = sql.load("past/timeline/strangers", stays=owners, events=table.rows)
        ranges = shard_ranges(narrow_rows=entities.row_count)
        strangers = sum(fetch_value(con, query, as_of=as_of, **shards) for shards in ranges)
        if strangers:
            yield from _near_misses(con, table, owners, entities.title, as_of)
        if strangers == known:
            raise RisklistError(
                f"No {table.source.id_name} in {title} is among the ids in "
                f"{entities.title}. Check that both hold the same ids, with any leading zeros."
            )
        if strangers:
            whose = f"a {table.key}" if table.key else "an id"
            yield (
                f"{strangers:,} {table.name} ({percent(strangers / known)}) have {whose} that is "
                f"not in {entities.title}, and are left out."
            )
    elif table is not (predicted := tables.predicted):
        earlier = predicted.known_before(as_of).relation
        yield from _near_misses(con, table, earlier, predicted.source.title, as_of)


def _strays(table: EventTable) -> Iterator[str]:
    covered = table.activity.without_strays(date.today())
    first, last = covered.first_day, max(arrival.happened_on for arrival in covered.arrivals)
    if days := stray_days(table.activity, first, last):
        events = sum(a.events for a in table.activity.arrivals if a.happened_on in days)
        yield (
            f"The {table.name} run from {first} to {last}, but for {events:,} with stray dates, "
            f"such as {', '.join(repr(str(day)) for day in sorted(days)[:3])}. The time between "
            f"is not taken for time without {table.name}."
        )


def missed_between_days(tables: Tables, days: Sequence[date]) -> list[str]:
    """A warning, if many events lie after one observed day's horizon and before the next day."""
    horizon_days, predicted = tables.study.data.horizon_days, tables.predicted
    missed, events = missed_events(predicted.activity, days, horizon_days)
    if tables.timeline.absent or missed <= MANY_MISSED * events:
        return []
    return [
        f"{missed:,} of {events:,} {predicted.name} are no one's case: history is observed every "
        f"{tables.timeline.every}, and they come more than {horizon_days} days after it. Set "
        f'timeline.every = "{every_that_covers(horizon_days)}", or lengthen data.horizon_days.'
    ]


def _near_misses(
    con: Connection, table: EventTable, known: str, known_title: str, as_of: date
) -> Iterator[str]:
    given = f"(select risklist_id as id from {table.known_before(as_of).relation})"
    match = match_ids(con, given, f"(select distinct risklist_id as id from {known})")
    if found := match.near_misses():
        yield found.refuse_unless_chance(table.source.title, known_title)


def no_one_at_risk(tables: Tables, as_of: date) -> RisklistError:
    with connect(tables.workspace) as con:
        found = fetch_all(con, sql.load("past/timeline/busy_days", spells=tables.stays.spells))
    changes = [(row["changed_on"], row["people"]) for row in found]
    fix = "No one is on any day: check timeline.enters, leaves, once and active_days."
    if day := nearest_busy_day(changes, as_of, tables.timeline.every):
        fix = f"Try --as-of {day}."
    return RisklistError(f"No one is at risk on {as_of}. {fix}")
