"""`risklist init`: a short, commented study from a look at the data."""

import os
import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from risklist.cli import steps_in_passing
from risklist.cli.init.study_text import (
    campaign,
    from_study,
    listed,
    person_finding,
    person_lines,
    read_section,
    remark,
    toml,
)
from risklist.cli.init.timeline_study import timeline_study
from risklist.cli.options import from_flags, naming_flags
from risklist.errors import SettingsError
from risklist.settings.checks import Checks
from risklist.settings.reading import ReadOptions
from risklist.tasks.past.surveys.table_survey import Survey, survey
from risklist.wording import percent, plain


def init(args: Namespace) -> None:
    file: Path = args.output
    if os.path.lexists(file):
        raise SettingsError(f"{file} exists, and init overwrites nothing. Name another with -o.")
    if not file.parent.is_dir():
        raise SettingsError(f"The folder {file.parent} does not exist.")
    options = from_flags(ReadOptions, args)
    with naming_flags(), steps_in_passing():
        lines, finding = (timeline_study if args.events else _table_study)(args, options)
    with file.open("x", encoding="utf-8") as study:
        study.writelines(f"{line}\n" for line in lines)
    print(f"Wrote {file}: {finding}.")
    print(f"Read it, then run: risklist run {shlex.quote(str(file))}")


def _table_study(args: Namespace, options: ReadOptions) -> tuple[list[str], str]:
    """The study's lines, and what was found."""
    if not args.source or not args.label:
        raise SettingsError("Name a table and its --label, or tables of --events.")
    for flag in ("predict", "absent", "id", "after"):
        if getattr(args, flag):
            raise SettingsError(f"--{flag.replace('_', '-')} is for a study with --events.")
    if not 0 <= (args.horizon_days or 0) <= 36_500:
        raise SettingsError(f"--horizon-days is {args.horizon_days}; expected 0 to 36,500.")
    labelling = args.label, args.positive, args.negative or (), args.horizon_days
    found = survey(args.source, args.database, options, *labelling)
    if args.horizon_days is not None and not found.horizon:
        raise SettingsError("--horizon-days is for snapshots, or for a study with --events.")
    rate = found.labels.cases / (found.labels.cases + found.labels.controls)
    finding = f"{found.label} is {found.labels.positive} in {percent(rate)} of the labelled rows"
    if found.snapshot_time:
        finding += f".\nThe rows are snapshots of each {found.id}, by {found.snapshot_time}"
    if found.horizon and found.horizon[1]:
        finding += (
            f".\nHow far does {plain(found.label)} look ahead? The study guesses horizon_days = "
            f"{found.horizon[0]}, as {found.horizon[1]}"
        )
    if found.features:
        finding += (
            f".\nA model takes at most {len(found.features)} features, so the study lists the "
            "columns that are most often filled. Put in those that you think matter most"
        )
    finding += person_finding(found.keys)
    if found.arm:
        finding += (
            f".\n{plain(found.arm[0])} looks like the arm of a trial. If it was assigned at "
            "random, fill in [trial] to learn what it does"
        )
    return list(_lines(args, found, options)), finding


def _lines(args: Namespace, found: Survey, options: ReadOptions) -> Iterator[str]:
    labels = found.labels
    labelled = labels.cases + labels.controls
    rate = labels.cases / labelled
    if args.database:
        yield f"database = {toml(from_study(args, args.database))}\n"
    yield "[data]"
    yield f"history = {toml(from_study(args, args.source) if found.is_file else args.source)}"
    yield '# population = "…"  # the rows to score; by default history, less its known cases'
    yield (
        f"id = {toml(found.id)}"
        if found.id
        else "# No column looks like an id, so rows go by their numbers."
    )
    yield from person_lines(found.keys)
    yield (
        f"label = {toml(found.label)}  {remark(labels.listed())}"
        + f"; {labels.unknown:,} unknown" * bool(labels.unknown)
    )
    if args.positive:
        yield f"positive = {toml(args.positive)}"
    if args.negative:
        yield f"negative = {toml(args.negative)}"
    yield '# goal = "cause"  # if the event is wanted, as a purchase is'
    if rate >= 0.1:
        yield "# population_rate = 0.01  # set it if these rows are a case/control sample"
    if found.horizon:
        days, guessed = found.horizon
        yield f"time = {toml(found.snapshot_time)}  # the rows are snapshots; the last is scored"
        yield "# How far the label looks ahead. Rows within so many days of the last are unknown."
        yield f"horizon_days = {days}" + f"  # a guess: {guessed}" * bool(guessed)
    elif found.dates:
        yield f"# time = {toml(found.dates[0])}  # if it dates the rows: validates out of time"
    yield "# Add to ignore any column that is known only after the event."
    yield from listed("ignore", found.ignored)
    if found.features:
        yield "# The table has more columns than a model takes. These are the most often filled."
        yield from ("features = [", *(f"    {toml(name)}," for name in found.features), "]")
    if found.categorical:
        yield from listed("categorical", found.categorical)
    if found.arm:
        yield "\n# If this column was assigned at random, remove the # from [trial]. Then name"
        yield '# each intervention as its arm, with efficacy = "learnt".'
        yield f"# [trial]\n# arm = {toml(found.arm[0])}\n# control = {toml(found.arm[1])}"
    yield from read_section(options)
    band = [float(f"{rate / 2:.2g}"), min(float(f"{rate * 2:.2g}"), 1.0)]
    yield "\n[checks]"
    yield f"prevalence = {toml(band)}  # now {percent(rate)}; outside this band a run fails"
    if (fewest := min(labels.cases, labels.controls)) < Checks().min_cases:
        yield f"min_cases = 10  # lowered: with {fewest} rows of one label, expect wide intervals"
    if found.expectations:
        yield "\n# These hold today. Add any of Great Expectations'; a critical one stops the run."
    for place, expectation in enumerate(found.expectations):
        yield "\n" * bool(place) + "[[checks.expect]]"
        keys = expectation | {"severity": "warning"}
        yield from (f"{key} = {toml(value)}" for key, value in keys.items())
    yield campaign(labelled)
