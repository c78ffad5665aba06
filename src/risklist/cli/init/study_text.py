"""The pieces of a study file that `init` writes."""

import json
import math
import os
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path

from risklist.settings.reading import ReadOptions
from risklist.tasks.past.repeated_people import KeyRoles
from risklist.wording import plain

CAMPAIGN = """
# An example. Cost, reach and efficacy are assumptions: put in your own.
[[campaigns]]
name = "outreach"
budget = {budget}
interventions = [{{ name = "call", cost = 2, reach = 0.3, efficacy = 0.3 }}]"""


def toml(value: object) -> str:
    # JSON's strings, numbers and lists are TOML's too, but for one control character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def remark(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)


def from_study(args: Namespace, path: str | Path) -> str:
    if os.path.isabs(path) or "://" in str(path):
        return str(path)
    return Path(os.path.relpath(path, args.output.parent)).as_posix()


def listed(key: str, reasons: Mapping[str, str]) -> list[str]:
    """A list of columns, each with the reason for it."""
    items = [f"    {toml(name)},  {remark(reason)}" for name, reason in reasons.items()]
    return [f"{key} = [", *items, "]"] if items else [f"{key} = []"]


def person_lines(keys: KeyRoles) -> Iterator[str]:
    if keys.person:
        yield f"person = {toml(keys.person)}  # it repeats, and each person is listed only once"
    for name in keys.unsure:
        yield f"# person = {toml(name)}  # it repeats: is it a person? Then remove the first #"


def person_finding(keys: KeyRoles) -> str:
    """What to add to the finding that `init` prints."""
    if keys.person:
        return f".\n{plain(keys.person)} repeats, so the study lists each such person only once"
    return "".join(
        f".\n{plain(name)} repeats. Is it a person, or something like a postcode or a doctor? If a "
        "person, set data.person, or one may be listed several times"
        for name in keys.unsure
    )


def read_section(options: ReadOptions) -> Iterator[str]:
    if given := options.model_dump(exclude_defaults=True):
        yield "\n[read]"
        yield from (f"{key} = {toml(value)}" for key, value in given.items())


def campaign(people: int) -> str:
    """For about the top 2%, in a round sum."""
    return CAMPAIGN.format(budget=int(float(f"{2 * math.ceil(0.02 * people):.1g}")))
