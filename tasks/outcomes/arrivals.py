"""Reads outcomes from a source of their own, checks them, and joins them to those on record."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from risklist import sql
from risklist.errors import CheckError, SettingsError
from risklist.progress import LASTING
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.checks.ids_and_labels import id_checks, positive_check
from risklist.tasks.db import connect, fetch_all, fetch_value, parquet, select_from, write_parquet
from risklist.tasks.digests import digest
from risklist.tasks.lists.ledger import named_lists
from risklist.tasks.lists.status_sources import list_columns
from risklist.tasks.outcomes.recording import compare, people_of, recorded_outcomes
from risklist.tasks.outcomes.rounds import Due, Request, Round, asked_rounds, require_one_day
from risklist.tasks.past.event import Event
from risklist.tasks.past.labels import read_labels
from risklist.tasks.past.opening import open_past
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.identity.ids import find_id_faults
from risklist.tasks.sources.identity.spellings import respell_ids
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.study_sources import open_outcomes
from risklist.tasks.store.lists import ScoringRun, UsedList, all_lists, scoring_runs
from risklist.tasks.store.results_file import reading

log = logging.getLogger(__name__)

NO_LIST = "null::varchar"
MOST_NAMES = 10_000


@step
def read_outcomes(run: Run, text: str | None, request: Request, scratch: Path) -> list[Due]:
    """All rounds are checked before any is recorded, so that a refused source records nothing."""
    study, past = run.study, open_past(run.study, scratch)
    source = open_outcomes(study, run.workspace, text)
    scorings = scoring_runs(study)
    lists = all_lists(study) if scorings else ()
    list_name, names = _names_of_lists(source, lists, study.name)
    if (in_rows := sorted(filter(None, names))) and not request.is_named:
        # A table of every list's outcomes also has rows of those that were cancelled.
        named = [used for name in in_rows for used in named_lists(lists, study.name, name)]
        ids = [used.list_id for used in named if not used.cancelled_at]
        request = replace(request, lists=tuple(ids or in_rows))
    rounds = asked_rounds(lists, scorings, study.name, request)
    if None in names:
        require_one_day(rounds)
    if not request.is_named and not rounds[0].lists and len(scorings) > 1:
        run.warn(
            "No list is recorded as used, so the outcomes are set against the latest scores, "
            f"{rounds[0].title}. If the events came before those, name a run with --scores."
        )
    is_top_up = bool(request.lists) and not request.replace and all(r.is_measured for r in rounds)
    labels = {
        event: _read_labels(run, source, scoring, list_name, is_top_up=is_top_up)
        for event, scoring in {found.scoring.event: found.scoring for found in rounds}.items()
    }
    due, origin = [], text or study.data.outcomes
    for place, found in enumerate(rounds):
        known, event = scratch / f"known-{place}.parquet", found.scoring.event
        _merge(run, found, labels[event], known, origin=origin or "", replace=request.replace)
        is_later = found.day > found.scoring.day and event.name == past.event.name
        due.append(
            Due(
                round=found,
                source=origin,
                fingerprint=source.fingerprint,
                from_scores=known,
                from_contact=known,
                gone=past.gone_before(found.day, request.as_of) if is_later else None,
            )
        )
    source.require_unchanged()
    return due


def _names_of_lists(
    source: Source, lists: Sequence[UsedList], study: str
) -> tuple[str, set[str | None]]:
    """SQL for the id or else the day of each row's list, and its values."""
    with connect(source.workspace) as con:
        cells = list_columns(con, source)
        if cells["list_id"] == NO_LIST and cells["listed_on"] == "null::date":
            return NO_LIST, {None}
        cell = "coalesce({list_id}, ({listed_on})::varchar)".format(**cells)
        named = select_from(source.relation, name=cell, day=cells["listed_on"])
        pairs = fetch_all(con, f"select distinct * from {named} limit {MOST_NAMES}")
    days = {used.list_id: used.listed_on for used in lists if used.study == study}
    for name, given in (pair.values() for pair in pairs):
        if given and days.get(name, given) != given:
            raise SettingsError(
                f"{source.title} has a list {name} of {given}, but this study's is of "
                f"{days[name]}. Check that the outcomes are for this study."
            )
    return cell, {pair["name"] for pair in pairs}


def _read_labels(
    run: Run, source: Source, scoring: ScoringRun, list_name: str, *, is_top_up: bool
) -> str:
    """A relation of entity_id, is_case and list_name. Only a top-up may hold events alone."""
    data, event, today, setting = run.study.data, scoring.event, Event.of(run.study), "data.label"
    if (event.label, event.case) != (today.label, today.case):
        setting = "The label that these scores were made for"
        then = json.loads(scoring.settings)["data"]
        spellings = {"positive": then["positive"], "negative": tuple(then.get("negative") or ())}
        data = data.model_copy(update=spellings)
    label = source.location.require(event.label, setting)
    file = run.scratch / f"labels-{digest(event)}.parquet"
    with connect(source.workspace) as con:
        labels = read_labels(con, source, label, data.positive, data.negative)
        # One person may be on several lists.
        key = None if list_name == NO_LIST else list_name
        id_faults = find_id_faults(con, source, source.id_name, key)
        cells = {"entity_id": source.entity_id, "is_case": labels.is_case, "list_name": list_name}
        write_parquet(con, f"from {select_from(source.relation, **cells)}", file)
    found = f"{label} in {source.title} has {labels.listed()}"
    no_controls = (
        f"{found}. People who are not listed count as unknown, so list those with no event too. "
        "To add late events to a list's outcomes, name it with --list."
    )
    values = f"{found}; expected two values. {labels.too_many() * (labels.kinds > 2)}".strip()
    checks = [
        Check("label_values", labels.kinds, values, low=1, high=2),
        positive_check(data.model_copy(update={"label": label}), labels),
        Check("outcomes_controls", labels.controls, no_controls, low=0 if is_top_up else 1),
        *id_checks(data, "outcomes", id_faults),
    ]
    enforce(run, "outcomes", checks)
    return parquet(file)


def _merge(run: Run, found: Round, labels: str, to: Path, *, origin: str, replace: bool) -> None:
    """Write all that is now known of a round's people."""
    study, file = run.study.name, run.scratch / "given.parquet"
    people, recorded = people_of(study, found), recorded_outcomes(found.recorded_run_id)
    current = f"(select entity_id as id from latest_scores where study = {sql.literal(study)})"
    given = f"(from {parquet(file)} where entity_id in (from {people}))"
    log.info("The outcomes are for %s", found.title, extra=LASTING)
    with reading(run.study, run.scratch) as con:
        names = [*found.list_ids, str(found.day)]
        write_parquet(con, sql.load("outcomes/given", labels=labels), file, names=names)
        if misses := respell_ids(con, file, "entity_id", people, source=origin, current=current):
            run.warn(misses.refuse_unless_chance("the outcomes", "scored ids"))
        if not fetch_value(con, f"select count(*) from {given}"):
            raise CheckError(
                f"No outcome has the id of a scored person of {found.title}. Check the ids' "
                "leading zeros, and --list."
            )
        changes = compare(con, given, recorded)
        if (objection := changes.objection(found)) and not replace:
            raise SettingsError(
                f"These outcomes disagree with the record of {found.title}: {objection}. Nothing "
                "was changed. If they are for a later list, export that list first. To overwrite "
                f"the record, add {found.flags} --replace."
            )
        if objection:
            run.warn(f"These outcomes replace the record of {found.title}.")
        elif changes.late:
            run.warn(
                f"{changes.late:,} people who were on record with no event for {found.title} now "
                f"have one, beside the {changes.recorded_events:,} events that it had. Check that "
                "they fall within its horizon."
            )
        kept = recorded_outcomes(None) if replace else recorded
        write_parquet(con, sql.load("outcomes/known", given=given, recorded=kept), to)
