"""Runs checks as a Great Expectations suite. No other module imports Great Expectations.

It cannot query DuckDB, so figures are aggregated in SQL and the small frame is validated.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from risklist.errors import CheckError, RisklistError
from risklist.tasks.runs.run import Run
from risklist.tasks.store.records import CheckResult, Severity

LISTED_FAILURES = 5


@dataclass(frozen=True)
class Check:
    name: str
    observed: float
    message: str  # What to say if it does not pass.
    low: float | None = None
    high: float | None = None
    severity: Severity = "fail"

    @property
    def is_set(self) -> bool:
        return self.low is not None or self.high is not None

    @property
    def expected(self) -> str:
        if not self.is_set:
            return "no range is set"
        if self.low is None or self.high is None:
            return f"at most {self.high:.10g}" if self.low is None else f"at least {self.low:.10g}"
        return f"{self.low:.10g}" + ("" if self.low == self.high else f" to {self.high:.10g}")

    def result(self, passed: bool | None) -> CheckResult:
        message, observed = self.message if passed is False else None, float(self.observed)
        return CheckResult(self.name, passed, observed, self.expected, self.severity, message)


def enforce(run: Run, suite: str, listed: Iterable[Check]) -> None:
    """Record the checks, and stop the run if one of severity fail does not pass."""
    every = list(listed)
    checks = [check for check in every if check.is_set]
    run.record_checks(check.result(None) for check in every if not check.is_set)
    verdicts = list(zip(checks, _validate(suite, checks), strict=True))
    run.record_checks(check.result(passed) for check, passed in verdicts)
    missed = [check for check, passed in verdicts if not passed]
    for text in _few([check.message for check in missed if check.severity == "warn"]):
        run.warn(text)
    if failures := _few([check.message for check in missed if check.severity == "fail"]):
        raise CheckError("\n".join(failures))


def _few(messages: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(messages))
    more = len(distinct) - LISTED_FAILURES
    return distinct[:LISTED_FAILURES] + [f"{more} more are in the checks table."] * (more > 0)


def _validate(name: str, checks: list[Check]) -> list[bool]:
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig
    from great_expectations.expectations.core.expect_column_values_to_be_between import (
        ExpectColumnValuesToBeBetween,
    )

    if not checks:
        return []
    # One expectation for each range, over all the checks that share it: each costs some time.
    ranges = defaultdict(list)
    for place, check in enumerate(checks):
        ranges[check.low, check.high].append(place)
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    suite, columns = gx.ExpectationSuite(name=name), {}
    for (low, high), places in ranges.items():
        column = f"{checks[places[0]].name.partition(':')[0]}_{places[0]}"
        columns[column] = pd.Series([checks[place].observed for place in places], places, float)
        expectation = ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high)
        suite.add_expectation(expectation)
    asset = context.data_sources.add_pandas("risklist").add_dataframe_asset(name)
    frame = {"dataframe": pd.DataFrame(columns)}
    batch = asset.add_batch_definition_whole_dataframe(name).get_batch(frame)
    # Great Expectations passes over NaN.
    failed = {place for place, check in enumerate(checks) if math.isnan(check.observed)}
    for result in batch.validate(suite, result_format="COMPLETE").results:
        if not result.success and not result.result.get("unexpected_index_list"):
            raise RisklistError(
                f"Great Expectations could not run a check: {result.exception_info}"
            )
        failed.update(result.result.get("unexpected_index_list") or ())
    return [place not in failed for place in range(len(checks))]
