"""The words that depend on whether the event is to be prevented or caused."""

from typing import NamedTuple


class Verbs(NamedTuple):
    prevent: str
    prevents: str
    prevented: str
    cut: str
    lowers: str
    fewer: str
    changes: str  # As in "it prevents 30% of their events".


def verbs(goal: str | None) -> Verbs:
    if goal == "cause":
        return Verbs(
            "gain", "gains", "gained", "rise", "raises", "more", "raises their events by {}"
        )
    return Verbs(
        "prevent", "prevents", "prevented", "cut", "lowers", "fewer", "prevents {} of their events"
    )
