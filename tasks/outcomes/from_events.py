"""Reads a timeline's outcomes from its events, for the lists whose horizon has passed."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from risklist import sql
from risklist.errors import RisklistError
from risklist.settings.study import Settings
from risklist.tasks.db import define_view, exactly, fetch_all, parquet, write_parquet
from risklist.tasks.digests import digest
from risklist.tasks.outcomes.arrivals import Arrived
from risklist.tasks.outcomes.matching import Evidence, Match, Request, candidate_rounds
from risklist.tasks.outcomes.recording import find_rounds
from risklist.tasks.outcomes.rounds import Round
from risklist.tasks.past.event import Event
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.timeline.at_risk import complete_before
from risklist.tasks.past.timeline.calendar import first_labelled_day
from risklist.tasks.past.timeline.timeline_past import TimelinePast
from risklist.tasks.runs.step import step
from risklist.tasks.sources.identity.spellings import match_ids
from risklist.tasks.sources.tables import content_digest
from risklist.tasks.store.results_file import lookup, reading

log = logging.getLogger(__name__)

# For this long after its horizon, a list's outcomes are read again for events that came late.
REVISITED_DAYS = 90


@dataclass(frozen=True)
class Due:
    arrived: Arrived
    chosen: Match


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """The days for which the predicted events are on hand."""

    label: str
    first_day: date
    complete_before: date


@dataclass(frozen=True, kw_only=True)
class Horizon:
    """What a scoring run's risks are about."""

    label: str
    first_day: date | None
    days: int

    @property
    def end(self) -> date:
        return self.first_day + timedelta(days=self.days) if self.first_day else date.min


def reason_to_wait(horizon: Horizon, events: Coverage) -> str | None:
    predicted = {re.sub(r"_\d+d$", "", label) for label in (horizon.label, events.label)}
    if not horizon.first_day or len(predicted) > 1:
        return f"its scores were for {horizon.label}. Give its outcomes with --outcomes"
    if horizon.first_day < events.first_day:
        return "the table of events no longer goes back so far. Give them with --outcomes"
    if horizon.end > events.complete_before:
        last, loaded = (day - timedelta(days=1) for day in (horizon.end, events.complete_before))
        return f"its horizon runs through {last}, and the events are complete through {loaded}"
    return None


def choose_rounds(
    rounds: Sequence[Round], horizons: Mapping[str, Horizon], request: Request, events: Coverage
) -> Iterator[Round]:
    """Those that are named, or else every list that is due. With no list, the latest due scores."""
    reasons = {run_id: reason_to_wait(horizon, events) for run_id, horizon in horizons.items()}
    if request.list_ids or request.scores_run_id:
        for found in candidate_rounds(rounds, request):
            if reason := reasons[found.scoring.run_id]:
                raise RisklistError(f"The outcomes of {found.title} cannot be read: {reason}.")
            yield found
        return
    scored = [found for found in rounds if found.scoring.has_scores]
    due = [found for found in scored if not reasons[found.scoring.run_id]]
    for found in [found for found in rounds if found.lists] or due[-1:] or scored[-1:]:
        is_old = (events.complete_before - horizons[found.scoring.run_id].end).days > REVISITED_DAYS
        if not (reason := reasons[found.scoring.run_id]):
            if not found.recorded_run_id or not is_old or request.replace:
                yield found
        elif not found.recorded_run_id:
            log.info("The outcomes of %s are not in: %s.", found.title, reason)


@step
def find_due(study: Settings, scratch: Path, request: Request, as_of: date | None) -> list[Due]:
    """The outcomes that are not on record yet, with their labels in `scratch`."""
    if not (rounds := find_rounds(study)):
        raise RisklistError("The study has no scores yet. Run `risklist score` first.")
    past = open_past(study, scratch)
    assert isinstance(past, TimelinePast)
    tables = past.tables
    now = as_of or tables.default_day
    if not (known := tables.predicted.activity.before(now)).arrivals:
        return []
    events = Coverage(
        label=Event.of(study).label,
        first_day=first_labelled_day(known, study.data.horizon_days, today=date.today()),
        complete_before=complete_before(tables, now),
    )
    horizons, due = dict(_horizons(study)), []
    for found in choose_rounds(rounds, horizons, request, events):
        arrived, seen = _read_labels(past, found, horizons[found.scoring.run_id], now)
        # Where a case is the absence of events, a late one takes a case away.
        vanished = seen.late if tables.timeline.absent else seen.denied
        replaces = request.replace or bool(request.scores_run_id)
        if vanished and not replaces:
            log.warning(
                "%s people of %s had %s that are now gone from the events, so its outcomes stay "
                "as they are. To overwrite them: `risklist outcomes STUDY %s --replace`.",
                *(f"{vanished:,}", found.title, tables.predicted.name, found.flags),
            )
        elif seen.late or seen.denied or seen.given > seen.confirmed + seen.restated:
            due.append(Due(arrived, Match(found, seen, replaces)))
        else:
            log.info("The outcomes on record for %s are up to date.", found.title)
    return due


def _horizons(study: Settings) -> Iterator[tuple[str, Horizon]]:
    for run in lookup(study, sql.load("store/runs"), run_id=None):
        if run["flow"] == "score":
            event = Event.of_run(run["settings"])
            days = event.horizon_days or 0
            yield run["run_id"], Horizon(label=event.label, first_day=run["as_of"], days=days)


def _read_labels(
    past: TimelinePast, found: Round, horizon: Horizon, now: date
) -> tuple[Arrived, Evidence]:
    tables = past.tables
    study, scoring, file = tables.study, found.scoring, tables.new_file("labels")
    day = horizon.first_day or found.day
    had_event = past.what_happened(day, horizon.days, now)
    values = {"study": study.name, "list_ids": found.list_ids, "scores_run_id": scoring.run_id}
    with reading(study, tables.folder) as con:
        query, absent = sql.load("outcomes/from_events"), tables.timeline.absent
        write_parquet(con, query, file, had_event=exactly(had_event), absent=absent, **values)
        # An event whose id was saved another way would pass for someone else's.
        given, known = (f"(select entity_id as id from {parquet(f)})" for f in (had_event, file))
        if missed := match_ids(con, given, known).near_misses():
            log.warning(
                "%s", missed.refuse_unless_chance(tables.predicted.source.title, found.title)
            )
        content = content_digest(con, parquet(file))
        define_view(con, "given", parquet(file), entity_id="entity_id", is_case="is_case")
        query = sql.load("outcomes/evidence")
        (counts,) = fetch_all(con, query, recorded_run_id=found.recorded_run_id, **values)
    source = study.events[tables.predicted.name].source
    arrived = Arrived(source=source, fingerprint=digest(content, day), labels=file)
    return arrived, Evidence(**counts)
