"""`risklist init`: a short, commented study from a look at the data."""

import json
import math
import os
import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from risklist.cli.options import from_flags, naming_flags
from risklist.errors import SettingsError
from risklist.settings.checks import Checks
from risklist.settings.reading import ReadOptions
from risklist.tasks.sources.survey import Survey, survey
from risklist.wording import percent

CAMPAIGN = """
# An example. Cost, reach and efficacy are assumptions: put in your own.
[[campaigns]]
name = "outreach"
budget = {budget}
interventions = [{{ name = "call", cost = 2, reach = 0.3, efficacy = 0.3 }}]"""


def init(args: Namespace) -> None:
    file: Path = args.output
    if os.path.lexists(file):
        raise SettingsError(f"{file} exists, and init overwrites nothing. Name another with -o.")
    if not file.parent.is_dir():
        raise SettingsError(f"The folder {file.parent} does not exist.")
    options = from_flags(ReadOptions, args)
    with naming_flags():
        found = survey(
            args.source, args.database and str(args.database), options, args.label, args.positive
        )
    with file.open("x", encoding="utf-8") as study:
        study.writelines(f"{line}\n" for line in _lines(args, found, options))
    rate = found.labels.cases / (found.labels.cases + found.labels.controls)
    finding = f"{found.label} is {found.labels.positive} in {percent(rate)} of the labelled rows"
    print(f"Wrote {file}: {finding}.")
    if found.person:
        print(f"{found.person[1]}, so the study sets data.person.")
    print(f"Read it, then run: risklist run {shlex.quote(str(file))}")


def _toml(value: object) -> str:
    # JSON's strings, numbers and lists are TOML's too, but for one control character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _remark(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)


def _lines(args: Namespace, found: Survey, options: ReadOptions) -> Iterator[str]:
    def from_study(path: str | Path) -> str:
        return (
            str(path)
            if os.path.isabs(path)
            else Path(os.path.relpath(path, args.output.parent)).as_posix()
        )

    labels = found.labels
    labelled = labels.cases + labels.controls
    rate = labels.cases / labelled
    if args.database:
        yield f"database = {_toml(from_study(args.database))}\n"
    yield "[data]"
    yield f"history = {_toml(from_study(args.source) if found.is_file else args.source)}"
    yield '# population = "…"  # the rows to score, if they are not history itself'
    yield (
        f"id = {_toml(found.id)}"
        if found.id
        else "# No column looks like an id, so rows go by their numbers."
    )
    if found.person:
        yield f"person = {_toml(found.person[0])}  # it repeats; remove this if it names no person"
    yield (
        f"label = {_toml(found.label)}  {_remark(labels.listed())}"
        + f"; {labels.unknown:,} unknown" * bool(labels.unknown)
    )
    if args.positive:
        yield f"positive = {_toml(args.positive)}"
    if rate >= 0.1:
        yield "# population_rate = 0.01  # set it if these rows are a case/control sample"
    if found.dates:
        yield f"# time = {_toml(found.dates[0])}  # if it dates the rows: validates out of time"
    yield "# Add to ignore any column that is known only after the event."
    for key, reasons in (("ignore", found.ignored), ("categorical", found.categorical)):
        if reasons:
            yield f"{key} = ["
            yield from (
                f"    {_toml(name)},  {_remark(reason)}" for name, reason in reasons.items()
            )
            yield "]"
        elif key == "ignore":
            yield "ignore = []"
    if given := options.model_dump(exclude_defaults=True):
        yield "\n[read]"
        yield from (f"{key} = {_toml(value)}" for key, value in given.items())
    band = [float(f"{rate / 2:.2g}"), min(float(f"{rate * 2:.2g}"), 1.0)]
    yield "\n[checks]"
    yield f"prevalence = {_toml(band)}  # now {percent(rate)}; outside this band a run fails"
    if (fewest := min(labels.cases, labels.controls)) < Checks().min_cases:
        yield f"min_cases = 10  # lowered: with {fewest} rows of one label, expect wide intervals"
    # About the top 2%, in a round sum.
    yield CAMPAIGN.format(budget=int(float(f"{2 * math.ceil(0.02 * labelled):.1g}")))
