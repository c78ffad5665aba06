"""Knows an erased person again, from the salted digest that is all that is left of their id."""

from dataclasses import dataclass

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, fetch_all
from risklist.tasks.lists.cooldown import ids_today
from risklist.tasks.sources.identity.spellings import loosely


@dataclass(frozen=True, kw_only=True)
class Erasure:
    """A row of `erasures`."""

    study: str
    id_column: str
    person_column: str | None
    is_person: bool
    is_loose: bool
    salt: str
    digest: str
    scores_run_id: str = ""


def digest_of(salt: str, is_loose: bool) -> str:
    """SQL over the relation that `loosely` gives."""
    return f"sha256({sql.literal(salt)} || {'loose_id' if is_loose else 'id'})"


def erased_ids(con: Connection, study: Settings, column: str, ids: str) -> str | None:
    """A relation of those `ids` that were erased. None if no id of that column ever was."""
    digests: dict[tuple[str, bool], list[str]] = {}
    for row in fetch_all(con, "from erasures"):
        one = Erasure(**row)
        if ids_today(one, study, "none")[one.is_person] == column:
            digests.setdefault((one.salt, one.is_loose), []).append(one.digest)
    tests = [
        f"{digest_of(*way)} in (select unnest({sql.literal(known)}))"
        for way, known in digests.items()
    ]
    return f"(select id from {loosely(ids)} where {' or '.join(tests)})" if tests else None
