"""Ids that would match between two sources, but for how they were saved."""

import math
from dataclasses import dataclass
from pathlib import Path

from risklist import sql
from risklist.errors import CheckError
from risklist.tasks.db import (
    Connection,
    define_view,
    exactly,
    execute,
    fetch_all,
    fetch_value,
    parquet,
    write_parquet,
)
from risklist.tasks.sources.files.workbooks import is_workbook

NO_IDS = "(select null::varchar as id where false)"
NO_PAIRS = "(select null::varchar as given_id, null::varchar as known_id where false)"


@dataclass(frozen=True)
class NearMisses:
    missed: int
    given_id: str
    known_id: str
    expected: float  # By chance, where the known ids themselves differ in such ways.

    @property
    def is_beyond_chance(self) -> bool:
        return self.missed > self.expected + 3 * math.sqrt(self.expected)

    def refuse_or_word(self, title: str, known_title: str) -> str:
        """Return a warning, if these may well be other people."""
        finding = (
            f"{self.missed:,} of the ids in {title} would match {known_title} but for how they "
            f"were saved, such as {self.given_id[:80]!r} and {self.known_id[:80]!r}."
        )
        if self.is_beyond_chance:
            raise CheckError(
                f"{finding} Save the ids alike in both, as text. If those are other people, "
                "remove them."
            )
        return f"{finding} They are taken for other people, as those ids differ in such ways too."


def find_near_misses(con: Connection, given: str, known: str) -> NearMisses | None:
    """For events. `given` and `known` are relations with a column id, of text."""
    if not pair_ids(con, given, known):
        return None
    execute(con, f"create or replace temp table risklist_same_ids as from {NO_PAIRS}")
    return _misses(con, each_counts=True)


def match_ids(
    con: Connection, file: Path, column: str, known: str, *, source: str, current: str = NO_IDS
) -> NearMisses | None:
    """Give a file's ids their known spelling where that is certain, and return the other misses.

    `source` is what the file was read from. A spelling among the `current` ids is a correction.
    """
    if not pair_ids(con, f"(select {sql.name(column)} as id from {parquet(file)})", known):
        return None
    define_view(
        con, "current_ids", current if current != NO_IDS and are_corrections(con) else NO_IDS
    )
    execute(con, sql.load("sources/spellings/same_ids"), is_workbook=is_workbook(Path(source)))
    misses, respelt = _misses(con, each_counts=False), file.with_suffix(".respelt")
    query = sql.load("sources/spellings/respelt", id_column=sql.name(column))
    write_parquet(con, query, respelt, file=exactly(file))
    respelt.replace(file)
    return misses


def pair_ids(con: Connection, given: str, known: str) -> bool:
    """Whether there are any pairs, which are left in risklist_pairs(given_id, known_id)."""
    define_view(con, "given_ids", f"{given} where id is not null")
    define_view(con, "known_ids", f"{known} where id is not null")

    def has(table: str, condition: str = "true") -> bool:
        return bool(
            fetch_value(con, f"select true from risklist_{table} where {condition} limit 1")
        )

    execute(con, sql.load("sources/spellings/unmatched"))
    if not has("unmatched"):
        return False
    execute(con, sql.load("sources/spellings/loosely"))
    execute(con, sql.load("sources/spellings/pairs"))
    # Each of these reads every known id again.
    if has("unmatched", "is_long"):
        execute(con, sql.load("sources/spellings/rounded_pairs"))
    if has("unmatched", "is_number") and not has("known_ids", r"id similar to '\d+'"):
        execute(con, sql.load("sources/spellings/prefixed_pairs"))
    if has("unmatched", "has_parts") and not has("known_ids", r"regexp_matches(id, '[,;|\s]')"):
        execute(con, sql.load("sources/spellings/part_pairs"))
    return has("pairs")


def are_corrections(con: Connection) -> bool:
    """Whether the pairs are too many to be different people whose ids happen to be alike."""
    paired = fetch_value(con, "select count(distinct given_id) from risklist_pairs")
    return NearMisses(paired, "", "", _expected(con)).is_beyond_chance


def _misses(con: Connection, *, each_counts: bool) -> NearMisses | None:
    found = fetch_all(con, sql.load("sources/spellings/misses"), each_counts=each_counts)[0]
    return NearMisses(**found, expected=_expected(con)) if found["missed"] else None


def _expected(con: Connection) -> float:
    return float(fetch_value(con, sql.load("sources/spellings/chance")))
