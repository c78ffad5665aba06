"""Keys that several rows share. One may name a person, whose rows are then not independent."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from risklist import sql
from risklist.tasks.db import Connection, Record, fetch_all, select_from
from risklist.tasks.sources.identity.ids import entity_id
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.columns import Column
from risklist.tasks.sources.types.shapes import stored_kind

# These match a name as `name_in_words` spells it.
PERSON = (
    "(patient|pat|member|mbr|customer|cust|client|person|individual|user|student|pupil|learner|"
    "employee|emp|subscriber|donor|participant|beneficiary|borrower|policy ?holder)"
)
KEY = "(id|key|uuid|guid|no|nr|nbr|num|number|code|ref)"
PERSON_NAME = re.compile(
    rf"((unique|hashed|master) )?({PERSON}( unique)?( ?{KEY})?|id {PERSON}|subject ?id|"
    r"e ?mail( address)?|mrn|ssn)"
)
ACCOUNT = r"(account|acct|iban)( (to|from|\d))?"
KEY_NAME = re.compile(rf"(.* )?({KEY}|zip|zipcode|postcode|{ACCOUNT}|household)|id .*")
# A key with few values is a code only if named like this: a visit_number may be a count.
CODE_NAME = re.compile(
    rf"(.* )?(id|key|code|zip|zipcode|postcode|(account|acct) {KEY})|((to|from) )?{ACCOUNT}|id .*"
)
SURVEYED_ROWS = 1_000_000
FEWEST_PEOPLE = 50
MOST_ROWS_A_PERSON = 100
# With fewer rows, a value says little of a doctor, and would give away a person's label.
FEWEST_ROWS_A_CODE = 20
FEWEST_CASE_PAIRS = 20
# Two rows of a person are both cases this many times as often as any two rows.
CLUSTERED = 3


@dataclass(frozen=True)
class KeyRoles:
    """What `init` makes of a table's keys, beside its id. Columns come with their reasons."""

    person: str | None = None
    unsure: tuple[str, ...] = ()  # Each may be a person, or a postcode or a doctor.
    ignored: dict[str, str] = field(default_factory=dict)
    categorical: dict[str, str] = field(default_factory=dict)

    def applied_to(
        self, ignored: Mapping[str, str], categorical: Mapping[str, str]
    ) -> tuple[dict[str, str], dict[str, str]]:
        """The study's two lists. What is decided for a key stands."""
        kept = {self.person, *self.categorical}
        left_out = {name: why for name, why in ignored.items() if name not in kept} | self.ignored
        unused = {self.person, *left_out}
        codes = {name: why for name, why in categorical.items() if name not in unused}
        return left_out, codes | self.categorical


def names_person(name: str) -> bool:
    return bool(PERSON_NAME.fullmatch(name_in_words(name)))


def is_key(name: str) -> bool:
    return names_person(name) or bool(KEY_NAME.fullmatch(name_in_words(name)))


def name_in_words(name: str) -> str:
    """CustomerID, customer_id and "Customer Id." are all "customer id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no"))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def sort_keys(
    con: Connection, table: Table, id_name: str | None, columns: Mapping[str, Column]
) -> KeyRoles:
    """Find the person, and keep every other key out of the numeric features."""
    person = find_person_column(con, table, id_name, columns)
    unsure, ignored, categorical = [], {}, {}
    for name, column in columns.items():
        if name in (id_name, person) or column.kind in ("date", "boolean") or not is_key(name):
            continue
        values, each = _count_values(con, table, id_name, name)
        if values < FEWEST_PEOPLE:
            if values > 1 and column.kind == "number" and CODE_NAME.fullmatch(name_in_words(name)):
                categorical[name] = "its numbers are codes"
            continue
        why = f"a key, on {each:,.1f} rows each" if each > 1 else "it looks like an id"
        if each < FEWEST_ROWS_A_CODE:
            ignored[name] = why
        elif column.kind == "number":
            categorical[name] = why
        if each > 1 and not person:
            unsure.append(name)
    return KeyRoles(person, tuple(unsure), ignored, categorical)


def find_person_column(
    con: Connection, table: Table, id_name: str | None, names: Iterable[str]
) -> str | None:
    """The column that plainly names a person, if it shows that some have several ids."""
    # Beside a customer_id for each row, an employee_id is whoever looks after them.
    if id_name and names_person(id_name):
        return None
    named = [n for n in names if names_person(n) and stored_kind(table.location.types[n])]
    counts = {name: _count_values(con, table, id_name, name) for name in named}
    if not counts:
        return None
    name = max(counts, key=counts.__getitem__)
    values, each = counts[name]
    return name if values >= FEWEST_PEOPLE and each > 1 else None


def _count_values(
    con: Connection, table: Table, id_name: str | None, name: str
) -> tuple[int, float]:
    """A key's distinct values, and the mean number of entities that hold one."""
    keyed = select_from(
        table.relation,
        key_value=entity_id(table, name, as_stored=True),
        entity_id=entity_id(table, id_name, as_stored=True),
    )
    (seen,) = fetch_all(con, sql.load("past/key_values", keyed=keyed))
    return seen["value_count"], seen["holders"] / max(seen["value_count"], 1)


def find_shared_labels(
    con: Connection, table: Table, names: Iterable[str], is_case: str
) -> str | None:
    """The first of the columns that is a key, and whose rows tend to share their label."""
    highest = min(2**64 - 1, 2**64 * SURVEYED_ROWS // table.row_count)
    for name in names:
        if not is_key(name) or not stored_kind(table.location.types[name]):
            continue
        person = entity_id(table, name, as_stored=True)
        people = select_from(table.relation, person=person, is_case=is_case)
        seen = fetch_all(con, sql.load("past/repeated_people", people=people), highest=highest)[0]
        if _is_clustered(seen):
            return name
    return None


def _is_clustered(seen: Record) -> bool:
    people, rows = seen["people"], seen["row_count"]
    if people < FEWEST_PEOPLE or rows > MOST_ROWS_A_PERSON * people:
        return False
    by_chance = seen["pairs"] * (seen["cases"] / rows) ** 2
    # Where cases are common, so many times as often would be more than always.
    halfway = (by_chance + seen["pairs"] * seen["cases"] / rows) / 2
    return bool(seen["case_pairs"] >= max(FEWEST_CASE_PAIRS, min(CLUSTERED * by_chance, halfway)))
