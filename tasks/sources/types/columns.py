"""Decides what each column holds and how to read it. A type never changes silently."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from risklist import sql
from risklist.errors import SettingsError
from risklist.models.data.features import Feature, Kind
from risklist.tasks.db import Connection
from risklist.tasks.sources.tables import Source
from risklist.tasks.sources.types.cells import (
    Census,
    as_category,
    as_text,
    count,
    stored_kind,
    take_census,
)
from risklist.tasks.sources.types.dates import DATE_SHAPES, read_dates, unread
from risklist.tasks.sources.types.numbers import BY_DECIMAL, IF_CODES, NUMBER_SHAPES, read_numbers

# A typed column of text is taken at its word, unless it holds this many different numbers.
MANY_NUMBERS = 50


@dataclass(frozen=True)
class Column:
    """`reading` is SQL for a DOUBLE, a BOOLEAN, a TIMESTAMP in UTC or text, by `kind`."""

    name: str
    kind: Kind
    reading: str


def read_columns(
    con: Connection,
    source: Source,
    kinds: Mapping[str, Kind | None],
    warn: Callable[[str], None] = lambda text: None,
) -> dict[str, Column]:
    """Read each column as the given kind, or as what it holds. Unreadable types are left out."""
    origin = source.origin
    stored = {name: stored_kind(origin.types[name]) for name in kinds}
    censuses = {
        name: take_census(con, source, name)
        for name, kind in kinds.items()
        if stored[name]
        and kind != "category"
        and (stored[name] == "category" or (kind == "date" != stored[name]))
    }
    numeric = [own for own in censuses.values() if infer_kind(own, typed=False) == "number"]
    columns = {}
    for name, wanted in kinds.items():
        if not (kind := wanted or stored[name]) or not stored[name]:
            if wanted:
                raise _wrong_type(source, name, wanted)
            warn(f"{name} is left out: a {origin.types[name][:40]} cannot be a feature.")
            continue
        if name in censuses and not wanted:
            typed = origin.kind != "text"
            kind = infer_kind(censuses[name], typed=typed)
            if doubt := _doubt(censuses[name], kind, typed=typed):
                warn(f"{name} {doubt} {IF_CODES}")
        if kind == "category":
            reading = as_category(origin, name)
        elif name not in censuses:
            reading = _of_type(source, name, kind)
        elif kind == "date":
            reading = read_dates(con, source, name, censuses[name])
        elif kind == "boolean" or set(censuses[name]) - {"mark"} == {"boolean"}:
            reading = _of_booleans(con, source, name) + ("::double" if kind == "number" else "")
        else:
            reading = read_numbers(origin, name, censuses[name], numeric)
        columns[name] = Column(name, kind, reading)
    return columns


def infer_kind(census: Census, *, typed: bool) -> Kind:
    shapes = set(census) - {"mark"}
    if shapes == {"boolean"}:
        return "boolean"
    # Only a code keeps zeros in front.
    if not shapes or ("padded" in shapes and shapes <= {"padded", "whole", "text"}):
        return "category"
    if typed:
        many = count(census, shapes, distinct=True) > MANY_NUMBERS
        if shapes <= {"whole", "exponent", *BY_DECIMAL["."]} and many:
            return "number"
        return "date" if shapes <= {"iso_date", "formatted_date"} else "category"
    kinds: tuple[tuple[Kind, set[str]], ...] = (("number", NUMBER_SHAPES), ("date", DATE_SHAPES))
    for kind, own in kinds:
        # Mostly of the kind, or plainly so but for a word or two such as "unknown".
        few_words = count(census, shapes - own, distinct=True) <= 3
        if count(census, own) >= count(census, shapes - own) or (
            few_words and count(census, own, distinct=True) > 10
        ):
            return kind
    return "category"


def _doubt(census: Census, kind: Kind, *, typed: bool) -> str | None:
    """What to tell a user who may have expected another kind."""
    if kind != "category":
        return f"is stored as text and read as a {kind}." if typed else None
    shapes = set(census) - {"mark"}
    like = NUMBER_SHAPES | DATE_SHAPES
    if count(census, like, distinct=True) <= count(census, shapes - like, distinct=True):
        return None
    odd = shapes - {"whole", "iso_date", *BY_DECIMAL["."]} - ({"padded"} if typed else set())
    if not odd:
        return None
    example = census["text" if "text" in odd else min(odd)].example[:40]
    mend = " If that means missing, add it to read.missing." if "text" in odd else ""
    return f"is read as categories, because it has {example!r}.{mend}"


def _wrong_type(source: Source, name: str, kind: Kind) -> SettingsError:
    origin = source.origin
    return SettingsError(f"{name} in {origin.title} is a {origin.types[name]}; expected a {kind}.")


def _of_type(source: Source, name: str, kind: Kind) -> str:
    origin, cell = source.origin, sql.name(name)
    if (stored_kind(origin.types[name]) == "date") != (kind == "date"):
        raise _wrong_type(source, name, kind)
    if origin.options.missing:
        cell = f"if({as_text(origin, name)} is null, null, {cell})"
    if kind == "date":
        return f"if(isfinite({cell}::timestamp), {cell}::timestamp, null)"
    if kind == "boolean" and origin.types[name] != "BOOLEAN":
        return f"(nullif({cell}::double, 'nan'::double) != 0)"
    return f"{cell}::{'boolean' if kind == 'boolean' else 'double'}"


def _of_booleans(con: Connection, source: Source, name: str) -> str:
    cell = f"regexp_replace({as_text(source.origin, name)}, '[.,]0+$', '')"
    reading = f"try_cast({cell} as boolean)"
    if example := unread(con, source, name, reading):
        raise SettingsError(
            f"{name} in {source.origin.title} has {example[:40]!r}; expected true or false. If it "
            "means missing, add it to read.missing."
        )
    return reading


def coded(feature: Feature, reading: str) -> str:
    """SQL for a feature's place in the coded matrix. NaN and infinity count as missing."""
    if feature.is_category:
        return by_category(feature, reading, [*range(feature.other + 1), math.nan])
    number = as_number(feature, reading)
    return f"if(isfinite({number}), {number}, null)"


def as_number(feature: Feature, reading: str) -> str:
    return f"(epoch({reading}) / 86400)" if feature.kind == "date" else f"{reading}::double"


def by_category(feature: Feature, reading: str, values: Sequence[float]) -> str:
    """SQL for a row's value among those of each category, then of any other, then of missing.

    `reading` stands once, and under no condition, so DuckDB works it out once a distinct value.
    """
    *own, other, missing = values
    listed = f"list_append({sql.literal(feature.categories)}::varchar[], null)"
    found = f"({sql.literal([*own, missing])}::double[])[list_position({listed}, {reading})]"
    return f"coalesce({found}, {sql.literal(other)})"
