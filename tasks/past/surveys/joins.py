"""The columns that join a timeline's tables, though each table may have its own name for them."""

import re
from collections.abc import Sequence

from risklist import sql
from risklist.errors import SettingsError
from risklist.tasks.db import (
    Connection,
    Record,
    connect,
    fetch_all,
    parquet,
    select_from,
    write_parquet,
)
from risklist.tasks.past.repeated_people import KEY, is_key, name_in_words
from risklist.tasks.sources.identity.ids import IdFaults, entity_id, find_id_faults
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.tables import some_rows
from risklist.tasks.sources.types.columns import infer_kind
from risklist.tasks.sources.types.shapes import stored_kind, take_census
from risklist.tasks.sources.types.usefulness import FEWEST_IDS, ID_NAME

COMPARED_ROWS = 200_000
# Of the values of whichever column has fewer.
LEAST_SHARED = 0.5
# Ids that fill more of their range, such as 1 to 5,000, are matched by any column of small numbers.
SPARSE = 0.1
TWO_NAMES = "Name it with --id, once for each name that it has."


def find_id(first: Source, others: Sequence[Source], given: Sequence[str]) -> str:
    """The first table's column that every other table has, under some name."""
    if given:
        return next(filter(None, map(first.location.find, given)), None) or first.location.require(
            given[0], "--id"
        )
    names = list(first.location.types)
    shared = [name for name in names if all(other.location.find(name) for other in others)]
    likely = [name for name in shared if ID_NAME.search(name)]
    if len(likely) != 1:
        keys = [name for name in names if ID_NAME.search(name) or is_key(name)] or names[:1]
        keys = [key for key in keys if all(find_key(first, key, other) for other in others)]
        with connect(first.workspace) as con:
            unique = [key for key in keys if find_id_faults(con, first, key) == IdFaults()]
            undated = (name for name in shared if not _is_date(con, first, name))
            is_renamed = bool({*keys} - {*shared})
            likely = (unique or keys) if is_renamed else likely or list(undated)
    if not likely:
        raise SettingsError(f"No column has the same ids in all of the tables. {TWO_NAMES}")
    if len(likely) > 1:
        raise SettingsError(f"The id could be any of {', '.join(likely[:12])}. Name it with --id.")
    return likely[0]


def _is_date(con: Connection, table: Source, name: str) -> bool:
    kind = stored_kind(table.location.types[name])
    if kind == "category":
        kind = infer_kind(take_census(con, table, name), typed=False)
    return kind == "date"


def find_key(first: Source, key: str, other: Source, given: Sequence[str] = ()) -> str | None:
    """The other table's column for the first one's `key`. `given` are the user's names for it."""
    find = other.location.find
    # The later name first: events may have an id of their own beside member_id.
    if named := next(filter(None, map(find, reversed(given))), None):
        return named
    is_bare = name_in_words(key) == "id" and other.location.types != first.location.types
    if find(key) and not is_bare:
        return find(key)
    # A column that the first table has too means what it does there.
    names = [name for name in other.location.types if not first.location.find(name)]
    names = [n for n in names if stored_kind(other.location.types[n]) in ("number", "category")]
    stems = _stems_of_key(key, first.title)
    akin = [name for name in names if is_key(name) and _stems(name) & stems]
    compared = _compare(first, key, other, akin if find(key) else names)
    # The few values of a customer_type_id are among any ids that count from 1.
    akin = [n for n in akin if compared[n]["given"] >= FEWEST_IDS or _stems(n) <= stems]
    alike = [
        name
        for name, seen in compared.items()
        if seen["shared"] >= max(LEAST_SHARED * min(seen["known"], seen["given"]), 1)
        and (name in akin or (seen["density"] or 0) < SPARSE < seen["shared"] / seen["given"])
    ]
    if find(key):
        with connect(other.workspace) as con:
            if not alike or find_id_faults(con, other, find(key)) != IdFaults():
                return find(key)
    alike = [name for name in alike if name in akin] or alike
    if len(alike) > 1:
        raise SettingsError(
            f"In {other.title}, {key} could be {' or '.join(alike[:12])}. {TWO_NAMES}"
        )
    return next(iter(alike), None)


def require_key(first: Source, key: str, other: Source, given: Sequence[str]) -> str:
    if found := find_key(first, key, other, given):
        return found
    raise SettingsError(
        f"No column of {other.title} has the ids of {key} in {first.title}. {TWO_NAMES}"
    )


def share_of_ids(first: Source, key: str, other: Source, name: str) -> float:
    """The share of the other table's ids that the first has."""
    seen = _compare(first, key, other, [name], rows=other.row_count)[name]
    return float(seen["shared"] / max(seen["given"], 1))


def _stems(name: str) -> set[str]:
    """What cust_id has in common with customer_no."""
    return {word[:4] for word in name_in_words(name).split() if not re.fullmatch(KEY, word)}


def _stems_of_key(key: str, title: str) -> set[str]:
    """The plain id of customers.csv is a customer's."""
    if name_in_words(key) == "id":
        key = re.sub(r"(?i)s?(\.(csv|tsv|txt|gz|parquet|xlsx))*$", "", title, count=1)
    return _stems(key)


def _compare(
    first: Source, key: str, other: Source, names: Sequence[str], *, rows: int = COMPARED_ROWS
) -> dict[str, Record]:
    if not (names and other.row_count):
        return {name: {"known": 0, "given": 0, "shared": 0} for name in names}
    # Through a file: each table may need its own connection.
    file = (first.workspace.scratch or first.workspace.folder) / "known-ids.parquet"
    with connect(first.workspace) as con:
        write_parquet(
            con, f"select distinct {entity_id(first, key)} as id from {first.only(key)}", file
        )
    with connect(other.workspace) as con:
        return {
            name: fetch_all(
                con,
                sql.load(
                    "past/shared_values",
                    known=parquet(file),
                    given=select_from(some_rows(other, rows, name), id=entity_id(other, name)),
                ),
            )[0]
            for name in names
        }
