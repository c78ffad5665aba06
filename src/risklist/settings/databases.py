"""What the name of a database means: a DuckDB file, a SQLite file or a PostgreSQL server."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from risklist.errors import SettingsError

SQLITE = "sqlite:///"
POSTGRESQL = ("postgresql://", "postgres://")
# What follows the colon of a host, which may have an @ in its query.
PORT = r"\d+(?:[/,][^@?]*)?(?:\?\w+=|$)"
PASSWORD = re.compile(
    rf"""
    ://[^/:\[\s]*:(?!{PORT})\S*@ | ^postgres(?:ql)?://[^/:@\[]*:(?!{PORT}).*@
    # libpq takes all that stands before an @ for the user and password, unless a / comes first.
    | ^postgres(?:ql)?://[^/:@\[]*:[^/]*@
    | ://\S*[?&]\w*password=
    | \b(?:host|dbname|user)=.*\spassword= | ^password=.*\s(?:host|dbname|user)=
    """,
    re.IGNORECASE | re.VERBOSE,
)


def refuse_password(setting: object) -> None:
    """Settings are stored with every run, so the message leaves the text out too."""
    if isinstance(setting, Mapping | list | tuple):
        for part in setting.values() if isinstance(setting, Mapping) else setting:
            refuse_password(part)
    elif isinstance(setting, str) and PASSWORD.search(setting):
        raise SettingsError(
            "A database's address holds a password, which would be stored with the results. Take "
            "it out, and set PGPASSWORD or add a line to ~/.pgpass."
        )


def locate_database(text: str | None, folder: Path) -> tuple[Path | None, str | None]:
    """Return a DuckDB file, or else the URL of another database, with any path in full."""
    if not text:
        return None, None
    refuse_password(text)
    if text.startswith(POSTGRESQL):
        return None, text
    if "://" in text and not text.startswith(SQLITE):
        raise SettingsError(
            f"A database at {text.partition('://')[0]}:// cannot be used. Name a DuckDB file, a "
            "SQLite file (.sqlite or sqlite:///PATH), or a postgresql:// URL."
        )
    file = (folder / os.path.expanduser(text.removeprefix(SQLITE))).resolve()
    if text.startswith(SQLITE) or text.lower().endswith((".sqlite", ".sqlite3")):
        return None, f"{SQLITE}{file}"
    return file, None
