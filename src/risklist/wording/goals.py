"""The words that depend on the event: its name, and whether it is to be prevented or caused."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from risklist.wording.figures import plain

# Names that are safe to count. Any other is quoted, since "910 admitteds" would be no help.
COUNTABLE = re.compile(
    r"([a-z]+ )?([a-z]{2,}(ion|ment|ure|awal|ewal|erral)|event|visit|stroke|purchase|order|sale"
    r"|click|response|default|death|fall|claim|complaint|dropout|signup|booking|attack)s?"
)
# A label is often named for what the person did.
NOUNS = {
    "admitted": "admission",
    "readmitted": "readmission",
    "cancelled": "cancellation",
    "canceled": "cancellation",
    "clicked": "click",
    "converted": "conversion",
    "defaulted": "default",
    "died": "death",
    "purchased": "purchase",
    "renewed": "renewal",
    "responded": "response",
    "visited": "visit",
    "withdrew": "withdrawal",
}


class Verbs(NamedTuple):
    prevent: str
    prevents: str
    prevented: str
    cut: str
    lowers: str
    fewer: str
    changes: str  # As in "it prevents 30% of their events".
    risk: str  # No one is at risk of something that is wanted.
    brings: str  # As in "it should prevent about 30 strokes", from the amount and the name.
    brought: str


def verbs(goal: str | None) -> Verbs:
    if goal == "cause":
        return Verbs(
            *("gain", "gains", "gained", "rise", "raises", "more", "raises their events by {}"),
            *("chance", "bring about {} more {}", "brought about {} more {}"),
        )
    return Verbs(
        *("prevent", "prevents", "prevented", "cut", "lowers", "fewer"),
        *("prevents {} of their events", "risk", "prevent about {} {}", "prevented about {} {}"),
    )


class EventWords(NamedTuple):
    full: str = "events"  # As "strokes", or "“admitted” events".
    short: str = "events"  # Once it has been named.
    within: str = ""  # As " within 30 days".

    @classmethod
    def of(cls, name: str, case: str, horizon_days: int | None) -> "EventWords":
        within = f" within {horizon_days} day{'s' * (horizon_days > 1)}" if horizon_days else ""
        spoken = plain(name).replace("_", " ").strip()
        if case in ("1", "any event") and COUNTABLE.fullmatch(noun := NOUNS.get(spoken, spoken)):
            return cls(plural := noun.removesuffix("s") + "s", plural, within)
        quoted = {"1": spoken, "any event": spoken, "no event": f"no {spoken}"}
        return cls(f"“{quoted.get(case, f'{spoken} is {plain(case)}')}” events", "events", within)


def event_words(row: Mapping[str, Any]) -> EventWords:
    """For a campaign, a list, an effect or a trial's arm, by its `event` if it has one."""
    event = row.get("event")
    return EventWords.of(event.name, event.case, event.horizon_days) if event else EventWords()


def risk_word(row: Mapping[str, Any]) -> str:
    """Either risk or chance, by the row's `event` if it has one."""
    return verbs(event.goal if (event := row.get("event")) else None).risk
