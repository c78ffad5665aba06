"""What the columns of a timeline's tables hold, judged by the rows known before a day."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from risklist import sql
from risklist.models.data.features import Feature, Kind
from risklist.tasks.db import Connection, fetch_all, fetch_value, keep_rows
from risklist.tasks.past.timeline.event_tables import EventTable
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.types.columns import Column, read_columns
from risklist.tasks.sources.types.shapes import WRITTEN_DATE, as_category
from risklist.tasks.sources.types.usefulness import REFERENCE_NAME, Useless, reason_to_leave_out

SURVEYED_EVENTS = 200_000
SURVEYED_ENTITIES = 50_000
NAMEABLE_CATEGORIES = 200
SIGNIFICANT_DIGITS = 9
MOST_CODES = 200
LIKE_A_DAY = (
    rf"{WRITTEN_DATE}|\d{{4}}[-/]\d\d?[-/]\d\d?([ T].*)?"
    r"|(19|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])(\.0)?"
)


@dataclass(frozen=True)
class Category:
    category: str
    share_of_events: float
    entities: int


@dataclass(frozen=True)
class EventColumn:
    name: str
    kind: Kind
    reading: str  # A category's is in lower case.
    reason_to_leave_out: str | None = None
    categories: tuple[Category, ...] = ()  # Commonest first.
    # Numbers are summed as whole multiples of 1 / scale. That is exact, so no feature depends on
    # the order in which threads happen to add.
    scale: float = 1
    spellings: tuple[str, ...] = ()  # Of categories: a model's, then the commonest.

    def spelt(self, folded: str) -> str:
        """SQL for a category as it is written, from its reading."""
        return f"coalesce({_spelling(self.spellings, folded)}, {folded})"


def _spelling(spellings: Sequence[str], folded: str) -> str:
    listed = f"({sql.literal(spellings)}::varchar[])"
    return f"{listed}[list_position(list_transform({listed}, lambda x: lower(x)), {folded})]"


def survey_events(
    con: Connection,
    table: EventTable,
    as_of: date,
    model: Iterable[Feature],
    warn: Callable[[str], None],
) -> list[EventColumn]:
    """A column that a `model` uses is read, and its categories are spelt, as in training."""
    kinds: dict[str, Kind | None] = {
        name: "category" if name in table.categorical else None for name in table.columns
    }
    known: dict[str, list[str]] = {name: [] for name in table.columns}
    for feature in model:
        recipe = feature.recipe
        if recipe and recipe.events == table.name and (name := table.find(recipe.column)):
            known[name] += [*feature.categories, *filter(None, [recipe.category])]
            is_category = recipe.category is not None or recipe.statistic == "last_category"
            kinds[name] = "category" if is_category else "number"
    columns = read_columns(con, table.known_before(as_of), kinds, warn)
    highest = 2**64 * SURVEYED_EVENTS // max(table.activity.before(as_of).events, 1)
    query = sql.load("past/timeline/surveyed", events=table.rows)
    rows = keep_rows(con, "surveyed", query, as_of=as_of, highest=min(highest, 2**64 - 1))
    return [_surveyed(con, rows, table, column, known[name]) for name, column in columns.items()]


def _surveyed(
    con: Connection, rows: str, table: EventTable, column: Column, known: list[str]
) -> EventColumn:
    name, kind, reading = column.name, column.kind, column.reading
    if kind == "date":
        return EventColumn(name, kind, reading, "a second date may have been filled in later")
    if kind == "category":
        written = as_category(table.source.location, name, tabs=True)
        reading = f"lower({written})"
    is_declared = name in table.categorical
    folded = replace(column, reading=reading)
    reason = None if is_declared else reason_to_leave_out(con, rows, folded)
    if not is_declared and REFERENCE_NAME.search(name):
        distinct = fetch_value(con, f"select count(distinct {reading}) from {rows}")
        reason = Useless.ID if distinct > MOST_CODES else reason
    if kind == "category":
        slots = {"cell": written, "known_spelling": _spelling(known, "folded")}
        query = sql.load("past/timeline/common_categories", surveyed=rows, **slots)
        found = tuple(Category(**row) for row in fetch_all(con, query, most=NAMEABLE_CATEGORIES))
        spellings = tuple(dict.fromkeys([*known, *(one.category for one in found)]))
        return EventColumn(name, kind, reading, reason, found, spellings=spellings)
    number = f"if(isfinite({reading}::double), {reading}::double, null)"
    query = sql.load("past/timeline/magnitude", surveyed=rows, cell=number)
    exponent = fetch_value(con, query) or 0
    decimals = min(max(SIGNIFICANT_DIGITS - 1 - exponent, 2), 300)
    return EventColumn(name, kind, number, reason, scale=10.0**decimals)


def useless_among_entities(
    con: Connection, entities: Source, columns: Iterable[Column], entered: int
) -> dict[str, str]:
    highest = min(2**64 * SURVEYED_ENTITIES // max(entered, 1), 2**64 - 1)
    query = sql.load("past/timeline/surveyed_entities", entered=entities.relation)
    rows = keep_rows(con, "surveyed", query, highest=highest)
    reasons = {column.name: _reason_among_entities(con, rows, column) for column in columns}
    return {name: reason for name, reason in reasons.items() if reason}


def _reason_among_entities(con: Connection, rows: str, column: Column) -> str | None:
    # Only a column that is read as dates can be hidden until they have passed.
    query = sql.load("past/timeline/like_dates", surveyed=rows, cell=column.reading)
    if example := fetch_value(con, query, pattern=LIKE_A_DAY):
        return (
            f"{example.removesuffix('.0')[:40]!r} looks like a date, which may lie in the future. "
            "To learn from it, store the column as dates; if it holds codes, add it to "
            "data.categorical"
        )
    reason = reason_to_leave_out(con, rows, column)
    # A column that is nearly empty or constant may only look so in a sample.
    return None if reason in (Useless.EMPTY, Useless.CONSTANT) else reason
