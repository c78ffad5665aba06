"""Judges a table against the user's expectations, in memory that does not grow with its rows.

One about single rows sees them all, a batch at a time. Repeats and most statistics are worked out
in SQL from every row. What is left sees a table whole if it is small, and else a sample.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from risklist import sql
from risklist.errors import SettingsError
from risklist.tasks.checks.cells import Cells, frames
from risklist.tasks.checks.gx_calls import Expectation, Outcome, Validator, rows_meeting
from risklist.tasks.checks.mentions import columns_of
from risklist.tasks.checks.own_expectations import TableExpectation
from risklist.tasks.db import (
    QueryError,
    aliased,
    fetch_all,
    fetch_frame,
    fetch_value,
    headline,
    is_one_select,
    parquet,
)
from risklist.tasks.sources.identity.repeated_keys import Keys, count_keys

SAMPLE_ROWS = 500_000
BETWEEN = "expect_column_values_to_be_between"
BOUNDS = ("min_value", "max_value", "strict_min", "strict_max")
CONDITION = ("row_condition", "condition_parser")
STATISTICS = {
    "expect_column_max_to_be_between": "max({})",
    "expect_column_mean_to_be_between": "avg({})",
    "expect_column_min_to_be_between": "min({})",
    "expect_column_proportion_of_non_null_values_to_be_between": "count({}) / count(*)",
    "expect_column_stdev_to_be_between": "stddev_samp({})",
    "expect_column_sum_to_be_between": "sum({})::double",
    "expect_table_row_count_to_be_between": "count(*)",
    "expect_table_row_count_to_equal": "count(*)",
}
UNIQUE = ("expect_column_values_to_be_unique", "expect_compound_columns_to_be_unique")
COUNTS_DISTINCT = re.compile("unique_value_count|proportion_of_unique")
ABOUT_THE_HEADER = re.compile("expect_table_column|expect_column_to_exist")
IN_ORDER = re.compile("increasing|decreasing")
# They judge single rows, but against the whole column.
NOT_ROW_BY_ROW = re.compile("outliers|type")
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

    def verdicts(self, wanted: Sequence[TableExpectation]) -> list[ExpectationVerdict]:
        found: dict[int, ExpectationVerdict] = {}
        # Expectations that read the same columns share one pass over them.
        streamed: dict[str, dict[int, Expectation]] = defaultdict(dict)
        for place, placement in enumerate(wanted):
            expectation = _for_pandas(placement.expectation)
            try:
                if ABOUT_THE_HEADER.match(expectation.type):
                    found[place] = self._of_header(expectation)
                    continue
                relation = self._rows_for(placement.expectation, place)
                if "z_scores" in expectation.type:
                    expectation = self._as_range(relation, expectation)
                if (
                    placement.family == "rows"
                    and expectation.type not in UNIQUE
                    and not NOT_ROW_BY_ROW.search(expectation.type)
                ):
                    streamed[relation][place] = expectation
                else:
                    found[place] = self._of_whole(relation, expectation)
            except SettingsError as error:
                found[place] = ExpectationVerdict(False, obstacle=str(error))
        for relation, expectations in streamed.items():
            found |= zip(
                expectations, self._of_rows(relation, [*expectations.values()]), strict=True
            )
        return [found[place] for place in range(len(wanted))]

    def _of_header(self, expectation: Expectation) -> ExpectationVerdict:
        location = self.cells.source.location
        if column := expectation.kwargs.get("column"):
            spelt = {"column": location.find(column) or column}
            expectation = replace(expectation, kwargs={**expectation.kwargs, **spelt})
        return self._of_frame(pd.DataFrame(columns=list(location.types)), expectation)

    def _of_frame(self, frame: pd.DataFrame, expectation: Expectation) -> ExpectationVerdict:
        (outcome,) = self.validator.validate(frame, [expectation])
        if outcome.raised:
            return ExpectationVerdict(False, obstacle=UNFIT)
        return ExpectationVerdict(outcome.success, *_counts(outcome))

    def _rows_for(self, expectation: Expectation, place: int) -> str:
        """Its columns, in the rows that its row_condition keeps."""
        cells, selected = self.cells, self.cells.selected(expectation)
        if not expectation.kwargs.get("row_condition"):
            return cells.relation(selected)
        # The condition may read a column in another form than the one that is judged.
        aside = {f"risklist_{n}": cell for n, cell in enumerate(selected.values())}
        files: list[Path] = []
        with frames(cells.con, cells.relation(aside | cells.conditioning(expectation))) as batches:
            for frame in batches:
                try:
                    kept = rows_meeting(frame, expectation)
                except Exception:  # It raises many kinds, and may quote a cell.
                    raise SettingsError("Its row_condition does not fit the table.") from None
                files.append(self.scratch / f"kept-{place}-{len(files)}.parquet")
                kept.to_parquet(files[-1], index=False)
        if not files:
            return cells.relation(selected)
        united = parquet(*files).removesuffix(")") + ", union_by_name = true)"
        return f"(select {aliased(dict(zip(selected, aside, strict=True))) or '*'} from {united})"

    def _of_rows(self, relation: str, expectations: list[Expectation]) -> list[ExpectationVerdict]:
        totals, unfit = [[0, 0] for _ in expectations], set()
        is_ordered = any(IN_ORDER.search(expectation.type) for expectation in expectations)
        last = None
        with frames(self.cells.con, relation) as batches:
            for frame in batches:
                for place, outcome in enumerate(self.validator.validate(frame, expectations)):
                    unexpected, judged = _counts(outcome)
                    if outcome.raised or unexpected is None:
                        unfit.add(place)
                    totals[place][0] += unexpected or 0
                    totals[place][1] += judged or 0
                if is_ordered and len(filled := frame.dropna()):
                    # The step from one batch to the next.
                    seam = pd.concat([last, filled.head(1)], ignore_index=True)
                    for place, expectation in enumerate(expectations):
                        if IN_ORDER.search(expectation.type):
                            totals[place][0] += self._of_frame(seam, expectation).unexpected or 0
                    last = filled.tail(1)
        return [
            ExpectationVerdict(False, obstacle=UNFIT)
            if place in unfit
            else _mostly(expectation, *totals[place])
            for place, expectation in enumerate(expectations)
        ]

    def _of_whole(self, relation: str, expectation: Expectation) -> ExpectationVerdict:
        con, kind = self.cells.con, expectation.type
        columns = [sql.name(name) for name in columns_of(expectation)]
        if kind in UNIQUE:
            keys = self._keys(relation, columns, expectation.kwargs.get("ignore_row_if"))
            return _mostly(expectation, keys.repeated_rows, keys.keyed_rows)
        if COUNTS_DISTINCT.search(kind):
            keys = self._keys(relation, columns, None)
            rows = max(keys.keyed_rows, 1) if "proportion" in kind else 1
            return self._of_statistic(keys.distinct_keys / rows, expectation)
        if kind in STATISTICS:
            found = fetch_value(con, f"select {STATISTICS[kind].format(*columns)} from {relation}")
            return self._of_statistic(found, expectation)
        if query := expectation.kwargs.get("unexpected_rows_query"):
            return self._of_query(relation, query)
        if "type" in kind:
            # A column has one type, which any of its values shows.
            filled = f"from {relation} where {columns[0]} is not null limit 1000"
            verdict = self._of_frame(fetch_frame(con, filled), expectation)
            return ExpectationVerdict(verdict.passed, obstacle=verdict.obstacle)
        if "distinct_values" in kind:
            relation = f"(select distinct {columns[0]} from {relation})"
        is_large = fetch_value(con, f"select count(*) from {relation}") > SAMPLE_ROWS
        sample = f" using sample reservoir({SAMPLE_ROWS} rows) repeatable (0)" * is_large
        verdict = self._of_frame(fetch_frame(con, f"from {relation}{sample}"), expectation)
        return replace(verdict, sampled=SAMPLE_ROWS if is_large else None)

    def _keys(self, relation: str, columns: list[str], ignore_row_if: str | None) -> Keys:
        filled = [f"{column} is not null" for column in columns]
        counted = {"never": "true", "any_value_is_missing": " and ".join(filled)}
        has_key = counted.get(ignore_row_if or "", " or ".join(filled))
        con, row_count = self.cells.con, self.cells.source.row_count
        return count_keys(con, relation, columns, row_count, self.scratch, has_key=has_key)

    def _of_statistic(self, found: Any, expectation: Expectation) -> ExpectationVerdict:
        # Great Expectations would pass over a missing value.
        if pd.isna(found):
            return ExpectationVerdict(False, obstacle="The column has too few values.")
        bounds = {key: value for key, value in expectation.kwargs.items() if key in BOUNDS}
        if (exact := expectation.kwargs.get("value")) is not None:
            bounds = {"min_value": exact, "max_value": exact}
        verdict = ExpectationVerdict(True)
        if any(bounds.get(key) is not None for key in BOUNDS[:2]):
            between = Expectation(BETWEEN, {"column": "found", **bounds})
            verdict = self._of_frame(pd.DataFrame({"found": [found]}), between)
        statistic = None if IS_SOMEONES_VALUE.search(expectation.type) else float(found)
        return ExpectationVerdict(verdict.passed, statistic=statistic, obstacle=verdict.obstacle)

    def _of_query(self, relation: str, query: str) -> ExpectationVerdict:
        con, query = self.cells.con, query.replace("{batch}", "risklist_batch").strip().rstrip(";")
        try:
            if not is_one_select(con, query):
                raise SettingsError("Its query must be one select.")
            batch = f"with risklist_batch as not materialized (from {relation})"
            unexpected = fetch_value(con, f"{batch} select count(*) from (\n{query}\n)")
        except QueryError as error:
            raise SettingsError(f"Its query failed: {headline(error)!r}") from None
        return ExpectationVerdict(not unexpected, unexpected, self.cells.source.row_count)

    def _as_range(self, relation: str, expectation: Expectation) -> Expectation:
        """A z-score is against the whole column's mean, and not a batch's."""
        kwargs, column = expectation.kwargs, sql.name(expectation.kwargs["column"])
        query = f"select avg({column}) as mean, stddev_samp({column}) as spread from {relation}"
        (found,) = fetch_all(self.cells.con, query)
        if not found["spread"]:
            raise SettingsError("The column has too few different values.")
        reach = kwargs["threshold"] * found["spread"]
        bounds = {"max_value": found["mean"] + reach, "strict_max": True, "strict_min": True}
        if kwargs["double_sided"]:
            bounds["min_value"] = found["mean"] - reach
        kept = {key: value for key, value in kwargs.items() if key in ("column", "mostly")}
        return Expectation(BETWEEN, kept | bounds)


def _counts(outcome: Outcome) -> tuple[int | None, int | None]:
    if (unexpected := outcome.result.get("unexpected_count")) is None:
        return None, None
    if (rows := outcome.result.get("element_count")) is None:
        return int(unexpected), None  # It counts different values, and not rows.
    return int(unexpected), int(rows - (outcome.result.get("missing_count") or 0))


def _mostly(expectation: Expectation, unexpected: int, judged: int) -> ExpectationVerdict:
    passed = not judged or (judged - unexpected) / judged >= expectation.kwargs.get("mostly", 1)
    return ExpectationVerdict(passed, unexpected, judged)


def _for_pandas(expectation: Expectation) -> Expectation:
    """Days become times in UTC, as columns hold them, and SQL's patterns regular expressions.

    The condition goes, since it is applied beforehand.
    """

    def as_time(value: object) -> object:
        if not isinstance(value, date):
            return value
        time = pd.Timestamp(value)
        return (time.tz_convert(None) if time.tz else time).to_pydatetime()

    def as_regex(like: str) -> str:
        return "(?s)^" + "".join({"%": ".*", "_": "."}.get(c) or re.escape(c) for c in like) + "$"

    kwargs = {
        key: as_time(value) for key, value in expectation.kwargs.items() if key not in CONDITION
    }
    if "like_pattern" in kwargs:
        kwargs["regex"] = as_regex(str(kwargs.pop("like_pattern")))
    if "like_pattern_list" in kwargs:
        kwargs["regex_list"] = list(map(as_regex, expectation.kwargs["like_pattern_list"]))
        del kwargs["like_pattern_list"]
    return replace(
        expectation, type=expectation.type.replace("like_pattern", "regex"), kwargs=kwargs
    )
