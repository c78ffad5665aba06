"""Has Great Expectations judge a table, in memory that does not grow with its rows.

It sees a small table whole. Of a large one it sees every row a batch at a time, or a figure that
SQL has worked out from every row, or else a sample.
"""

import re
import secrets
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from risklist import sql
from risklist.errors import SettingsError
from risklist.tasks.checks.cells import Cells
from risklist.tasks.checks.gx_calls import Expectation, Validator, rows_meeting
from risklist.tasks.checks.own_expectations import TableExpectation
from risklist.tasks.checks.restating import FIGURES, as_figure, as_matches, as_z_scores, for_pandas
from risklist.tasks.db import (
    SQL_MISTAKES,
    MalformedInput,
    QueryError,
    aliased,
    fetch_value,
    headline,
    is_one_select,
    parquet,
    stream,
)
from risklist.tasks.sources.identity.repeated_keys import Keys, count_keys

BATCH_ROWS, WHOLE_ROWS = 250_000, 500_000
ABOUT_THE_HEADER = re.compile("expect_table_column|expect_column_to_exist")
COUNTS_DISTINCT = re.compile("unique_value_count|proportion_of_unique")
IN_ORDER = re.compile("increasing|decreasing")
IS_SOMEONES_VALUE = re.compile("_(min|max)_to")
UNFIT = "Great Expectations could not apply it. Check its arguments against the column's type."


@dataclass(frozen=True)
class ExpectationVerdict:
    """It holds counts and statistics, and never a cell's value."""

    passed: bool
    unexpected: int | None = None
    judged: int | None = None  # The rows that it applies to, which missing values are not.
    statistic: float | None = None
    sampled: int | None = None  # The sample's rows, if it did not see all.
    obstacle: str | None = None  # Why it could not be judged.


@dataclass
class Evaluator:
    cells: Cells
    validator: Validator
    scratch: Path

    def verdict(self, wanted: TableExpectation) -> ExpectationVerdict:
        try:
            verdict = self._judge(wanted)
        except SettingsError as error:
            return ExpectationVerdict(False, obstacle=str(error))
        except (*SQL_MISTAKES, MalformedInput):
            return ExpectationVerdict(False, obstacle=UNFIT)
        is_private = IS_SOMEONES_VALUE.search(wanted.expectation.type)
        return replace(verdict, statistic=None) if is_private else verdict

    def _judge(self, wanted: TableExpectation) -> ExpectationVerdict:
        expectation, kind = for_pandas(wanted.expectation), wanted.expectation.type
        if ABOUT_THE_HEADER.match(kind):
            return self._of_header(expectation)
        selected = self.cells.selected(wanted.expectation)
        rows, columns = self._rows(wanted.expectation, selected), [*map(sql.name, selected)]
        # Great Expectations has queries and like-patterns only for databases that it can reach.
        if query := expectation.kwargs.get("unexpected_rows_query"):
            return self._of_query(rows, query)
        if "like_pattern" in kind:
            return self._in_batches(*as_matches(rows, expectation))
        if "type" in kind:
            # A column has one type, which any of its values shows.
            filled = f"(from {rows} where {columns[0]} is not null limit 1000)"
            return ExpectationVerdict(self._whole(filled, expectation).passed)
        if self._is_small(rows):
            return self._whole(rows, expectation)
        if kind.endswith("to_be_unique"):
            keys = self._keys(rows, columns, expectation.kwargs.get("ignore_row_if"))
            return _mostly(expectation, keys.repeated_rows, keys.keyed_rows)
        if COUNTS_DISTINCT.search(kind):
            keys = self._keys(rows, columns, None)
            figure = keys.distinct_keys / (max(keys.keyed_rows, 1) if "proportion" in kind else 1)
            return self._whole(*as_figure(f"(select '{figure}'::double as found)", expectation))
        if kind in FIGURES:
            found = f"(select {FIGURES[kind].format(*columns)} as found from {rows})"
            return self._whole(*as_figure(found, expectation))
        if "z_scores" in kind:
            return self._in_batches(*as_z_scores(rows, expectation))
        if wanted.family == "rows" and "outliers" not in kind:
            return self._in_batches(rows, expectation)
        if "distinct_values" in kind and self._is_small(rows := f"(select distinct * from {rows})"):
            return self._whole(rows, expectation)
        sample = f"(from {rows} using sample reservoir({WHOLE_ROWS} rows) repeatable (0))"
        return replace(self._whole(sample, expectation), sampled=WHOLE_ROWS)

    def _rows(self, expectation: Expectation, selected: dict[str, str]) -> str:
        """Its columns, in the rows that its row_condition keeps."""
        if not expectation.kwargs.get("row_condition"):
            return self.cells.relation(selected)
        # The condition may read a column in another form than the one that is judged.
        aside = {f"risklist_{place}": cell for place, cell in enumerate(selected.values())}
        both = self.cells.relation(aside | self.cells.conditioning(expectation))
        # It may also compare a cell with its column's mean, so a small table is one batch.
        file = self.scratch / f"kept-{secrets.token_hex(4)}.parquet"
        with (
            stream(self.cells.con, f"from {both}", WHOLE_ROWS) as batches,
            pq.ParquetWriter(file, batches.schema) as kept,
        ):
            for batch in batches:
                kept.write(batch.take(rows_meeting(_as_frame(batch), expectation)))
        names = aliased(dict(zip(selected, aside, strict=True)))
        return f"(select {names or '*'} from {parquet(file)})"

    def _is_small(self, rows: str) -> bool:
        return bool(fetch_value(self.cells.con, f"select count(*) from {rows}") <= WHOLE_ROWS)

    def _of_header(self, expectation: Expectation) -> ExpectationVerdict:
        location = self.cells.source.location
        if column := expectation.kwargs.get("column"):
            spelt = {"column": location.find(column) or column}
            expectation = replace(expectation, kwargs={**expectation.kwargs, **spelt})
        return self._of_frame(pd.DataFrame(columns=list(location.types)), expectation)

    def _whole(self, rows: str, expectation: Expectation) -> ExpectationVerdict:
        with stream(self.cells.con, f"from {rows}", BATCH_ROWS) as batches:
            return self._of_frame(_as_frame(batches.read_all()), expectation)

    def _in_batches(self, rows: str, expectation: Expectation) -> ExpectationVerdict:
        unexpected, judged, last = 0, 0, pd.DataFrame()
        with stream(self.cells.con, f"from {rows}", BATCH_ROWS) as batches:
            for frame in map(_as_frame, batches):
                if len(last):
                    frame = pd.concat([last, frame], ignore_index=True)
                verdict = self._of_frame(frame, expectation)
                unexpected += verdict.unexpected or 0
                judged += (verdict.judged or 0) - len(last)
                if IN_ORDER.search(expectation.type):
                    last = frame.dropna().tail(1)  # For the step from one batch to the next.
        return _mostly(expectation, unexpected, judged)

    def _of_frame(self, frame: pd.DataFrame, expectation: Expectation) -> ExpectationVerdict:
        (outcome,) = self.validator.validate(frame, [expectation])
        if outcome.raised:
            raise SettingsError(UNFIT)
        result = outcome.result
        if expectation.type in FIGURES or COUNTS_DISTINCT.search(expectation.type):
            if (figure := result.get("observed_value")) is None:
                return ExpectationVerdict(outcome.success, obstacle="It has too few values.")
            statistic = float(figure) if isinstance(figure, Real) else None
            return ExpectationVerdict(outcome.success, statistic=statistic)
        # One about distinct values counts those, and no rows.
        if rows := result.get("element_count"):
            rows -= result.get("missing_count") or 0
        return ExpectationVerdict(outcome.success, result.get("unexpected_count"), rows)

    def _keys(self, rows: str, columns: list[str], ignore_row_if: str | None) -> Keys:
        filled = [f"{column} is not null" for column in columns]
        counted = {"never": "true", "any_value_is_missing": " and ".join(filled)}
        has_key = counted.get(ignore_row_if or "", " or ".join(filled))
        con, row_count = self.cells.con, self.cells.source.row_count
        return count_keys(con, rows, columns, row_count, self.scratch, has_key=has_key)

    def _of_query(self, rows: str, query: str) -> ExpectationVerdict:
        con, query = self.cells.con, query.replace("{batch}", "risklist_batch").strip().rstrip(";")
        try:
            if not is_one_select(con, query):
                raise SettingsError("Its query must be one select.")
            batch = f"with risklist_batch as not materialized (from {rows})"
            unexpected = fetch_value(con, f"{batch} select count(*) from (\n{query}\n)")
        except QueryError as error:
            raise SettingsError(f"Its query failed: {headline(error)!r}") from None
        return ExpectationVerdict(not unexpected, unexpected, self.cells.source.row_count)


def _as_frame(rows: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    """With a missing value, integers become floats, unless long ids would then run together."""
    gapped = [
        cells for cells in rows.columns if pa.types.is_integer(cells.type) and cells.null_count
    ]
    is_long = any((pc.max(pc.abs(cells)).as_py() or 0) > 2**53 for cells in gapped)
    return pd.DataFrame(rows.to_pandas(integer_object_nulls=is_long))


def _mostly(expectation: Expectation, unexpected: int, judged: int) -> ExpectationVerdict:
    passed = not judged or (judged - unexpected) / judged >= expectation.kwargs.get("mostly", 1)
    return ExpectationVerdict(passed, unexpected, judged)
