"""Finds a column that shows one person on several rows, which are then not independent."""

import re
from collections.abc import Iterable

from risklist import sql
from risklist.tasks.db import Connection, Record, fetch_all, select_from
from risklist.tasks.sources.identity.ids import entity_id
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.shapes import stored_kind
from risklist.tasks.sources.types.usefulness import ID_NAME

PERSON_NAME = re.compile(
    r"(?i)(patient|member|customer|client|person|user|student|subject|employee|household|account)"
    r"[\W_]?(id|code|name|ref)?|e-?mail([\W_]address)?|mrn|ssn"
)
SURVEYED_ROWS = 1_000_000
FEWEST_PEOPLE = 50
MOST_ROWS_A_PERSON = 100
FEWEST_CASE_PAIRS = 20
# Two rows of a person are both cases this many times as often as any two rows.
CLUSTERED = 3


def find_repeated_person(
    con: Connection, table: Table, names: Iterable[str], is_case: str
) -> tuple[str, str] | None:
    """The first of the columns whose rows share their label, and a sentence that says so."""
    highest = min(2**64 - 1, 2**64 * SURVEYED_ROWS // table.row_count)
    for name in names:
        is_named_so = ID_NAME.search(name) or PERSON_NAME.fullmatch(name)
        if not is_named_so or not stored_kind(table.location.types[name]):
            continue
        person = entity_id(table, name, as_stored=True)
        people = select_from(table.relation, person=person, is_case=is_case)
        seen = fetch_all(con, sql.load("past/repeated_people", people=people), highest=highest)[0]
        if _is_clustered(seen):
            each = seen["row_count"] / seen["people"]
            return name, f"{name} repeats, on {each:.1f} rows each, and they tend to share a label"
    return None


def _is_clustered(seen: Record) -> bool:
    people, rows = seen["people"], seen["row_count"]
    if people < FEWEST_PEOPLE or rows > MOST_ROWS_A_PERSON * people:
        return False
    by_chance = seen["pairs"] * (seen["cases"] / rows) ** 2
    # Where cases are common, so many times as often would be more than always.
    halfway = (by_chance + seen["pairs"] * seen["cases"] / rows) / 2
    return bool(seen["case_pairs"] >= max(FEWEST_CASE_PAIRS, min(CLUSTERED * by_chance, halfway)))
