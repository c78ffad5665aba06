"""Reads a timeline's outcomes from its events, for the lists whose window has closed."""

import logging
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path

from risklist import sql
from risklist.errors import RisklistError
from risklist.progress import LASTING
from risklist.settings.study import Settings
from risklist.tasks.db import parquet, select_from, write_parquet
from risklist.tasks.digests import digest
from risklist.tasks.lists.control_arms import members_of
from risklist.tasks.outcomes.recording import compare, members_now, people_of, recorded_outcomes
from risklist.tasks.outcomes.rounds import Due, Request, Round, asked_rounds
from risklist.tasks.past.event import NONE, Event
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.past import Coverage, Past
from risklist.tasks.runs.step import step
from risklist.tasks.sources.identity.spellings import match_ids
from risklist.tasks.sources.tables import content_digest
from risklist.tasks.store.lists import all_lists, scoring_runs
from risklist.tasks.store.results_file import reading

log = logging.getLogger(__name__)

# For this long after its window, a list's outcomes are read again for events that came late.
REVISITED_DAYS = 90


def reason_to_wait(found: Round, predicted: Event, events: Coverage) -> str | None:
    event, days = found.scoring.event, (found.scoring.day, found.day)
    if not event.is_of_events or event.name != predicted.name:
        return f"its scores were for {event.label}. Give its outcomes with --outcomes"
    if min(days) < events.first_day:
        return "the table of events no longer goes back so far. Give them with --outcomes"
    if (end := event.known_on(max(days))) > events.complete_before:
        last, loaded = (day - timedelta(days=1) for day in (end, events.complete_before))
        return f"its window runs through {last}, and the events are complete through {loaded}"
    return None


def due_rounds(
    rounds: Sequence[Round], request: Request, predicted: Event, events: Coverage
) -> Iterator[Round]:
    for found in rounds:
        if not (reason := reason_to_wait(found, predicted, events)):
            age = (events.complete_before - found.scoring.event.known_on(found.day)).days
            if (
                age <= REVISITED_DAYS
                or not found.is_measured
                or request.is_named
                or request.replace
            ):
                yield found
        elif request.is_named:
            raise RisklistError(f"The outcomes of {found.title} cannot be read: {reason}.")
        elif not found.is_measured:
            log.info("The outcomes of %s are not in: %s.", found.title, reason, extra=LASTING)


@step
def find_due(study: Settings, scratch: Path, request: Request) -> list[Due]:
    """The outcomes that are not on record yet, with their files in `scratch`."""
    past, scorings = open_past(study, scratch), scoring_runs(study)
    rounds = asked_rounds(all_lists(study), scorings, study.name, request)
    if not (events := past.coverage(request.as_of)):
        return []
    if not request.is_named and not rounds[0].lists:
        scored = [Round(scoring) for scoring in scorings if scoring.has_scores]
        rounds = [one for one in scored if not reason_to_wait(one, past.event, events)][
            :1
        ] or rounds
    due = list(due_rounds(rounds, request, past.event, events))
    followed = past.followed() if due else None
    read = (
        _read(past, found, events, followed, scratch / f"round-{place}", replace=request.replace)
        for place, found in enumerate(due)
    )
    return list(filter(None, read))


def _read(
    past: Past, found: Round, events: Coverage, followed: Path | None, stem: Path, *, replace: bool
) -> Due | None:
    """None if there is nothing to record."""
    study, event = past.study, found.scoring.event
    people, is_absence = people_of(study.name, found), event.case == NONE
    if followed:
        people = f"(from {people} where id in (from {parquet(followed)}))"
    had_event = {
        day: parquet(past.what_happened(day, event.horizon_days or 1, events.as_of))
        for day in sorted({found.scoring.day, found.day})
    }
    files: dict[date, Path] = {day: stem.with_suffix(f".{day}") for day in had_event}
    gone = past.gone_before(found.day, events.as_of) if found.lists else None
    with reading(study, stem.parent) as con:
        for day, file in files.items():
            query = sql.load("outcomes/from_events", people=people, had_event=had_event[day])
            write_parquet(con, query, file, absent=is_absence)
        # An event whose id was saved another way would pass for someone else's.
        ids = select_from(had_event[found.day], id="entity_id")
        if missed := match_ids(con, ids, people).near_misses():
            log.warning("%s", missed.refuse_unless_chance(events.source, found.title))
        contents = [content_digest(con, parquet(f)) for f in filter(None, [*files.values(), gone])]
        due = Due(
            round=found,
            source=events.source,
            fingerprint=digest(contents),
            from_scores=files[found.scoring.day],
            from_contact=files[found.day],
            gone=gone,
        )
        changes = [compare(con, parquet(due.from_scores), recorded_outcomes(found.recorded_run_id))]
        if found.is_measured:
            members = members_of(study.name, found.lists)
            now, then = (
                f"(select distinct entity_id, is_case from {rows})"
                for rows in (members_now(study.name, due), members)
            )
            changes.append(compare(con, now, then))
    # Where a case is the absence of events, a late one takes a case away.
    vanished = max(change.late if is_absence else change.denied for change in changes)
    if vanished and not replace:
        log.warning(
            "%s people of %s had %s that are now gone from the events, so its outcomes stay as "
            "they are. To overwrite them: `risklist outcomes STUDY %s --replace`.",
            *(f"{vanished:,}", found.title, event.name, found.flags),
        )
        return None
    if found.is_measured and not any(change.news for change in changes):
        log.info("The outcomes on record for %s are up to date.", found.title)
        return None
    return due
