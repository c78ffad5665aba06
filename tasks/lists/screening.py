"""Who may not be on a list for a day. A plan and an export both ask here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.errors import CheckError, RisklistError
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, parquet, write_parquet
from risklist.tasks.digests import digest
from risklist.tasks.lists.cooldown import contact_history, ids_today
from risklist.tasks.lists.opt_outs import (
    SCORED,
    check_size,
    copy_exclusion_lists,
    match_exclusion_lists,
    scored_ids,
)
from risklist.tasks.past.past import Past
from risklist.tasks.sources.identity.spellings import match_ids
from risklist.tasks.sources.names import fold
from risklist.tasks.store.lists import ScoringRun, UsedList, all_lists
from risklist.tasks.store.records import CheckResult
from risklist.tasks.store.results_file import reading

NO_ONE = "(select null::varchar as entity_id where false)"
NOT_RESPELT = "(select false as is_person, '' as former_id, '' as id, '' as first_id where false)"


@dataclass(frozen=True, kw_only=True)
class Screening:
    """Each method gives a relation of entity_id, for a connection to the results file."""

    study: Settings
    scores_run_id: str
    history: Sequence[UsedList] = ()  # Of any study, if they are about these people.
    opt_outs: Mapping[str, Path]
    departures: Path | None = None
    persons: Path | None = None  # Whose each row is, also those that were never scored.
    respelt: tuple[Path, ...] = ()  # The ids on used lists that have been corrected since.

    @property
    def files(self) -> list[Path]:
        return [
            *self.opt_outs.values(),
            *filter(None, [self.departures, self.persons]),
            *self.respelt,
        ]

    def gone(self) -> str:
        return parquet(self.departures) if self.departures else NO_ONE

    def opted_out(self, names: Iterable[str]) -> str:
        return self.in_files([self.opt_outs[name] for name in names])

    def on_lists(self, lists: Sequence[UsedList]) -> str:
        """Both arms: if only contacts waited, controls alone would return and arms differ."""
        if not lists:
            return NO_ONE
        listed = _listed_ids(lists, self.study, self.scores_run_id)
        query = sql.load("lists/waiting", listed=listed, respelt=self._respellings)
        return self._whole_persons(f"({query})")

    def in_files(self, files: Sequence[Path]) -> str:
        given = " union all by name ".join(f"from {parquet(file)}" for file in files)
        return self._whole_persons(f"({given})") if files else NO_ONE

    def first_ids(self) -> str:
        """Today's ids that were spelt otherwise when they drew their arms: id and first_id."""
        drawing = f"is_person = {bool(self.study.data.person)}"
        return f"(select distinct id, first_id from {self._respellings} where {drawing})"

    @property
    def _respellings(self) -> str:
        return parquet(*self.respelt) if self.respelt else NOT_RESPELT

    def _whole_persons(self, given: str) -> str:
        """With data.person, what holds for one of a person's rows holds for them all."""
        if not self.study.data.person:
            return f"(select entity_id from {given} where entity_id is not null)"
        query = sql.load(
            "lists/same_persons",
            given=given,
            never_scored=parquet(self.persons) if self.persons else NO_ONE,
            study=sql.literal(self.study.name),
            has_ids=str(bool(self.study.data.id)),
            scores_run_id=sql.literal(self.scores_run_id),
        )
        return f"({query})"


def screen(
    past: Past,
    scoring: ScoringRun,
    day: date | None,
    exclusion_lists: Iterable[str],
    warn: Callable[[str], None],
    keep: Callable[[list[CheckResult]], None] = lambda checks: None,
) -> Screening:
    """Read the sources as they are now. With no `day` of contact, no one counts as gone."""
    study, scratch = past.study, past.workspace.scratch or past.workspace.folder
    history = contact_history(all_lists(study), study, scoring.run_id)
    opt_outs = copy_exclusion_lists(study, past.workspace, sorted(set(exclusion_lists)))
    departures = past.gone_before(day, day) if day and day > scoring.day else None
    persons = past.persons() if opt_outs or history else None
    with reading(study, scratch) as con:
        for warning in match_exclusion_lists(con, opt_outs, scoring.run_id):
            warn(warning)
        keep(checks := [check_size(con, study, text, file) for text, file in opt_outs.items()])
        for check in (check for check in checks if check.message):
            if check.severity == "fail":
                raise CheckError(check.message)
            warn(str(check.message))
        respelt = find_respellings(con, study, history, scoring.run_id, scratch)
    return Screening(
        study=study,
        scores_run_id=scoring.run_id,
        history=history,
        opt_outs=opt_outs,
        departures=departures,
        persons=persons,
        respelt=respelt,
    )


def find_respellings(
    con: Connection, study: Settings, lists: Sequence[UsedList], run_id: str, scratch: Path
) -> tuple[Path, ...]:
    """Files of the ids on used lists that have been corrected since, if any have."""
    files, ids = [], _listed_ids(lists, study, run_id)
    for column in list(SCORED)[: 1 + bool(study.data.person)] if lists else ():
        listed = f"(from {ids} where kind = {sql.literal(column)})"
        if pairs := match_ids(con, listed, scored_ids(column, run_id)).corrections:
            files.append(scratch / f"respelt-{digest(column, run_id)}.parquet")
            slots = {"listed": listed, "id_column": column, "scored": SCORED[column]}
            query = sql.load("lists/respellings", pairs=pairs, **slots)
            write_parquet(con, query, files[-1], is_person=column == "person_id")
    return tuple(files)


def require_same_person(study: Settings, then: str | None, what: str) -> None:
    if (person := study.data.person) and fold(person) != fold(then or ""):
        raise RisklistError(
            f"data.person was not {person} when the {what} made, so whose each row is was not "
            "recorded. Run `risklist score` and `risklist plan` again."
        )


def _listed_ids(lists: Sequence[UsedList], study: Settings, scores_run_id: str) -> str:
    kinds = ([kind or "" for kind in ids_today(used, study, scores_run_id)] for used in lists)
    query = sql.load(
        "lists/listed_ids",
        studies=sql.literal([used.study for used in lists]),
        list_ids=sql.literal([used.list_id for used in lists]),
        scores_run_ids=sql.literal([used.scores_run_id for used in lists]),
        kinds=f"[{', '.join(map(sql.literal, kinds))}]",
    )
    return f"({query})"
