"""Every query, one to a file, and the only ways in which anything gets into one.

Values are bound to `$parameters`. A `{slot}` takes SQL that was built with `name` and `literal`.
"""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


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


def load(query: str, /, **slots: str) -> str:
    # One pass, so that braces in a user's text are never taken for slots.
    return re.sub(r"\{(\w+)\}", lambda slot: slots[slot[1]], _text(query))


def folder(kind: str) -> list[str]:
    """The queries in a folder, in order."""
    return sorted(f"{kind}/{file.stem}" for file in (FOLDER / kind).glob("*.sql"))


@cache
def _text(query: str) -> str:
    return (FOLDER / f"{query}.sql").read_text(encoding="utf-8")
