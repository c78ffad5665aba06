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
    BEGINS,
    ENTERS,
    KNOWN,
    LEAVES,
    SurveyedTable,
    TimelineSurvey,
    named_like,
    survey_timeline,
)
from risklist.tasks.past.timeline.calendar import every_that_covers
from risklist.tasks.sources.names import fold
from risklist.wording import percent, plain

# The example campaign reaches about a tenth of each day's rows, if a year of them is given.
DAYS_A_CAMPAIGN = 73
WELL_COVERED = 0.9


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
    if args.horizon_days is not None and not 1 <= args.horizon_days <= 36_500:
        raise SettingsError(f"--horizon-days is {args.horizon_days}; expected 1 to 36,500.")
    tables = [*sources.values()]
    found = survey_timeline(args.source, tables, args.database, options, args.id or (), args.after)
    # With 30, no month's first day would look as far as the 31st.
    horizon_days = args.horizon_days or (30 if found.after else 31)
    lines = _lines(args, options, found, sources, predict, horizon_days, {})
    if leaks := _leaks(args, lines):
        lines = _lines(args, options, found, sources, predict, horizon_days, leaks)
    none = "no " if args.absent else ""
    finding = f"it predicts who will have {none}{predict} within {horizon_days} days"
    if found.after:
        finding += f".\nEach row is scored on the day after its {plain(found.after)}"
    for name, table in zip(sources, found.events, strict=True):
        if fold(table.key) != fold(table.of):
            finding += f".\nIn the {name}, {plain(table.key)} is taken for {plain(table.of)}"
        if table.covered < WELL_COVERED:
            finding += (
                f".\nOnly {percent(table.covered)} of the ids in the {name} are in "
                f"{plain(args.source)}. The others' {name} are left out, so check that it is whole"
            )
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
    if found.own_events and (name := _named(args.source)[0]) not in events:
        events, sources = events | {name: found.own_events}, sources | {name: args.source}
    lines = [f"database = {toml(from_study(args, args.database))}\n"] if args.database else []
    lines += ["[data]", f"id = {toml(found.id)}", f"horizon_days = {horizon_days}"]
    if found.entities:
        lines += [
            *person_lines(found.entities.keys),
            "# Columns that show what happened later are found and left out. List here any other",
            "# that has changed over time, such as a current plan or address.",
            *["# If a column below never changes, move it to timeline.fixed."] * bool(leaks),
            *listed("ignore", found.entities.useless | leaks),
        ]
    tables = filter(None, [found.entities, *found.events])
    if codes := {name: why for table in tables for name, why in table.keys.categorical.items()}:
        lines += listed("categorical", codes)
    lines += ["\n[timeline]", *_entity_lines(args, found), f"predict = {toml(predict)}"]
    if args.absent:
        lines.append("absent = true  # a case has none of them within the horizon")
        lines += [f"# active_days = {horizon_days}  # with none for so long, one has lapsed"] * (
            not found.after
        )
    elif events[predict].entities == events[predict].row_count:
        lines.append("once = true  # it happens to no one twice, so it ends their time at risk")
    every = toml(every_that_covers(horizon_days))
    if not found.after:
        lines.append(
            f"every = {every}  # how often to look at history: at most {horizon_days} days apart"
        )
    for name, table in events.items():
        source = from_study(args, sources[name]) if table.is_file else sources[name]
        lines += [
            f"\n[events.{name if name.isascii() else toml(name)}]",
            f"source = {toml(source)}",
        ]
        lines += _event_lines(name, table, found)
    if rule := _rule(predict, events, is_absent=args.absent, after=found.after):
        lines += [
            "\n[model]",
            "# The rule is there to be beaten. Put in the one that you use today.",
        ]
        lines.append(f'candidates = ["logistic", "boosted_trees", "blend", {rule}]')
    people = found.entities.entities if found.entities else max(t.entities for t in found.events)
    return [
        *lines,
        *read_section(options),
        campaign(people // DAYS_A_CAMPAIGN + 1 if found.after else people),
    ]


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


def _entity_lines(args: Namespace, found: TimelineSurvey) -> Iterator[str]:
    if not (entities := found.entities):
        yield "# Every id in the events is at risk, from the day after its first event."
        return
    yield f"entities = {toml(from_study(args, args.source) if entities.is_file else args.source)}"
    if found.after:
        yield f"after = {toml(found.after)}  # each row is scored on the day after this one"
        yield "# stay_days = 3  # to keep it on the lists for so many days, as over a weekend"
        return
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


def _event_lines(events: str, table: SurveyedTable, found: TimelineSurvey) -> Iterator[str]:
    known = named_like(table.dates, KNOWN) if len(table.dates) > 1 else None
    dates = [name for name in table.dates if name != known]
    # A return may repeat its order's date, and a cancellation the day of joining.
    repeated = set(map(fold, found.entities.dates if found.entities else ()))
    likely = [name for name in dates if fold(name) not in repeated]
    likely = likely or [name for name in dates if fold(events)[:5] in fold(name)] or dates
    # A stay is an event from the day that it begins.
    first = (named_like(likely, BEGINS) or found.after) if found.after in likely else likely[0]
    time, *others = sorted(dates, key=lambda name: name != first)
    yield f"time = {toml(time)}" + (f"  {remark('or ' + ', '.join(others))}" if others else "")
    if fold(table.of) != fold(found.id):
        yield f"of = {toml(table.of)}  # whose events these are"
    if fold(table.key) != fold(table.of):
        yield f"id = {toml(table.key)}  {remark(f'it has the same ids as {table.of}')}"
    if known:
        yield f"known = {toml(known)}  # guessed from its name: when the row became known"
    if useless := {name: why for name, why in table.useless.items() if name != found.id}:
        yield from listed("ignore", useless)


def _rule(
    predict: str, events: dict[str, SurveyedTable], *, is_absent: bool, after: str | None
) -> str | None:
    """Whoever has been quiet longest or, where the event recurs, whoever had it last."""
    predicted = events[predict]
    if after and not is_absent:
        recurs = predicted.entities < predicted.row_count
        return (
            f'{{ name = "most_often", rank_by = {toml(f"{predict}_count_90d")} }}'
            if recurs
            else None
        )
    if not is_absent and predicted.entities < predicted.row_count:
        rule = toml(f"{predict}_days_since_last")
        return f'{{ name = "most_recent", rank_by = {rule}, ascending = true }}'
    others = sorted(events.keys() - {predict}, key=lambda name: (-events[name].row_count, name))
    quiet = predict if is_absent else next(iter(others), None)
    return quiet and f'{{ name = "longest_quiet", rank_by = {toml(f"{quiet}_days_since_last")} }}'
