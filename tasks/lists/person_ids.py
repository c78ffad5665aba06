"""Finds every id that one person has in the results file, in any study and any spelling."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from risklist import sql
from risklist.errors import SettingsError, suggest
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, Record, fetch_all, fetch_value, parquet
from risklist.tasks.lists.cooldown import ids_today
from risklist.tasks.lists.digested_ids import erased_ids
from risklist.tasks.sources.identity.spellings import loosely
from risklist.tasks.sources.names import BLANKS, fold

ID_COLUMNS = ("entity_id", "person_id")
NO_ROWS = "select '' as run_id, '' as id where false"


@dataclass(frozen=True, kw_only=True)
class RunIds:
    run_id: str
    study: str
    id_column: str
    person_column: str | None
    scores_run_id: str = ""


@dataclass
class Person:
    """Ids go by kind: the study's entity_id or person_id, or else another study's own column."""

    con: Connection
    columns: list[Record]  # Every column of text in the results, from the schema.
    runs: dict[tuple[str, str], list[str]]  # By a column of ID_COLUMNS, and the kind that it holds.
    ids: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    contested: set[str] = field(default_factory=set)  # Ids that someone else's nearly match.
    was_erased: bool = False

    @property
    def tables(self) -> list[str]:
        """Those with a column of ids, so that a new one cannot be forgotten."""
        named = (c["table_name"] for c in self.columns if c["column_name"] in ID_COLUMNS)
        return list(dict.fromkeys(named))

    @property
    def every_id(self) -> list[str]:
        return sorted(set().union(*self.ids.values()))

    def is_theirs(self, table: str) -> str:
        tests = [
            f"({of_runs} and {column} in {sql.literal(sorted(self.ids[kind]))})"
            for column, kind, of_runs in self._ids_in(table)
            if self.ids.get(kind)
        ]
        return " or ".join(tests) or "false"

    def rows(self, table: str) -> str:
        return f"(from {sql.name(table)} where {self.is_theirs(table)})"

    def spellings(self, kind: str, ids: Collection[str]) -> list[Record]:
        """Those on record that are alike: id, wanted_id and has_rival."""
        parts = [
            f"select run_id, {column} as id from {sql.name(table)} where {of_runs}"
            for table in self.tables
            for column, held_kind, of_runs in self._ids_in(table)
            if held_kind == kind
        ]
        held = f"({' union all '.join([NO_ROWS, *parts])})"
        known, wanted = loosely(f"(select distinct id from {held})"), loosely(as_relation(ids))
        query = sql.load("lists/person/spellings", held=held, known=known, wanted=wanted)
        return fetch_all(self.con, query)

    def add(self, kind: str, ids: Collection[str]) -> None:
        """With the other spellings that are surely the same person's."""
        if new := set(ids) - self.ids[kind]:
            alike = self.spellings(kind, new)
            self.ids[kind] |= new | {row["id"] for row in alike if not row["has_rival"]}
            self.contested |= {row["wanted_id"] for row in alike if row["has_rival"]}

    def follow(self, to: str, more: Path | None) -> None:
        """Add the person whose rows these are, or the rows of these persons.

        `more` is a file of entity_id and person_id from the study's sources.
        """
        (start,), found = set(ID_COLUMNS) - {to}, defaultdict[str, set[str]](set)
        for table in self.tables:
            held = list(self._ids_in(table))
            for _, kind, of_runs in (one for one in held if one[0] == start and self.ids[one[1]]):
                for _, other, of_others in (one for one in held if one[0] == to):
                    where = f"{of_runs} and {of_others}"
                    found[other] |= self._linked(sql.name(table), where, start, kind, to)
        if more and self.ids[start]:
            found[to] |= self._linked(parquet(more), "true", start, start, to)
        for kind, ids in found.items():
            self.add(kind, ids)

    def _linked(self, rows: str, where: str, start: str, kind: str, to: str) -> set[str]:
        is_known = f"{start} in {sql.literal(sorted(self.ids[kind]))} and {to} is not null"
        query = f"select distinct {to} as id from {rows} where {where} and {is_known}"
        return {row["id"] for row in fetch_all(self.con, query)}

    def _ids_in(self, table: str) -> Iterator[tuple[str, str, str]]:
        """Each column of ids, a kind that it holds, and SQL for the rows where it does."""
        names = {c["column_name"] for c in self.columns if c["table_name"] == table}
        for (column, kind), runs in self.runs.items():
            if column in names:
                yield column, kind, f"run_id in (select unnest({sql.literal(runs)}))"


def find_person(
    con: Connection, study: Settings, given: str, by: str | None = None, persons: Path | None = None
) -> Person:
    """`given` is of data.id or of data.person. `by` names that column, if it could be either."""
    data, given = study.data, given.strip(BLANKS)
    if not data.id:
        raise SettingsError("A person is found by data.id, and this study goes by row numbers.")
    if not given:
        raise SettingsError("The id is empty.")
    names = {
        kind: name for kind, name in zip(ID_COLUMNS, (data.id, data.person), strict=True) if name
    }
    if not (kinds := [kind for kind, name in names.items() if not by or fold(by) == fold(name)]):
        raise SettingsError(f"--by is {by!r}. {suggest(str(by), names.values())}")
    person = Person(con, fetch_all(con, sql.load("lists/person/text_columns")), _runs(con, study))
    alike = {kind: [row["id"] for row in person.spellings(kind, [given])] for kind in kinds}
    person.was_erased = any(
        fetch_value(con, f"select true from {erased}")
        for kind in kinds
        if (erased := erased_ids(con, study, kind, as_relation([given])))
    )
    exact = [kind for kind in kinds if given in alike[kind]]
    if not exact and not person.was_erased and (near := [i for ids in alike.values() for i in ids]):
        raise SettingsError(f"No one has the id {given!r}. Did you mean {near[0]!r}?")
    people = [Person(con, person.columns, person.runs, was_erased=person.was_erased) for _ in exact]
    for kind, one in zip(exact, people, strict=True):
        one.add(kind, [given])
        one.follow("person_id", persons)
        one.follow("entity_id", persons)
    if len({tuple(sorted(one.ids["person_id"])) for one in people}) > 1:
        raise SettingsError(
            f"{given!r} is one person's {data.id} and another's {data.person}. Say which you mean, "
            f"with `--by {shlex.quote(str(data.id))}` or `--by {shlex.quote(str(data.person))}`."
        )
    return people[0] if people else person


def as_relation(ids: Collection[str]) -> str:
    return f"(select unnest({sql.literal(sorted(ids))}::varchar[]) as id)"


def _runs(con: Connection, study: Settings) -> dict[tuple[str, str], list[str]]:
    """Those of every study that is about this study's people."""
    runs = defaultdict(list)
    for run in (RunIds(**row) for row in fetch_all(con, sql.load("lists/person/run_columns"))):
        kinds = ids_today(run, study, "none")
        for column, kind, name in zip(
            ID_COLUMNS, kinds, (run.id_column, run.person_column), strict=True
        ):
            if name and any(kinds):
                runs[column, kind or f"{run.study}: {fold(name)}"].append(run.run_id)
    return runs
