"""What outcomes are recorded for: the lists of one day, or scores that have no list."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist.errors import RisklistError, SettingsError, suggest
from risklist.tasks.lists.ledger import standing_lists
from risklist.tasks.store.lists import ScoringRun, UsedList, standing

NAMED_DAYS = 12


@dataclass(frozen=True, kw_only=True)
class Request:
    lists: tuple[str, ...] = ()  # Ids or days.
    scores_run_id: str | None = None
    replace: bool = False
    as_of: date | None = None

    @property
    def is_named(self) -> bool:
        return bool(self.lists or self.scores_run_id)


@dataclass(frozen=True)
class Round:
    """Lists from the same scores and day, which have the same outcomes on record, if any."""

    scoring: ScoringRun
    lists: tuple[UsedList, ...] = ()

    @property
    def day(self) -> date:
        return self.lists[0].listed_on if self.lists else self.scoring.day

    @property
    def recorded_run_id(self) -> str | None:
        return (self.lists[0] if self.lists else self.scoring).outcomes_run_id

    @property
    def is_measured(self) -> bool:
        return bool(self.recorded_run_id) and all(used.is_measured for used in self.lists)

    @property
    def list_ids(self) -> list[str]:
        return [used.list_id for used in self.lists]

    @property
    def title(self) -> str:
        if not self.lists:
            return f"scoring run {self.scoring.run_id} of {self.day}"
        return f"list{'s' * (len(self.lists) > 1)} {' and '.join(self.list_ids)} of {self.day}"

    @property
    def flags(self) -> str:
        named = " ".join(f"--list {list_id}" for list_id in self.list_ids)
        return named or f"--scores {self.scoring.run_id}"


@dataclass(frozen=True, kw_only=True)
class Due:
    """All that is now known of a round's people. The files have entity_id and is_case."""

    round: Round
    source: str | None
    fingerprint: str
    from_scores: Path  # Counted from the scores' day, to judge the ranking.
    from_contact: Path  # Counted from the day of contact, to judge the lists.
    gone: Path | None  # Those who were no longer at risk on that day.


def rounds_of(lists: Iterable[UsedList], scorings: Sequence[ScoringRun]) -> list[Round]:
    """From the oldest on."""
    by_id, grouped = {one.run_id: one for one in scorings}, dict[object, list[UsedList]]()
    for used in sorted(lists, key=lambda used: used.listed_on):
        key = used.scores_run_id, used.listed_on, used.outcomes_run_id
        grouped.setdefault(key, []).append(used)
    return [Round(by_id[own[0].scores_run_id], tuple(own)) for own in grouped.values()]


def asked_rounds(
    lists: Sequence[UsedList], scorings: Sequence[ScoringRun], study: str, request: Request
) -> list[Round]:
    """Those that are named, or else those of every list. With no list, the latest scores."""
    own = standing(lists, study)
    if not scorings:
        raise RisklistError("The study has no scores yet. Run `risklist score` first.")
    if request.lists and request.scores_run_id:
        raise SettingsError("Name the outcomes' lists with --list or with --scores, not both.")
    if request.lists:
        named = {used for name in request.lists for used in standing_lists(lists, study, name)}
        return rounds_of([used for used in own if used in named], scorings)
    if not (run_id := request.scores_run_id):
        return rounds_of(own, scorings) or [Round(scorings[0])]
    by_id = {scoring.run_id: scoring for scoring in scorings}
    if run_id not in by_id:
        raise SettingsError(f"The study has no scoring run {run_id!r}. {suggest(run_id, by_id)}")
    if not by_id[run_id].has_scores:
        raise RisklistError(f"The scores of run {run_id} were pruned.")
    listed = rounds_of([used for used in own if used.scores_run_id == run_id], scorings)
    return listed or [Round(by_id[run_id])]


def require_one_day(rounds: Sequence[Round]) -> None:
    """For outcomes whose rows do not say which list they are for."""
    if len({found.day for found in rounds}) > 1:
        choices = "".join(
            f"\n  --list {found.day}  for {found.title}, "
            + ("with outcomes on record" if found.is_measured else "awaiting outcomes")
            for found in rounds[::-1][:NAMED_DAYS]
        )
        raise SettingsError(
            "There are lists for several days. Say which one these outcomes are for, or give each "
            f"row a list_id or listed_on:{choices}"
        )
