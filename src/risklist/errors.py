"""Errors whose message is meant for the user: what was found, where, and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED_CHOICES = 12


class RisklistError(Exception):
    """A run could not finish."""


class SettingsError(RisklistError):
    """The study, an option or the way an input is read must change."""


class CheckError(RisklistError):
    """The data failed a check, so no results were published."""


class TransientError(RisklistError):
    """A fault that may pass, so the step is tried again."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """Name the nearest valid choice or, when none is near, list them."""
    by_lower = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(wrong.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    if not by_lower:
        return "There are none."
    names = [name[:40] for name in by_lower.values()]
    more = len(names) - LISTED_CHOICES
    listed = ", ".join(names[:LISTED_CHOICES])
    return f"The choices are: {listed}{f' and {more} more' if more > 0 else ''}."
