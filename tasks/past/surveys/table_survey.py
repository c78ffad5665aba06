"""A first look at a source: its label, its likely id and the columns that need a decision."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from risklist import limits
from risklist.errors import RisklistError
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Connection, Record, Workspace, aliased, connect, fetch_all
from risklist.tasks.past.labels import Labels, read_labels
from risklist.tasks.past.repeated_people import KeyRoles, is_key, names_person, sort_keys
from risklist.tasks.past.snapshot_days import Dated, are_snapshots, count_days, shortfall_of
from risklist.tasks.past.surveys.side_columns import AMONG_SERIALS, among_serials, fullest
from risklist.tasks.past.surveys.suggestions import suggest_expectations
from risklist.tasks.past.trial_arms import find_arm
from risklist.tasks.sources.identity.ids import IdFaults, entity_id, find_id_faults
from risklist.tasks.sources.identity.repeated_rows import refuse_repeats
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.source import kinds_of
from risklist.tasks.sources.tables import Table, fix_rows, some_rows
from risklist.tasks.sources.types.columns import Column, read_columns
from risklist.tasks.sources.types.numbers import NUMBER_SHAPES
from risklist.tasks.sources.types.shapes import Census, as_text, count, take_censuses
from risklist.tasks.sources.types.usefulness import (
    ID_NAME,
    Useless,
    is_plainly_useful,
    reason_to_leave_out,
)

SURVEYED_ROWS = 200_000
FEWEST_CASES = 10
# More kinds of word than this among numbers are codes, not ways to write "missing".
MOST_MISSING_MARKS = 3
FEW_NUMBERS = 20
TRIED_COLUMNS = 5
# Between the shares of cases and of controls in which a column is filled.
TELLING_GAP = 0.9
# With fewer, none can be spared on a guess.
FEWEST_SNAPSHOTS = 4


@dataclass(frozen=True)
class Survey:
    is_file: bool
    label: str
    labels: Labels
    id: str | None
    dates: list[str]
    ignored: dict[str, str]  # Each column with its reason.
    categorical: dict[str, str]
    features: list[str] | None  # Chosen only where there are too many.
    keys: KeyRoles
    expectations: list[Record]
    snapshot_time: str | None  # The column that dates the rows, if they are snapshots.
    horizon: tuple[int, str] | None  # For snapshots: its days, and what they were guessed from.
    arm: tuple[str, str] | None  # A column that looks like a trial's arm, and its control.


def survey(
    text: str,
    database: str | None,
    options: ReadOptions,
    label: str,
    positive: str | None,
    negative: Sequence[str] = (),
    horizon_days: int | None = None,
) -> Survey:
    with TemporaryDirectory() as scratch:
        workspace = Workspace.here(Path(scratch), database)
        location = locate(workspace, text, options, [label])
        label = location.require(label, "--label")
        table = fix_rows(workspace, location)
        if not table.row_count:
            raise RisklistError(f"{location.title} has no rows.")
        with connect(table.workspace) as con:
            labels = _labels(con, table, label, positive, negative)
            names = [name for name in location.types if name != label]
            taken = take_censuses(con, table, names) if location.kind == "text" else {}
            categorical = {
                name: "its numbers look like codes" for name in taken if _holds_codes(taken[name])
            }
            likely = [name for name in names if ID_NAME.search(name) or names_person(name)]
            named_id = _first_unique(
                con, table, sorted(likely, key=lambda n: not ID_NAME.search(n))
            )
            unread = dict.fromkeys(among_serials(taken), AMONG_SERIALS)
            names = [name for name in names if name != named_id and name not in unread]
            columns = read_columns(con, table, kinds_of(location, names, categorical), taken=taken)
            ignored = unread | {
                name: f"the type {location.types[name][:40]} cannot be a feature"
                for name in names
                if name not in columns
            }
            for column in (
                c for c in columns.values() if not is_plainly_useful(c, taken.get(c.name, {}))
            ):
                surveyed = some_rows(table, SURVEYED_ROWS, column.name)
                if reason := reason_to_leave_out(con, surveyed, column):
                    ignored[column.name] = reason
            like_ids = [n for n in ignored if ignored[n] in (Useless.ID, Useless.ALL_DIFFERENT)]
            found_id = named_id or _first_unique(con, table, like_ids)
            ignored |= (telling := _filled_by_label(con, table, columns, labels))
            dates = [n for n in columns if columns[n].kind == "date" and n not in telling]
            undated = [name for name in names if name not in dates]
            named = [name for name in undated if ID_NAME.search(name) or is_key(name)]
            snapshot_time, horizon = None, None
            if snapshots := _find_snapshots(
                table, named or undated[:1], [columns[n] for n in dates]
            ):
                if found_id:
                    ignored[found_id] = Useless.ID
                found_id, snapshot_time = snapshots
                ignored.pop(snapshot_time, None)
                dated = Dated.of(table, id_name=found_id, time_name=snapshot_time)
                counts = dated.count_labels(labels.is_case)
                horizon = _horizon(counts) if horizon_days is None else (horizon_days, "")
                last = counts[-1]["observed_on"] - timedelta(days=horizon[0])
                settled = read_labels(
                    con, table, label, positive, negative, dated.is_on("<=", last)
                )
                labels = settled if settled.kinds == 2 else labels
            if not found_id:
                refuse_repeats(con, table)
            keys = sort_keys(con, table, found_id, columns)
            ignored, categorical = keys.applied_to(ignored, categorical)
            unsuited = {found_id, snapshot_time, keys.person, *ignored, *keys.categorical}
            features = [column for name, column in columns.items() if name not in unsuited]
            usable = [name for name in columns if name not in unsuited - {*keys.categorical}]
            is_wide = len(usable) > limits.FEATURES
            chosen = fullest(con, table, usable, limits.FEATURES) if is_wide else None
            expectations = suggest_expectations(con, table, features)
            arm = find_arm(con, table, features)
    ignored.pop(found_id or "", None)
    categorical.pop(found_id or "", None)
    return Survey(
        bool(location.files),
        label,
        labels,
        found_id,
        dates,
        ignored,
        categorical,
        chosen,
        keys,
        expectations,
        snapshot_time,
        horizon,
        arm,
    )


def _find_snapshots(table: Table, names: list[str], dates: list[Column]) -> tuple[str, str] | None:
    """The id and the time, among those columns, by which the table is a series of snapshots."""
    for time, id_name in product(dates[:TRIED_COLUMNS], names[:TRIED_COLUMNS]):
        dated = Dated(table, entity_id(table, id_name), time.reading)
        with connect(table.workspace) as con:
            faults = find_id_faults(con, table, id_name, dated.observed_at)
        if faults == IdFaults() and are_snapshots(count_days(dated)):
            return id_name, time.name
    return None


def _filled_by_label(
    con: Connection, table: Table, names: Collection[str], labels: Labels
) -> dict[str, str]:
    """The columns, such as a date of cancelling, whose being blank gives the label away."""
    filled = {
        f"c{j}": f"count({as_text(table.location, name)}) / count(*)"
        for j, name in enumerate(names)
    }
    cells = aliased({"risklist_case": labels.is_case} | filled)
    query = f"select {cells} from {table.relation} group by all"
    shares = {row.pop("risklist_case"): np.array([*row.values()]) for row in fetch_all(con, query)}
    return {
        name: f"it is {'filled' if gap > 0 else 'blank'} just for cases, so it follows the event"
        for name, gap in zip(names, shares[True] - shares[False], strict=True)
        if abs(gap) >= TELLING_GAP
    }


def _horizon(counts: list[Record]) -> tuple[int, str]:
    """Days enough to leave out the snapshots whose labels may not have settled."""
    days, short = [count["observed_on"] for count in counts], shortfall_of(counts)
    if short and short.factor > 1:
        why = f"the snapshots after {short.last_full_day} are short of events"
        return (days[-1] - short.last_full_day).days, why
    if len(days) < FEWEST_SNAPSHOTS:
        return 0, "the last snapshot has its share of events"
    gaps = np.diff([day.toordinal() for day in days])
    return int(np.quantile(gaps, 0.25)), "that is the time between snapshots"


def _labels(
    con: Connection, table: Table, label: str, positive: str | None, negative: Sequence[str]
) -> Labels:
    labels = read_labels(con, table, label, positive, negative)
    labels.require_two(label)
    if min(labels.cases, labels.controls) < FEWEST_CASES:
        raise RisklistError(
            f"{label} has {labels.listed()}; a model needs at least {FEWEST_CASES} of each."
        )
    return labels


def _holds_codes(census: Census) -> bool:
    numbers, words = count(census, NUMBER_SHAPES, distinct=True), census.get("text")
    if not words:
        return "padded" in census and census.keys() <= {"padded", "whole", "mark"}
    # A few plain words, such as "refused", do not make codes of hundreds of numbers.
    is_marked = numbers > FEW_NUMBERS * words.distinct_count and not re.search(r"\d", words.example)
    if words.distinct_count > MOST_MISSING_MARKS and not is_marked:
        return count(census, NUMBER_SHAPES) >= words.row_count or numbers > words.distinct_count
    # 3+ beside 0, 1 and 2 is a code; "about 27" beside hundreds of numbers is a slip.
    return 0 < numbers <= FEW_NUMBERS and any(c.isdigit() for c in words.example)


def _first_unique(con: Connection, table: Table, names: list[str]) -> str | None:
    return next((name for name in names if find_id_faults(con, table, name) == IdFaults()), None)
