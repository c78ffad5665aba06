"""Reads a study file, and words all of its mistakes at once."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from risklist.errors import SettingsError, suggest
from risklist.settings.campaigns import Intervention
from risklist.settings.databases import locate_database, refuse_password
from risklist.settings.fields import Section
from risklist.settings.reading import ReadOptions
from risklist.settings.study import Settings

S = TypeVar("S", bound=Section)
Place = tuple[int | str, ...]

# The file in which a risklist.Study gives its settings to a flow.
HANDED_OVER = "risklist-study.json"
SHARES = {"reach", "participation", "efficacy", "recall", "control_share", "population_rate"}
SHARES |= {"prevalence", "strata", "top", "threshold"}


def load_study(path: str | os.PathLike[str]) -> Settings:
    file = Path(path).expanduser().absolute()
    if file.name == HANDED_OVER:
        return validate(Settings, json.loads(file.read_text(encoding="utf-8")), origin="Study")
    return settings_of(read_keys(file), file.parent, origin=file.name)


def settings_of(given: Mapping[str, Any], folder: Path, *, origin: str) -> Settings:
    if private := given.keys() & {"folder", "frames"}:
        raise SettingsError(f"{origin}: {min(private)} is not a setting.")
    refuse_password(given)
    study = validate(Settings, {"folder": folder, "data": {}, **given}, origin=origin)
    locate_database(study.database, folder)
    return study


def read_keys(file: Path) -> dict[str, Any]:
    if not file.is_file():
        nearby = [other.name for other in file.parent.glob("*.toml")]
        hint = suggest(file.name, nearby) if nearby else "`risklist init` writes one."
        raise SettingsError(f"There is no study file {file}. {hint}")
    name = re.sub(r"(?i)\.toml$", "", file.name)
    try:
        return {"name": name} | tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SettingsError(f"{file.name} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f"{file.name} is not valid TOML: {error}. Text goes in straight quotes, "
            "a path with backslashes in 'single' ones, and numbers have no commas."
        ) from None


def _dotted(place: Place) -> str:
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)[1:]


def validate(
    section: type[S],
    given: Mapping[str, Any],
    *,
    origin: str,
    name: Callable[[Place], str] = _dotted,
) -> S:
    """`name` writes a setting as the user typed it."""
    data = given.get("data")
    context = {"has_timeline": given.get("timeline") is not None or bool(given.get("events"))}
    if isinstance(data, Mapping):
        context["goal"] = data.get("goal", "prevent")
    try:
        return section.model_validate(given, context=context)
    except ValidationError as error:
        mistakes = [_word(section, d, name(d["loc"])) for d in error.errors() if not _is_echo(d)]
        if len(mistakes) == 1:
            raise SettingsError(f"{origin}: {mistakes[0]}") from None
        listed = "".join(f"\n  {mistake}" for mistake in mistakes)
        raise SettingsError(f"{origin} has {len(mistakes)} mistakes:{listed}") from None


def _is_echo(detail: ErrorDetails) -> bool:
    """Pydantic also calls a list too short when its only item was wrong."""
    return detail["type"] == "too_short" and bool(detail["input"])


def _word(section: type[BaseModel], detail: ErrorDetails, key: str) -> str:
    *parents, last = detail["loc"] or ("",)
    given, context = detail["input"], detail.get("ctx", {})
    match detail["type"]:
        case "extra_forbidden":
            return f"{key} is not a setting. {_place_of(str(last), _section_at(section, parents))}"
        case "missing":
            return f"{key} is required."
        case "value_error":
            return f"{key}{': ' if key else ''}{context['error']}."
        case "literal_error":
            choices = re.findall(r"'(.+?)'", context["expected"])
            return f"{key} cannot be {given!r}. {suggest(str(given), choices)}"
        case "too_long":
            return f"{key} has {len(given):,} items; the limit is {context['max_length']:,}."
        case "tuple_type" if isinstance(given, dict):
            heading = ".".join(part for part in detail["loc"] if isinstance(part, str))
            return f"{key} is a list: put it in [ ], or write its heading as [[{heading}]]."
    expected = detail["msg"].replace("valid tuple", "list").replace("valid decimal", "number")
    expected = re.sub(r"dictionary or instance of \w+", "table", expected)
    sentence = f"{key} is {given!r}, but {re.sub(r'^.*?should', 'should', expected)}."
    percent = re.fullmatch(r"(\d+\.?\d*) ?%?", str(given))
    if SHARES & set(detail["loc"]) and percent and ("%" in str(given) or 1 < float(given) <= 100):
        sentence += f" Write {percent[1]}% as {float(percent[1]) / 100:g}."
    return sentence


def _sections_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [found for part in get_args(annotation) for found in _sections_in(part)]


def _section_at(section: type[BaseModel], path: list[int | str]) -> type[BaseModel]:
    is_name = False  # Of an event table, and so no key.
    for part in path:
        if is_name:
            is_name = False
        elif isinstance(part, str):
            is_name = get_origin(section.model_fields[part].annotation) is dict
            section = _sections_in(section.model_fields[part].annotation)[0]
    return section


def _place_of(key: str, section: type[BaseModel]) -> str:
    """Say where a misplaced key belongs, or which key a misspelt one is nearest."""
    if key in Settings.model_fields and section is not Settings:
        return "It belongs at the top of the file, above the first [heading]."
    for name, field in Settings.model_fields.items():
        if any(key in other.model_fields for other in _sections_in(field.annotation)):
            if name == "read" and key not in ReadOptions.model_fields:
                continue
            headings = {"campaigns": "[[campaigns]]", "events": "[events.NAME]"}
            return f"It belongs under {headings.get(name, f'[{name}]')}."
    if key in Intervention.model_fields:
        return "It belongs in one of a campaign's interventions."
    return suggest(key, [name for name, field in section.model_fields.items() if not field.exclude])
