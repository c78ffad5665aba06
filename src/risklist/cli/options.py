"""Turns flags into a study file's settings, and settings in messages back into flags."""

import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from risklist.errors import RisklistError, SettingsError
from risklist.settings.loading import S, validate


def from_flags(section: type[S], args: Namespace) -> S:
    given = {key: own for key in section.model_fields if (own := getattr(args, key)) is not None}
    try:
        return validate(section, given, origin="The command")
    except SettingsError as error:
        keys = rf"(?m)^(?:The command: |(  ))({'|'.join(section.model_fields)})\b(?:\[\d+\])?"
        text = re.sub(keys, lambda key: f"{key[1] or ''}--{key[2].replace('_', '-')}", str(error))
        raise SettingsError(text) from None


@contextmanager
def naming_flags() -> Iterator[None]:
    try:
        yield
    except RisklistError as error:
        text = re.sub(r" If the column holds codes.*", "", str(error))
        text = re.sub(r'\bread\.(\w+)(?: = (\[".*?"\]|".*?"))?', _flag, text)
        raise type(error)(text) from None


def _flag(setting: re.Match[str]) -> str:
    flag = f"--{setting[1].replace('_', '-')}"
    values = re.findall(r'".+?"', setting[2] or "")
    return " ".join(f"{flag} {value}" for value in values) or flag
