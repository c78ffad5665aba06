"""Finds the round that outcomes are for, and joins them to those on record."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

from risklist import sql
from risklist.errors import CheckError, SettingsError
from risklist.settings.study import Settings
from risklist.tasks.db import (
    Connection,
    Record,
    define_view,
    exactly,
    fetch_all,
    parquet,
    write_parquet,
)
from risklist.tasks.outcomes.arrivals import Arrived
from risklist.tasks.outcomes.matching import Evidence, Match, Request, match
from risklist.tasks.outcomes.rounds import Round, rounds_of
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.identity.spellings import NearMisses, respell_ids
from risklist.tasks.store.lists import scoring_runs, used_lists
from risklist.tasks.store.results_file import lookup, reading

log = logging.getLogger(__name__)


def find_rounds(study: Settings) -> list[Round]:
    return rounds_of(used_lists(study), scoring_runs(study))


def is_top_up(study: Settings, request: Request) -> bool:
    """Whether the request names lists, and adds to the outcomes that all of them have."""
    measured = {used.list_id for used in used_lists(study) if used.outcomes_run_id}
    return bool(request.list_ids) and not request.replace and measured >= set(request.list_ids)


@step
def match_outcomes(run: Run, arrived: Arrived, request: Request) -> list[Match]:
    study, rounds = run.study, find_rounds(run.study)
    runs = lookup(study, sql.load("store/runs"), run_id=None)
    same = {row["run_id"] for row in runs if row["source_fingerprint"] == arrived.fingerprint}

    misses: dict[str, NearMisses | None] = {}

    def weigh(found: Round) -> Evidence:
        with reading(study, run.scratch) as con:
            values, misses[found.scoring.run_id] = _offer(con, run, arrived, found)
            counts = fetch_all(con, sql.load("outcomes/evidence"), **values)[0]
        return Evidence(**counts, is_same_source=found.recorded_run_id in same)

    is_unnamed = not request.list_ids and not request.scores_run_id
    if is_unnamed and arrived.list_ids:
        request = replace(request, list_ids=arrived.list_ids)
    try:
        matches = match(rounds, request, weigh)
    except CheckError:
        # No id matches, and a pair says why.
        for missed in filter(None, misses.values()):
            missed.refuse_unless_chance("the outcomes", "scored ids")
        raise
    if near := misses[matches[0].round.scoring.run_id]:
        run.warn(near.refuse_unless_chance("the outcomes", "scored ids"))
    chosen = matches[0].round
    if arrived.has_unnamed and len({one.round.key for one in matches}) > 1:
        raise SettingsError(
            f"The outcomes are for {' and '.join(one.round.title for one in matches)}, and not "
            "every row says for which. Give each row a list_id, or each list its own outcomes."
        )
    if is_unnamed and not chosen.lists and not chosen.recorded_run_id and len(rounds) > 1:
        run.warn(
            "No list is recorded as used, so the outcomes are set against the latest scores, "
            f"{chosen.title}. If the events came before those, name an earlier run with --scores."
        )
    for other in rounds:
        if other.recorded_run_id in same and other.key != chosen.key and not arrived.list_ids:
            run.warn(
                f"The same outcomes are on record for {other.title}, and now for {chosen.title}. "
                "Check that they cover the time after this one."
            )
    return matches


@step
def merge_outcomes(run: Run, arrived: Arrived, chosen: Match) -> Path:
    """Stage all that is now known of the round's people."""
    found, evidence, file = chosen.round, chosen.evidence, run.staged("known_outcomes")
    log.info("The outcomes are for %s", found.title)
    if found.recorded_run_id and not evidence.is_repeat:
        if chosen.replaces:
            gone = evidence.recorded_events - evidence.confirmed
            lost = f", and {gone:,} of its {evidence.recorded_events:,} events" if gone else ""
            run.warn(f"These outcomes replace those on record for {found.title}{lost}.")
        elif evidence.late:
            run.warn(
                f"{evidence.late:,} people who were on record with no event for {found.title} now "
                f"have one, beside the {evidence.recorded_events:,} events that it had. Check that "
                "they fall within its horizon."
            )
    with reading(run.study, run.scratch) as con:
        values, _ = _offer(con, run, arrived, found)
        if chosen.replaces:
            values["recorded_run_id"] = None
        write_parquet(con, sql.load("outcomes/known"), file, **values)
    return file


def _offer(
    con: Connection, run: Run, arrived: Arrived, found: Round
) -> tuple[Record, NearMisses | None]:
    """Define the view risklist_given. Return what names the round, and its near misses."""
    given = run.scratch / "given.parquet"
    if arrived.list_ids:
        values = {"file": exactly(arrived.labels), "list_ids": found.list_ids}
        write_parquet(con, sql.load("outcomes/given"), given, **values)
    else:
        shutil.copyfile(arrived.labels, given)
    named = {"study": run.study.name, "run_id": found.scoring.run_id, "list_ids": found.list_ids}
    known = sql.load(
        "outcomes/round_ids", **{key: sql.literal(value) for key, value in named.items()}
    )
    current = (
        f"(select entity_id as id from latest_scores where study = {sql.literal(run.study.name)})"
    )
    misses = respell_ids(
        con, given, "entity_id", f"(\n{known})", source=arrived.source or "", current=current
    )
    define_view(con, "given", parquet(given), entity_id="entity_id", is_case="is_case")
    return {
        "study": run.study.name,
        "list_ids": found.list_ids,
        "scores_run_id": found.scoring.run_id,
        "recorded_run_id": found.recorded_run_id,
    }, misses
