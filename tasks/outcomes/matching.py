"""Which list some outcomes belong to. docs/campaigns.md has the rules in users' words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from scipy.special import bdtr

from risklist.errors import CheckError, RisklistError, SettingsError, suggest
from risklist.tasks.outcomes.rounds import Round

NAMED_ROUNDS = 12
# A file with at least this many people, nearly all of them on one round's lists, is about it.
FEWEST_TO_TELL = 10
NEARLY_ALL = 0.95
# Recorded events have vanished if leaving so many out would happen less often than this.
BY_CHANCE = 0.02
# Outcomes are plainly of another time only on stronger evidence, or they might be a correction.
BEYOND_DOUBT = 1e-4
FEWEST_VANISHED = 3


@dataclass(frozen=True, kw_only=True)
class Request:
    list_ids: tuple[str, ...] = ()
    scores_run_id: str | None = None
    replace: bool = False


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """How the outcomes that were given compare with a round's people and with its record."""

    given: int
    matched: int  # Given, and scored in the round.
    listed: int  # Given, and on one of its lists.
    recorded_events: int = 0
    recorded_others: int = 0
    confirmed: int = 0  # Recorded events that are given as events.
    denied: int = 0  # Recorded events that are given as no event.
    restated: int = 0  # Those recorded with no event who are given.
    late: int = 0  # Those of them who are given as events.
    is_same_source: bool = False  # The record was read from the very same rows.

    @property
    def chance(self) -> float:
        """Of giving so few recorded events, if they were left out as often as other people."""
        if self.confirmed == self.recorded_events:
            return 1
        share = self.restated / (self.recorded_others or 1)
        return float(bdtr(self.confirmed, self.recorded_events, share))

    @property
    def vanished(self) -> int:
        """Recorded events that are denied, or left out beyond chance."""
        return self.denied if self.chance >= BY_CHANCE else self.recorded_events - self.confirmed

    @property
    def is_of_another_time(self) -> bool:
        """Most recorded events are gone, and others have taken their place."""
        gone = self.vanished if self.chance < BEYOND_DOUBT else self.denied
        return gone >= FEWEST_VANISHED and gone > self.confirmed and self.late > 0

    @property
    def is_same_file(self) -> bool:
        """The same rows say something else once data.label or data.positive has changed."""
        return self.is_same_source and not self.denied and not self.late

    @property
    def is_repeat(self) -> bool:
        adds_nothing = self.matched == self.confirmed + self.restated and not self.late
        return self.is_same_file or (adds_nothing and self.confirmed > 0 and not self.vanished)

    @property
    def is_about_lists(self) -> bool:
        return self.given >= FEWEST_TO_TELL and self.listed >= NEARLY_ALL * self.given


@dataclass(frozen=True)
class Match:
    round: Round
    evidence: Evidence
    replaces: bool = False  # Else the outcomes are added to those on record.

    @property
    def is_uncheckable(self) -> bool:
        """Results of schema 1 hold a round's counts, but not who had an event."""
        has_people = self.evidence.recorded_events or self.evidence.recorded_others
        return bool(self.round.recorded_run_id) and not has_people

    @property
    def objection(self) -> str:
        """Why the outcomes are no top-up of those on record, if they are not."""
        if self.evidence.is_same_file:
            return ""
        if self.is_uncheckable:
            return "the outcomes on record cannot be compared person by person"
        gone, recorded = self.evidence.vanished, self.evidence.recorded_events
        return f"{gone:,} of its {recorded:,} recorded events would vanish" if gone else ""


def match(
    rounds: Sequence[Round], request: Request, weigh: Callable[[Round], Evidence]
) -> list[Match]:
    """The rounds to record the outcomes for. There are several only if the ids name several."""
    if not rounds:
        raise RisklistError("The study has no scores yet. Run `risklist score` first.")
    replaces = request.replace or bool(request.scores_run_id)
    weighed = [Match(found, weigh(found), replaces) for found in candidate_rounds(rounds, request)]
    known = [one for one in weighed if one.evidence.matched]
    if not known or (request.list_ids and known != weighed):
        whose = next(one.round.title for one in weighed if one not in known)
        raise CheckError(
            f"No outcome has the id of a scored person of {whose}. Check the ids' leading zeros, "
            "and --list."
        )
    if request.list_ids:
        if refused := [one for one in known if one.objection and not replaces]:
            raise _fits_none(refused)
        return known
    if request.scores_run_id and _is_one_round(known):
        return known
    return _only_fit(known, replace=request.replace)


def candidate_rounds(rounds: Sequence[Round], request: Request) -> list[Round]:
    if request.list_ids and request.scores_run_id:
        raise SettingsError("Name the outcomes' lists with --list or with --scores, not both.")
    if request.list_ids:
        ids = [list_id for found in rounds for list_id in found.list_ids]
        if unknown := [list_id for list_id in request.list_ids if list_id not in ids]:
            choices = suggest("", ids[::-1])
            raise SettingsError(f"The study has no used list {unknown[0]!r}. {choices}")
        narrowed = (
            replace(found, lists=tuple(u for u in found.lists if u.list_id in request.list_ids))
            for found in rounds
        )
        return [found for found in narrowed if found.lists]
    if run_id := request.scores_run_id:
        named = [found for found in rounds if found.scoring.run_id == run_id]
        if not named:
            choices = suggest(run_id, {found.scoring.run_id for found in rounds})
            raise SettingsError(f"The study has no scoring run {run_id!r}. {choices}")
        if not named[0].scoring.has_scores:
            raise RisklistError(f"The scores of run {run_id} were pruned.")
        return named
    # Scores with no list await outcomes only if they are the latest, and no list was ever used.
    latest = None if any(found.lists for found in rounds) else rounds[-1]
    return [
        found
        for found in rounds
        if found.lists or found is latest or (found.recorded_run_id and found.scoring.has_scores)
    ]


def _only_fit(known: list[Match], *, replace: bool) -> list[Match]:
    for tells in (attrgetter("is_about_lists"), attrgetter("is_repeat")):
        if keys := {one.round.key for one in known if tells(one.evidence)}:
            known = [one for one in known if one.round.key in keys]
    fitting = [one for one in known if replace or not one.objection]
    if not fitting:
        raise _fits_none(known)
    # Outcomes that disagree a little with a list's may be its correction.
    possible = [
        one
        for one in known
        if one in fitting or not (one.is_uncheckable or one.evidence.is_of_another_time)
    ]
    if not _is_one_round(possible) or possible != fitting:
        raise SettingsError(f"These outcomes fit several lists. Name theirs:\n{_choices(possible)}")
    return fitting


def _is_one_round(matches: Sequence[Match]) -> bool:
    return len({one.round.key for one in matches}) == 1


def _fits_none(refused: Sequence[Match]) -> SettingsError:
    return SettingsError(
        "These outcomes disagree with those on record, so nothing was changed. If they are for a "
        "later list, plan and export that list first. To overwrite:\n"
        f"{_choices(refused[::-1])}"
    )


def _choices(matches: Sequence[Match]) -> str:
    lines = []
    for one in matches[:NAMED_ROUNDS]:
        flags, state = one.round.flags, "which awaits outcomes"
        if one.objection:
            flags, state = flags + " --replace" * bool(one.round.lists), f"where {one.objection}"
        elif one.round.recorded_run_id:
            state = "which has outcomes that agree with these"
        lines.append(f"  {flags}  for {one.round.title}, {state}")
    return "\n".join(lines)
