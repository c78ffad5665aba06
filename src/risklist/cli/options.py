"""Turns flags into a study file's settings, and settings that errors name back into flags."""

import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from risklist.errors import RisklistError
from risklist.settings.loading import Place, S, validate
from risklist.tasks.sources.types.numbers import IF_CODES


def from_flags(section: type[S], args: Namespace) -> S:
    given = {key: flag for key in section.model_fields if (flag := getattr(args, key)) is not None}
    return validate(section, given, origin=args.command, name=_flag)


def _flag(place: Place) -> str:
    return f"--{place[0]}".replace("_", "-") if place else ""


@contextmanager
def naming_flags() -> Iterator[None]:
    """A command with no study takes the keys of [read] as flags, and has no data.categorical."""
    try:
        yield
    except RisklistError as error:
        text = str(error).replace(f" {IF_CODES}", "")
        text = re.sub(r'\bread\.(\w+)(?: = (\[".*?"\]|".*?"))?', _with_values, text)
        raise type(error)(text) from None


def _with_values(setting: re.Match[str]) -> str:
    flag, values = _flag((setting[1],)), re.findall(r'".+?"', setting[2] or "")
    return " ".join(f"{flag} {value}" for value in values) or flag
