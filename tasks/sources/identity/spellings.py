"""Ids that would match between two sources, but for how they were saved."""

import math
import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from risklist import sql
from risklist.errors import CheckError
from risklist.tasks.db import (
    Connection,
    execute,
    fetch_all,
    fetch_value,
    keep_rows,
    parquet,
    write_parquet,
)
from risklist.tasks.sources.files.workbooks import is_workbook

NO_IDS = "(select null::varchar as id where false)"
NO_PAIRS = "(select '' as given_id, '' as known_id, false as is_whole where false)"


@dataclass(frozen=True)
class NearMisses:
    missed: int
    given_id: str
    known_id: str
    is_beyond_chance: bool

    def refuse_unless_chance(self, title: str, known_title: str) -> str:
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


@dataclass(frozen=True)
class IdMatch:
    """The given ids that are not known, each paired with the known ids that it resembles."""

    con: Connection
    known: str
    unmatched: int = 0  # How many given ids are not known.
    # A relation of given_id, known_id and is_whole, which is false if the given id lost digits or
    # holds more than the id. It lasts as long as the connection.
    pairs: str = NO_PAIRS

    @property
    def corrections(self) -> str | None:
        """The pairs, if they are too many to be different people whose ids happen to be alike."""
        misses = self.near_misses()
        return self.pairs if misses and misses.is_beyond_chance else None

    def near_misses(self, where: str = "true") -> NearMisses | None:
        """Of all the pairs, or of those that meet a condition."""
        query = sql.load("sources/spellings/misses", pairs=self.pairs, condition=where)
        (found,) = fetch_all(self.con, query)
        if not found["missed"]:
            return None
        most = self._by_chance + 3 * math.sqrt(self._by_chance)
        return NearMisses(**found, is_beyond_chance=found["missed"] > most)

    @cached_property
    def _by_chance(self) -> float:
        known = loosely(f"(select distinct id from {self.known})")
        share = fetch_value(self.con, sql.load("sources/spellings/chance", known=known))
        return float(share) * self.unmatched


def match_ids(con: Connection, given: str, known: str) -> IdMatch:
    """`given` and `known` are relations with a column id, of text."""
    given, known = (f"(select id from {ids} where id is not null)" for ids in (given, known))
    unmatched = _kept(con, sql.load("sources/spellings/unmatched", given=given, known=known))
    if not (count := fetch_value(con, f"select count(*) from {unmatched}")):
        return IdMatch(con, known)

    def has(relation: str, condition: str) -> bool:
        return bool(fetch_value(con, f"select true from {relation} where {condition} limit 1"))

    # Each way reads every known id again, so it is tried only if it could find a pair.
    ways = {
        "pairs": True,
        "rounded_pairs": has(unmatched, "is_long"),
        "phone_pairs": has(unmatched, "is_like_a_phone"),
        "prefixed_pairs": has(unmatched, "is_number") and not has(known, r"id similar to '\d+'"),
        "part_pairs": has(unmatched, "has_parts")
        and not has(known, r"regexp_matches(id, '[,;|\s]')"),
    }
    slots = {"given": given, "known": known, "unmatched": unmatched}
    slots |= {"loose_known": loosely(known), "loose_unmatched": loosely(unmatched)}
    slots |= {"known_phones": _as_phones(known), "unmatched_phones": _as_phones(unmatched)}
    queries = (sql.load(f"sources/spellings/{way}", **slots) for way in ways if ways[way])
    pairs = _kept(con, " union all ".join(f"(\n{query})" for query in queries))
    execute(con, f"drop table {unmatched}")
    return IdMatch(con, known, count, pairs)


def respell_ids(
    con: Connection, file: Path, column: str, known: str, *, source: str, current: str = NO_IDS
) -> NearMisses | None:
    """Give a file's ids their known spelling where that is certain, and return the other misses.

    `source` is what the file was read from. A spelling among the `current` ids is a correction.
    """
    name, rows = sql.name(column), parquet(file)
    given = f"(select {name} as id from {rows} where {name} is not null)"
    match = match_ids(con, given, known)
    # It is no miss if the known id is given too.
    is_missed = f"known_id not in (from {given})"
    if not match.near_misses(is_missed):
        return None
    query = sql.load(
        "sources/spellings/same_ids",
        pairs=f"(from {match.pairs} where {is_missed})",
        current_ids=current if match.corrections else NO_IDS,
    )
    same = _kept(con, query, is_workbook=is_workbook(Path(source)))
    misses = match.near_misses(f"{is_missed} and given_id not in (select given_id from {same})")
    query = sql.load("sources/spellings/respelt", given=rows, id_column=name, same_ids=same)
    write_parquet(con, query, respelt := file.with_suffix(".respelt"))
    respelt.replace(file)
    return misses


def loosely(ids: str) -> str:
    """A relation of each id with its loose_id, which is the same however the id was saved."""
    return f"(\n{sql.load('sources/spellings/loosely', ids=ids)})"


def _as_phones(ids: str) -> str:
    return f"(\n{sql.load('sources/spellings/phone_numbers', ids=ids)})"


def _kept(con: Connection, query: str, **values: object) -> str:
    """Under a name of its own, since several matches may share a connection."""
    return keep_rows(con, secrets.token_hex(4), query, **values)
