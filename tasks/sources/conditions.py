"""A user's SQL condition on the rows of a source."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from risklist.errors import SettingsError, suggest
from risklist.tasks.db import (
    SQL_MISTAKES,
    Connection,
    Workspace,
    connect,
    fetch_value,
    headline,
    is_one_select,
    unknown_column,
)
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source


def columns_in(condition: str) -> list[str]:
    """The columns that a condition refers to; none if it cannot be parsed."""

    def walk(node: object) -> Iterator[str]:
        if isinstance(node, dict) and node.get("class") == "COLUMN_REF":
            yield from node["column_names"]
        elif isinstance(node, dict | list):
            for child in node.values() if isinstance(node, dict) else node:
                yield from walk(child)

    with connect(Workspace(Path.cwd())) as con:
        query = f"select (\n{condition}\n)"
        tree = fetch_value(con, "select json_serialize_sql($query::varchar)", query=query)
    return list(walk(json.loads(tree)))


def typed_mentions(source: Source, condition: str, codes: Iterable[str]) -> dict[str, str]:
    """SQL for the columns that a condition names, in the types that it expects."""
    mentioned = dict.fromkeys(filter(None, map(source.location.find, columns_in(condition))))
    minds_nan = bool(re.search(r"\bis(nan|finite)\b|'nan'", fold(condition)))
    return source.for_condition(mentioned, codes, keep_nan=minds_nan)


@contextmanager
def trying_condition(
    con: Connection, source: Source, condition: str, subject: str
) -> Iterator[None]:
    """Refuse all but one condition, and explain the mistakes that running it shows."""
    try:
        wrapped = (f"select (\n{condition}\n)", f"select 1 where\n{condition}\n")
        if not all(is_one_select(con, statement) for statement in wrapped):
            raise SettingsError(f"{subject} must be one SQL condition.")
        yield
    except SQL_MISTAKES as error:
        cause = headline(error, with_hints=False)
        if unknown := unknown_column(error):
            hint = suggest(unknown, source.location.types)
            cause = f"{source.title} has no column {unknown!r}. {hint}"
        raise SettingsError(f"{subject} cannot be used: {cause}") from None
