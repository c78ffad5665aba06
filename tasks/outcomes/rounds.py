"""What outcomes can be recorded for: a round of used lists, or scores that have no list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from risklist.tasks.store.lists import ScoringRun, UsedList

# A plan's campaigns are often exported one by one.
SAME_ROUND_DAYS = 7


@dataclass(frozen=True, kw_only=True)
class Round:
    """Lists from the same scores and day, which have the same outcomes on record, if any."""

    scoring: ScoringRun
    day: date
    lists: tuple[UsedList, ...] = ()
    recorded_run_id: str | None = None

    @property
    def list_ids(self) -> list[str]:
        return [used.list_id for used in self.lists]

    @property
    def key(self) -> tuple[str, date]:
        return self.scoring.run_id, self.day

    @property
    def title(self) -> str:
        if not self.lists:
            return f"scoring run {self.scoring.run_id} of {self.day}"
        return f"list{'s' * (len(self.lists) > 1)} {' and '.join(self.list_ids)} of {self.day}"

    @property
    def flags(self) -> str:
        named = " ".join(f"--list {list_id}" for list_id in self.list_ids)
        return named or f"--scores {self.scoring.run_id}"


def round_day(used: UsedList, lists: Sequence[UsedList]) -> date:
    return min(
        other.listed_on
        for other in lists
        if other.plan_run_id == used.plan_run_id
        and (used.listed_on - other.listed_on).days <= SAME_ROUND_DAYS
    )


def rounds_of(lists: Sequence[UsedList], scorings: Sequence[ScoringRun]) -> list[Round]:
    """Every round, from the oldest on."""
    by_id = {scoring.run_id: scoring for scoring in scorings}
    grouped: dict[tuple[str, date, str | None], list[UsedList]] = {}
    for used in lists:
        key = used.scores_run_id, round_day(used, lists), used.outcomes_run_id
        grouped.setdefault(key, []).append(used)
    rounds = [
        Round(scoring=by_id[run_id], day=day, lists=tuple(members), recorded_run_id=recorded)
        for (run_id, day, recorded), members in grouped.items()
    ]
    return sorted([*_without_lists(lists, scorings), *rounds], key=lambda found: found.day)


def _without_lists(lists: Sequence[UsedList], scorings: Sequence[ScoringRun]) -> Iterator[Round]:
    listed = {used.scores_run_id for used in lists}
    for scoring in reversed(scorings):
        if scoring.run_id not in listed:
            day = scoring.finished_at.date()
            yield Round(scoring=scoring, day=day, recorded_run_id=scoring.outcomes_run_id)
