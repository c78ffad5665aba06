"""`risklist init --events`: a commented timeline study from a look at entities and events."""

import re
import tomllib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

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
from risklist.errors import RisklistError, SettingsError, suggest
from risklist.models.data.recipes import as_word
from risklist.settings.loading import settings_of
from risklist.settings.reading import ReadOptions
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.surveys.timeline_survey import (
    ENTERS,
    KNOWN,
    LEAVES,
    SurveyedTable,
    TimelineSurvey,
    named_like,
    survey_timeline,
)
from risklist.tasks.past.timeline.calendar import every_that_covers
from risklist.wording import plain

# With 30, no month's first day would look as far as the 31st.
HORIZON_DAYS = 31


def timeline_study(args: Namespace, options: ReadOptions) -> tuple[list[str], str]:
    """The study's lines, and what it predicts."""
    if args.label or args.positive or args.negative:
        raise SettingsError("A timeline makes its own labels. Name the events with --predict.")
    sources = dict(map(_named, args.events))
    if len({name.casefold() for name in sources}) < len(args.events):
        raise SettingsError(
            "Two tables of events have one name. Name each, as in --events NAME=FILE."
        )
    predict = _predicted(args.predict, sources)
    horizon_days = HORIZON_DAYS if args.horizon_days is None else args.horizon_days
    if not 1 <= horizon_days <= 36_500:
        raise SettingsError(f"--horizon-days is {horizon_days}; expected 1 to 36,500.")
    found = survey_timeline(args.source, [*sources.values()], args.database, options, args.id)
    lines = _lines(args, options, found, sources, predict, horizon_days, {})
    if leaks := _leaks(args, lines):
        lines = _lines(args, options, found, sources, predict, horizon_days, leaks)
    none = "no " if args.absent else ""
    finding = f"it predicts who will have {none}{predict} within {horizon_days} days"
    finding += person_finding(found.entities.keys) if found.entities else ""
    finding += "".join(f".\n{plain(name)} is left out: {plain(why)}" for name, why in leaks.items())
    return lines, finding


def _leaks(args: Namespace, lines: list[str]) -> dict[str, str]:
    """The entities' columns that know the future. Any fault in the tables is left for the run."""
    with TemporaryDirectory() as scratch, suppress(RisklistError):
        keys = {"name": "first"} | tomllib.loads("\n".join(lines))
        study = settings_of(keys, args.output.parent.absolute(), origin=args.output.name)
        return open_past(study, Path(scratch)).leaks() if args.source else {}
    return {}


def _lines(
    args: Namespace,
    options: ReadOptions,
    found: TimelineSurvey,
    sources: dict[str, str],
    predict: str,
    horizon_days: int,
    leaks: dict[str, str],
) -> list[str]:
    events = dict(zip(sources, found.events, strict=True))
    lines = [f"database = {toml(from_study(args, args.database))}\n"] if args.database else []
    lines += ["[data]", f"id = {toml(found.id)}", f"horizon_days = {horizon_days}"]
    if found.entities:
        lines += [
            *person_lines(found.entities.keys),
            "# Columns that show what happened later are found and left out. Add any other that",
            "# changes over time. If one here never changes, move it to timeline.fixed.",
            *listed("ignore", found.entities.useless | leaks),
        ]
    tables = filter(None, [found.entities, *found.events])
    if codes := {name: why for table in tables for name, why in table.keys.categorical.items()}:
        lines += listed("categorical", codes)
    lines += ["\n[timeline]", *_entity_lines(args, found.entities), f"predict = {toml(predict)}"]
    if args.absent:
        lines.append("absent = true  # a case has none of them within the horizon")
        lines.append(f"# active_days = {horizon_days}  # whoever had none for so long has lapsed")
    elif events[predict].entities == events[predict].row_count:
        lines.append("once = true  # no id has two, so whoever has had one is no longer at risk")
    every = toml(every_that_covers(horizon_days))
    lines.append(f"every = {every}  # how often history is observed: at least once a horizon")
    for name, table in events.items():
        source = from_study(args, sources[name]) if table.is_file else sources[name]
        lines += [
            f"\n[events.{name if name.isascii() else toml(name)}]",
            f"source = {toml(source)}",
        ]
        lines += _event_lines(table)
    if rule := _rule(predict, events, is_absent=args.absent):
        lines += [
            "\n[model]",
            "# The rule is there to be beaten. Put in the one that you use today.",
        ]
        lines.append(f'candidates = ["logistic", "boosted_trees", "blend", {rule}]')
    people = found.entities.entities if found.entities else max(t.entities for t in found.events)
    return [*lines, *read_section(options), campaign(people)]


def _named(given: str) -> tuple[str, str]:
    if named := re.fullmatch(r"([^\W\d]\w*)=(.+)", given, re.DOTALL):
        return named[1], named[2]
    path = Path(given)
    stem = path.parent.name if "*" in path.name.partition(".")[0][:1] else path.name
    name = as_word(re.sub(r"(?i)(\.(csv|tsv|tab|txt|gz|parquet|pq|xlsx|xlsm))+$", "", stem))[:40]
    return name if not name[0].isdigit() else f"events_{name}", given


def _predicted(given: str | None, sources: dict[str, str]) -> str:
    if given is None and len(sources) > 1:
        raise SettingsError(f"Say which events to predict with --predict: {', '.join(sources)}.")
    for name, source in sources.items():
        if given in (None, name, source):
            return name
    raise SettingsError(
        f"--predict is {given!r}, which is none of the events. {suggest(str(given), sources)}"
    )


def _entity_lines(args: Namespace, entities: SurveyedTable | None) -> Iterator[str]:
    if not entities:
        yield "# Every id in the events is at risk, from the day after its first event."
        return
    yield f"entities = {toml(from_study(args, args.source) if entities.is_file else args.source)}"
    enters = named_like(entities.dates, ENTERS)
    leaves = named_like([name for name in entities.dates if name != enters], LEAVES)
    for key, column, meaning, default in (
        ("enters", enters, "at risk from this day", "the day after the first event"),
        ("leaves", leaves, "no longer at risk on this day", "never"),
    ):
        if column:
            yield f"{key} = {toml(column)}  # guessed from its name: {meaning}"
        else:
            yield f'# {key} = "…"  # a column: {meaning}; by default, {default}'


def _event_lines(table: SurveyedTable) -> Iterator[str]:
    known = named_like(table.dates, KNOWN) if len(table.dates) > 1 else None
    time, *others = (name for name in table.dates if name != known)
    yield f"time = {toml(time)}" + (f"  {remark('or ' + ', '.join(others))}" if others else "")
    if known:
        yield f"known = {toml(known)}  # guessed from its name: when the row became known"
    if table.useless:
        yield from listed("ignore", table.useless)


def _rule(predict: str, events: dict[str, SurveyedTable], *, is_absent: bool) -> str | None:
    """Whoever has been quiet longest or, where the event recurs, whoever had it last."""
    predicted = events[predict]
    if not is_absent and predicted.entities < predicted.row_count:
        rule = toml(f"{predict}_days_since_last")
        return f'{{ name = "most_recent", rank_by = {rule}, ascending = true }}'
    others = sorted(events.keys() - {predict}, key=lambda name: (-events[name].row_count, name))
    quiet = predict if is_absent else next(iter(others), None)
    return quiet and f'{{ name = "longest_quiet", rank_by = {toml(f"{quiet}_days_since_last")} }}'
