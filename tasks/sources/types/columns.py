"""Decides what each column holds and how to read it. A type never changes silently."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from risklist import sql
from risklist.errors import SettingsError
from risklist.models.data.features import Feature, Kind
from risklist.tasks.db import Connection, fetch_value
from risklist.tasks.sources.tables import Table
from risklist.tasks.sources.types.coding import other_spellings
from risklist.tasks.sources.types.dates import DATE_SHAPES, read_dates, unread
from risklist.tasks.sources.types.numbers import BY_DECIMAL, IF_CODES, NUMBER_SHAPES, read_numbers
from risklist.tasks.sources.types.shapes import (
    MONTH,
    Census,
    as_category,
    as_text,
    count,
    stored_kind,
    take_censuses,
)

# A typed column of text is taken at its word, unless it holds this many different numbers
# or dates.
MANY_NUMBERS = 50
# Codes that a column of numbers cannot hold: 00123, 250.10.
LOST_AS_NUMBER = re.compile(r"0\d+|\d+\.\d*0")
LIKE_A_DATE = re.compile(
    rf"(?i)(?<![a-z]){MONTH}[-/,. ]*\d\d|\b\d\d?([-/.])\d\d?\2\d{{4}}|\b\d{{4}}([-/.])\d\d\3\d\d"
)


@dataclass(frozen=True)
class Column:
    """`reading` is SQL for a DOUBLE, a BOOLEAN, a TIMESTAMP in UTC or text, by `kind`."""

    name: str
    kind: Kind
    reading: str


def read_columns(
    con: Connection,
    table: Table,
    kinds: Mapping[str, Kind | None],
    warn: Callable[[str], None] = lambda text: None,
    taken: Mapping[str, Census] | None = None,
) -> dict[str, Column]:
    """Read each column as the given kind, or as what it holds. Unreadable types are left out.

    `taken` are censuses that the caller already has.
    """
    location = table.location
    stored = {name: stored_kind(location.types[name]) for name in kinds}
    doubtful = [
        name
        for name, kind in kinds.items()
        if stored[name]
        and kind != "category"
        and (stored[name] == "category" or (kind == "date" != stored[name]))
    ]
    censuses = {name: census for name, census in (taken or {}).items() if name in doubtful}
    censuses |= take_censuses(con, table, [name for name in doubtful if name not in censuses])
    numeric = [
        census for census in censuses.values() if infer_kind(census, typed=False) == "number"
    ]
    columns = {}
    for name, wanted in kinds.items():
        if not (kind := wanted or stored[name]) or not stored[name]:
            if wanted:
                raise _wrong_type(table, name, wanted)
            warn(f"{name} is left out: the type {location.types[name][:40]} cannot be a feature.")
            continue
        if name in censuses and not wanted:
            typed = location.kind != "text"
            kind = infer_kind(censuses[name], typed=typed)
            # SQLite has no type for dates.
            is_plain = not typed or (location.kind == "sqlite" and kind == "date")
            if doubt := _doubt(censuses[name], kind, typed=not is_plain):
                warn(f"{name} {doubt} {IF_CODES}")
        if kind == "category":
            reading = as_category(location, name)
        elif name not in censuses:
            reading = _of_type(table, name, kind)
        elif kind == "date":
            reading = read_dates(con, table, name, censuses[name])
        elif kind == "boolean" or set(censuses[name]) - {"mark"} == {"boolean"}:
            reading = _of_booleans(con, table, name) + ("::double" if kind == "number" else "")
        else:
            reading = read_numbers(location, name, censuses[name], numeric)
        columns[name] = Column(name, kind, reading)
    return columns


def count_filled(con: Connection, table: Table, cell: str) -> int:
    return int(fetch_value(con, f"select count({cell}) from {table.relation}"))


def read_features(con: Connection, table: Table, features: Sequence[Feature]) -> dict[str, Column]:
    """Read a table by a model's schema, whatever the table's types and spelling suggest."""
    location = table.location
    if absent := [feature.name for feature in features if not location.find(feature.name)]:
        raise SettingsError(f"{location.title} lacks the model's features: {', '.join(absent)}.")
    found = {str(location.find(feature.name)): feature for feature in features}
    columns = read_columns(con, table, {name: feature.kind for name, feature in found.items()})
    for name, feature in found.items():
        stored = location.types[name]
        spelt = set(other_spellings(feature).values())
        codes = (code for code in feature.categories if code not in spelt)
        lost = next(filter(LOST_AS_NUMBER.fullmatch, codes), None)
        is_number = stored_kind(stored) == "number" and not stored.startswith("DECIMAL")
        if lost and is_number and count_filled(con, table, as_text(location, name)):
            raise SettingsError(
                f"{name} in {location.title} has the type {stored}, which cannot hold the model's "
                f"category {lost!r}. Keep the column as text."
            )
    return {feature.name: columns[name] for name, feature in found.items()}


def infer_kind(census: Census, *, typed: bool) -> Kind:
    shapes = set(census) - {"mark"}
    if shapes == {"boolean"}:
        return "boolean"
    # Only a code keeps zeros in front.
    if not shapes or ("padded" in shapes and shapes <= {"padded", "whole", "text"}):
        return "category"
    if typed:
        many = count(census, shapes, distinct=True) > MANY_NUMBERS
        if many and shapes <= NUMBER_SHAPES - {"padded", "dressed"}:
            return "number"
        dates = DATE_SHAPES if many else {"iso_date", "formatted_date"}
        return "date" if shapes <= dates else "category"
    kinds: tuple[tuple[Kind, set[str]], ...] = (("number", NUMBER_SHAPES), ("date", DATE_SHAPES))
    for kind, of_kind in kinds:
        # Mostly of the kind, or plainly so but for a word or two such as "unknown".
        few_words = count(census, shapes - of_kind, distinct=True) <= 3
        if count(census, of_kind) >= count(census, shapes - of_kind) or (
            few_words and count(census, of_kind, distinct=True) > 10
        ):
            return kind
    return "category"


def _doubt(census: Census, kind: Kind, *, typed: bool) -> str | None:
    """What to tell a user who may have expected another kind."""
    if kind != "category":
        return f"is stored as text and read as a {kind}." if typed else None
    shapes = set(census) - {"mark"}
    words = census.get("text")
    if words and words.distinct_count > MANY_NUMBERS and LIKE_A_DATE.search(words.example):
        return (
            f"is read as categories, but {words.example[:40]!r} looks like a date. If it is one, "
            "set read.date_format."
        )
    like = NUMBER_SHAPES | DATE_SHAPES
    if count(census, like, distinct=True) <= count(census, shapes - like, distinct=True):
        return None
    odd = shapes - {"whole", "iso_date", *BY_DECIMAL["."]} - ({"padded"} if typed else set())
    if not odd:
        return None
    example = census["text" if "text" in odd else min(odd)].example[:40]
    fix = " If that means missing, add it to read.missing." if "text" in odd else ""
    return f"is read as categories, because it has {example!r}.{fix}"


def _wrong_type(table: Table, name: str, kind: Kind) -> SettingsError:
    location = table.location
    return SettingsError(
        f"{name} in {location.title} has the type {location.types[name]}; expected a {kind}."
    )


def _of_type(table: Table, name: str, kind: Kind) -> str:
    location, cell = table.location, sql.name(name)
    if (stored_kind(location.types[name]) == "date") != (kind == "date"):
        raise _wrong_type(table, name, kind)
    if location.options.missing:
        cell = f"if({as_text(location, name)} is null, null, {cell})"
    if kind == "date":
        if zone := location.zones.get(name):
            cell = _on_clock(cell, zone)
        return f"if(isfinite({cell}::timestamp), {cell}::timestamp, null)"
    if kind == "boolean" and location.types[name] != "BOOLEAN":
        return f"(nullif({cell}::double, 'nan'::double) != 0)"
    return f"{cell}::{'boolean' if kind == 'boolean' else 'double'}"


def _on_clock(instant: str, zone: str) -> str:
    """SQL for the time that a zone's clocks show. Arrow also allows a zone such as +11:00."""
    if zone.startswith(("+", "-")):
        return f"({instant}::timestamp + {sql.literal(zone.removeprefix('+'))}::interval)"
    return f"timezone({sql.literal(zone)}, {instant})"


def _of_booleans(con: Connection, table: Table, name: str) -> str:
    cell = f"regexp_replace({as_text(table.location, name)}, '[.,]0+$', '')"
    reading = f"try_cast({cell} as boolean)"
    if example := unread(con, table, name, reading):
        raise SettingsError(
            f"{name} in {table.location.title} has {example[:40]!r}; expected true or false. If it "
            "means missing, add it to read.missing."
        )
    return reading
