"""Every query, one to a file, and the only ways in which anything gets into one.

A query binds values to `$parameters`. What DuckDB cannot bind, such as a relation to read or an
expression, is a `{slot}`, which takes SQL that was built with `name` and `literal`.
"""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


class Query(str):
    """The text of a query file, which keeps the file's name for the log."""

    name: str


def name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(value: str | float | Path | Iterable[str | float]) -> str:
    """For the places where DuckDB takes no parameter, or is slow with one."""
    if isinstance(value, str | Path):
        return "'" + str(value).replace("'", "''") + "'"
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        # Through text: a bare 0.1 is a DECIMAL, whose cast can land on another float.
        return f"'{float(value)!r}'::double"
    return f"[{', '.join(literal(item) for item in value)}]"


def load(query: str, /, **slots: str) -> Query:
    # One pass, so that braces in a user's text are never taken for slots.
    loaded = Query(re.sub(r"\{(\w+)\}", lambda slot: slots[slot[1]], _text(query)))
    loaded.name = query
    return loaded


def folder(kind: str) -> list[str]:
    """The queries in a folder, in order."""
    return sorted(f"{kind}/{file.stem}" for file in (FOLDER / kind).glob("*.sql"))


@cache
def _text(query: str) -> str:
    return (FOLDER / f"{query}.sql").read_text(encoding="utf-8")
