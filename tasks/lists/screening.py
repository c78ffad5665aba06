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
from risklist.tasks.lists.digested_ids import erased_ids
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
NO_REDRAWS = "(select '' as id, 0 as redraws where false)"
# Whoever was never tried is free at once. A control waits, whatever is said of them.
WAITING = "(from list_members where status is distinct from 'not tried' or arm = 'control')"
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
    erasures: tuple[Path, ...] = ()  # Today's ids of the people who were erased.

    @property
    def files(self) -> list[Path]:
        return [
            *self.opt_outs.values(),
            *filter(None, [self.departures, self.persons]),
            *self.respelt,
            *self.erasures,
        ]

    def gone(self) -> str:
        return parquet(self.departures) if self.departures else NO_ONE

    def opted_out(self, names: Iterable[str]) -> str:
        return self.in_files([self.opt_outs[name] for name in names])

    def on_lists(self, lists: Sequence[UsedList]) -> str:
        """Both arms: if only contacts waited, controls alone would return and arms differ."""
        return self._whole_persons(self._today(lists, WAITING)) if lists else NO_ONE

    def erased(self) -> str:
        return self.in_files(self.erasures)

    def refused(self) -> str:
        return self._barred("status = 'refused'")

    def with_wrong_details(self, intervention: str) -> str:
        """An intervention is known by its name, in every campaign and study."""
        name = sql.literal(intervention)
        return self._barred(f"status = 'wrong details' and intervention = lower({name})")

    def redraws(self) -> str:
        """How often each has drawn their arm anew: id, as they draw it, and redraws.

        Statuses bring some contacts back early and bar others, for reasons that may be tied to
        their risk, and do nothing of the kind to controls. Were the arms kept, they would differ.
        """
        if not self._uneven:
            return NO_REDRAWS
        query = sql.load(
            "lists/contacts/redraws",
            waiting=self._today(self._uneven, every_place()),
            scores_run_id=sql.literal(self.scores_run_id),
            has_persons=str(bool(self.study.data.person)),
        )
        return f"({query})"

    @property
    def _uneven(self) -> list[UsedList]:
        return [used for used in self.history if used.redraws_arms]

    def _barred(self, condition: str) -> str:
        if not self._uneven:
            return NO_ONE
        return self._whole_persons(self._today(self._uneven, f"(from {bars()} where {condition})"))

    def _today(self, lists: Sequence[UsedList], members: str) -> str:
        listed = _listed_ids(lists, self.study, self.scores_run_id, members)
        return f"({sql.load('lists/waiting', listed=listed, respelt=self._respellings)})"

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


def every_place() -> str:
    """As `list_members`, but with cancelled lists, and without what became of anyone."""
    return f"({sql.load('lists/contacts/places')})"


def bars() -> str:
    return f"({sql.load('lists/contacts/bars', places=every_place())})"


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
    with reading(study, scratch) as con:
        erasures = _find_erased(con, study, scoring.run_id, scratch)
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
        persons=past.persons() if opt_outs or history or erasures else None,
        respelt=respelt,
        erasures=erasures,
    )


def _find_erased(con: Connection, study: Settings, run_id: str, scratch: Path) -> tuple[Path, ...]:
    """A source that still has an erased person brings them back into the scores."""
    files = []
    for column in SCORED:
        if erased := erased_ids(con, study, column, scored_ids(column, run_id)):
            files.append(scratch / f"erased-{column}.parquet")
            query = f"from {NO_ONE} union all by name select id as {column} from {erased}"
            write_parquet(con, query, files[-1])
    return tuple(files)


def find_respellings(
    con: Connection, study: Settings, lists: Sequence[UsedList], run_id: str, scratch: Path
) -> tuple[Path, ...]:
    """Files of the ids on used lists that have been corrected since, if any have."""
    files, ids = [], _listed_ids(lists, study, run_id, every_place())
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


def _listed_ids(
    lists: Sequence[UsedList], study: Settings, scores_run_id: str, members: str
) -> str:
    kinds = ([kind or "" for kind in ids_today(used, study, scores_run_id)] for used in lists)
    query = sql.load(
        "lists/listed_ids",
        members=members,
        studies=sql.literal([used.study for used in lists]),
        list_ids=sql.literal([used.list_id for used in lists]),
        scores_run_ids=sql.literal([used.scores_run_id for used in lists]),
        kinds=f"[{', '.join(map(sql.literal, kinds))}]",
    )
    return f"({query})"
