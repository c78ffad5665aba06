"""Compares outcomes with those on record, which never change unasked."""

from dataclasses import dataclass

from scipy.special import bdtr

from risklist import sql
from risklist.tasks.db import Connection, fetch_all, parquet
from risklist.tasks.lists.control_arms import members_of
from risklist.tasks.lists.screening import NO_ONE
from risklist.tasks.outcomes.rounds import Due, Round

# Recorded events have vanished if leaving so many out would happen less often than this.
BY_CHANCE = 0.02


@dataclass(frozen=True, kw_only=True)
class Changes:
    recorded_events: int = 0
    recorded_others: int = 0
    confirmed: int = 0  # Recorded events that are given as events.
    denied: int = 0  # Recorded events that are given as no event.
    restated: int = 0  # Those recorded with no event who are given.
    late: int = 0  # Those of them who are given as events.
    news: int = 0  # Those who are given otherwise than they are recorded, or are not recorded.

    @property
    def vanished(self) -> int:
        """Recorded events that are denied, or left out more often than other people.

        A later month's file does that, since those who had the event have left.
        """
        share = self.restated / (self.recorded_others or 1)
        is_chance = bdtr(self.confirmed, self.recorded_events, share) >= BY_CHANCE
        return self.denied if is_chance else self.recorded_events - self.confirmed

    def objection(self, found: Round) -> str:
        """Why the outcomes are no addition to those on record, if they are not."""
        if found.recorded_run_id and not self.recorded_events + self.recorded_others:
            return "its outcomes on record cannot be compared person by person"
        gone, recorded = self.vanished, self.recorded_events
        return f"{gone:,} of its {recorded:,} recorded events would vanish" if gone else ""


def compare(con: Connection, given: str, recorded: str) -> Changes:
    """Both are relations of entity_id and is_case."""
    query = sql.load("outcomes/changes", given=given, recorded=recorded)
    return Changes(**fetch_all(con, query)[0])


def recorded_outcomes(run_id: str | None) -> str:
    is_its = f"run_id = {sql.literal(run_id or '')}"
    return f"(select entity_id, is_case from known_outcomes where {is_its})"


def people_of(study: str, found: Round) -> str:
    """A relation of each id that a round scored or listed."""
    run_id, members = sql.literal(found.scoring.run_id), members_of(study, found.lists)
    return f"({sql.load('outcomes/round_ids', run_id=run_id, members=members)})"


def members_now(study: str, due: Due) -> str:
    """A relation of the lists' members, as `list_members` will have them."""
    members, known = members_of(study, due.round.lists), parquet(due.from_contact)
    gone = parquet(due.gone) if due.gone else NO_ONE
    return f"({sql.load('outcomes/members', members=members, known=known, gone=gone)})"
