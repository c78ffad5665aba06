"""A user's SQL condition on the rows of a source."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from risklist import sql
from risklist.errors import SettingsError, suggest
from risklist.tasks.db import SQL_MISTAKES, Connection, headline, is_one_select, unknown_column
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source


def typed_mentions(source: Source, condition: str, codes: Iterable[str]) -> dict[str, str]:
    """SQL for the columns that a condition names, in the types that it expects."""
    mentioned = [
        name
        for name in source.location.types
        if re.search(rf"(?<!\w){re.escape(fold(sql.name(name)[1:-1]))}(?!\w)", fold(condition))
    ]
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
