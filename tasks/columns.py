"""Decides what each column holds and how to read it. A type never changes silently."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from risklist import sql
from risklist.errors import SettingsError
from risklist.models.features import Feature, Kind
from risklist.tasks.cells import Census, as_text, bare, stored_kind, take_census
from risklist.tasks.dates import DATE_SHAPES, read_dates, unread
from risklist.tasks.sources import Source
from risklist.tasks.warehouse import Connection

PLAIN = {"whole", "padded", "exponent"}
BY_DECIMAL = {".": {"point", "point_or_thousands"}, ",": {"comma", "comma_or_thousands"}}
NUMBER_SHAPES = {*PLAIN, *BY_DECIMAL["."], *BY_DECIMAL[","], "dressed"}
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
    columns = {}
    for name, wanted in kinds.items():
        if not (kind := wanted or stored[name]) or not stored[name]:
            if wanted:
                raise SettingsError(
                    f"{name} in {origin.title} is a {origin.types[name]}; expected a {wanted}."
                )
            warn(f"{name} is left out: a {origin.types[name][:40]} cannot be a feature.")
            continue
        if name in censuses and not wanted:
            kind = infer_kind(censuses[name], typed=origin.kind != "text")
            if origin.kind != "text" and kind != "category":
                warn(
                    f"{name} is stored as text and read as a {kind}. If it is a code, list it in data.categorical."
                )
        if kind == "category":
            reading = as_text(origin, name)
        elif name not in censuses:
            reading = _of_type(source, name, kind)
        elif kind == "date":
            reading = read_dates(con, source, name, censuses[name])
        elif kind == "boolean" or _count(censuses[name], {"boolean"}):
            reading = _of_booleans(con, source, name) + ("::double" if kind == "number" else "")
        else:
            reading = _of_numbers(source, name, censuses)
        columns[name] = Column(name, kind, reading)
    return columns


def _count(census: Census, shapes: Collection[str], *, distinct: bool = False) -> int:
    own = [census[shape] for shape in shapes if shape in census]
    return sum(shape.distinct_count if distinct else shape.row_count for shape in own)


def infer_kind(census: Census, *, typed: bool) -> Kind:
    shapes = set(census) - {"mark"}
    if shapes == {"boolean"}:
        return "boolean"
    # Only a code keeps zeros in front.
    if not shapes or ("padded" in shapes and shapes <= {"padded", "whole", "text"}):
        return "category"
    if typed:
        many = _count(census, shapes, distinct=True) > MANY_NUMBERS
        if shapes <= {"whole", "exponent", *BY_DECIMAL["."]} and many:
            return "number"
        return "date" if shapes <= {"iso_date", "formatted_date"} else "category"
    kinds: tuple[tuple[Kind, set[str]], ...] = (("number", NUMBER_SHAPES), ("date", DATE_SHAPES))
    for kind, own in kinds:
        # Mostly of the kind, or plainly so but for a word or two such as "unknown".
        few_words = _count(census, shapes - own, distinct=True) <= 3
        if _count(census, own) >= _count(census, shapes - own) or (
            few_words and _count(census, own, distinct=True) > 10
        ):
            return kind
    return "category"


def _of_type(source: Source, name: str, kind: Kind) -> str:
    origin, cell = source.origin, sql.name(name)
    if (stored_kind(origin.types[name]) == "date") != (kind == "date"):
        raise SettingsError(
            f"{name} in {origin.title} is a {origin.types[name]}; expected a {kind}."
        )
    if origin.options.missing:
        cell = f"if({as_text(origin, name)} is null, null, {cell})"
    if kind == "date":
        return f"if(isfinite({cell}), {cell}::timestamp, null)"
    return (
        f"({cell}::double != 0)"
        if kind == "boolean" and origin.types[name] != "BOOLEAN"
        else f"{cell}::{'boolean' if kind == 'boolean' else 'double'}"
    )


def _of_booleans(con: Connection, source: Source, name: str) -> str:
    cell = f"regexp_replace({as_text(source.origin, name)}, '[.,]0+$', '')"
    reading = f"try_cast({cell} as boolean)"
    if example := unread(con, source, name, reading):
        raise SettingsError(
            f"{name} in {source.origin.title} has {example[:40]!r}; expected true or false. If it "
            "means missing, add it to read.missing."
        )
    return reading


def _of_numbers(source: Source, name: str, censuses: Mapping[str, Census]) -> str:
    origin, census = source.origin, censuses[name]
    where = f"{name} in {origin.title}"
    decimal = origin.options.decimal or _decimal_mark(source, census, censuses)
    for shape in sorted(set(census) - {"mark", *PLAIN, *BY_DECIMAL.get(decimal or "", ())}):
        example = census[shape].example[:40]
        if shape == "formatted_date" and example.isdigit():
            continue
        if shape.endswith("thousands"):
            mark = "," if "," in example else "."
            raise SettingsError(
                f"{where} has {example!r}, where {mark!r} could mark decimals or thousands. Set "
                f'read.decimal = "{mark}" for decimals, or read.strip = ["{mark}"] for thousands.'
            )
        if shape in NUMBER_SHAPES:
            raise SettingsError(
                f"{where} has {example!r}, which is not a plain number. List the characters to "
                'drop in read.strip, as in [",", "%", "$"], and check read.decimal.'
            )
        raise SettingsError(
            f"{where} has {example!r} among numbers. If it means missing, add it to read.missing. "
            "If the column holds codes, list it in data.categorical."
        )
    cell = bare(origin, name)
    return f"try_cast({f'replace({cell}, {COMMA_TO_POINT})' if decimal == ',' else cell} as double)"


COMMA_TO_POINT = "',', '.'"


def _decimal_mark(source: Source, census: Census, censuses: Mapping[str, Census]) -> str | None:
    """The mark that the column, or else the file, shows beyond doubt. 1,234 shows nothing."""
    if stripped := {".", ","}.intersection(source.origin.options.strip):
        return "," if stripped == {"."} else "."
    numeric = [own for own in censuses.values() if infer_kind(own, typed=False) == "number"]
    for evidence in ([census], numeric):
        points = sum(_count(own, {"point"}) for own in evidence)
        commas = sum(_count(own, {"comma"}) for own in evidence)
        if points or commas:
            return "." if points >= commas else ","
    # Semicolons separate cells where the comma is the decimal mark, and a point marks thousands.
    return None if any(layout.delimiter == ";" for layout in source.origin.layouts) else "."


def coded(feature: Feature, reading: str) -> str:
    """SQL for a feature's place in the coded matrix. NaN and infinity count as missing."""
    if feature.is_category:
        return f"({category_place(feature, reading)} - 1)::double"
    number = as_number(feature, reading)
    return f"if(isfinite({number}), {number}, null)"


def as_number(feature: Feature, reading: str) -> str:
    return f"(epoch({reading}) / 86400)" if feature.kind == "date" else f"{reading}::double"


def category_place(feature: Feature, reading: str) -> str:
    """From 1; NULL if missing."""
    listed = f"{sql.literal(feature.categories)}::varchar[]"
    other = feature.other + 1
    return f"coalesce(list_position({listed}, {reading}), if({reading} is null, null, {other}))"
