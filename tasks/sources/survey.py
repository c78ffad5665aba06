"""A first look at a source: its label, its likely id and the columns that need a decision."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import sql
from risklist.errors import RisklistError
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Connection, Workspace, connect
from risklist.tasks.sources.ids import Labels, count_missing, count_repeats, entity_id, read_labels
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.tables import Source, open_source
from risklist.tasks.sources.types.cells import count, take_census
from risklist.tasks.sources.types.columns import read_columns
from risklist.tasks.sources.types.features import ID_NAME, reason_to_leave_out
from risklist.tasks.sources.types.numbers import NUMBER_SHAPES

SURVEYED_ROWS = 200_000
FEWEST_CASES = 10
# More kinds of word than this among numbers are codes, not ways to write "missing".
MOST_MISSING_MARKS = 3
FEW_NUMBERS = 20


@dataclass(frozen=True)
class Survey:
    is_file: bool
    label: str
    labels: Labels
    id: str | None
    dates: list[str]
    ignored: dict[str, str]  # Each column with its reason.
    categorical: dict[str, str]


def survey(
    text: str, database: Path | None, options: ReadOptions, label: str, positive: str | None
) -> Survey:
    with TemporaryDirectory() as scratch:
        workspace = Workspace(Path.cwd(), Path(scratch), database and database.resolve())
        origin = locate(workspace, text, options, [label])
        label = origin.require(label, "--label")
        source = open_source(workspace, origin)
        if not source.row_count:
            raise RisklistError(f"{origin.title} has no rows.")
        with connect(source.workspace) as con:
            labels = _labels(con, source, label, positive)
            names = [name for name in origin.types if name != label]
            categorical = {
                name: "its numbers look like codes"
                for name in names
                if _holds_codes(con, source, name)
            }
            named_id = _first_unique(con, source, [name for name in names if ID_NAME.search(name)])
            names = [name for name in names if name != named_id]
            columns = read_columns(
                con, source, {name: "category" if name in categorical else None for name in names}
            )
            ignored = {
                name: f"a {origin.types[name][:40]} cannot be a feature"
                for name in names
                if name not in columns
            }
            highest = min(2**64 - 1, 2**64 * SURVEYED_ROWS // source.row_count)
            some = sql.load(
                "score/spot_sample",
                selected="*",
                source=source.relation,
                highest=f"{highest}::ubigint",
            )
            con.execute(f"create temp table surveyed as {some}")
            for column in columns.values():
                if reason := reason_to_leave_out(con, "surveyed", column):
                    ignored[column.name] = reason
            found_id = named_id or _first_unique(
                con, source, [name for name in ignored if "an id" in ignored[name]]
            )
    ignored.pop(found_id or "", None)
    dates = [column.name for column in columns.values() if column.kind == "date"]
    categorical = {
        name: why for name, why in categorical.items() if name not in (found_id, *ignored)
    }
    return Survey(bool(origin.files), label, labels, found_id, dates, ignored, categorical)


def _labels(con: Connection, source: Source, label: str, positive: str | None) -> Labels:
    labels = read_labels(con, source, label, positive)
    labels.require_two(label)
    if min(labels.cases, labels.controls) < FEWEST_CASES:
        raise RisklistError(
            f"{label} has {labels.listed()}; a model needs at least {FEWEST_CASES} of each."
        )
    return labels


def _holds_codes(con: Connection, source: Source, name: str) -> bool:
    if source.origin.kind != "text":
        return False
    census = take_census(con, source, name)
    numbers, words = count(census, NUMBER_SHAPES, distinct=True), census.get("text")
    if not words:
        return "padded" in census and census.keys() <= {"padded", "whole", "mark"}
    if words.distinct_count > MOST_MISSING_MARKS:
        return count(census, NUMBER_SHAPES) >= words.row_count or numbers > words.distinct_count
    # 3+ beside 0, 1 and 2 is a code; "about 27" beside hundreds of numbers is a slip.
    return 0 < numbers <= FEW_NUMBERS and any(c.isdigit() for c in words.example)


def _first_unique(con: Connection, source: Source, names: list[str]) -> str | None:
    for name in names:
        key = entity_id(source, name, as_stored=True)
        if not count_missing(con, source, key) and not count_repeats(con, source, [key]):
            return name
    return None
