"""Runs the built-in checks as named Great Expectations suites, and acts on any check's result."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from risklist.errors import CheckError, RisklistError
from risklist.tasks.checks.gx_calls import (
    Expectation,
    Outcome,
    Validator,
    save_validation,
    write_data_docs,
)
from risklist.tasks.runs.run import Run
from risklist.tasks.store.records import CheckResult, Severity
from risklist.wording.check_meanings import check_meaning

LISTED_FAILURES = 5


@dataclass(frozen=True)
class Check:
    name: str
    observed: float
    message: str  # What to say if it does not pass.
    low: float | None = None
    high: float | None = None
    severity: Severity = "fail"
    warning: str = ""  # One line for several checks, to warn with in place of each one's message.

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
    """Validate the checks as the suite risklist_SUITE, and act on the results."""
    checks = list(listed)
    passed = _validate(run, f"risklist_{suite}", [check for check in checks if check.is_set])
    results = [check.result(passed.get(check.name)) for check in checks]
    act_on(run, results, {check.name: check.warning for check in checks})


def act_on(run: Run, results: Sequence[CheckResult], shared: Mapping[str, str] = {}) -> None:
    """Record the results, and stop the run if one of severity fail does not pass."""
    run.record_checks(results)
    missed = [result for result in results if result.passed is False]
    warned = [shared.get(r.name) or r.message or "" for r in missed if r.severity == "warn"]
    for text in _few(warned):
        run.warn(text)
    if failures := _few([r.message or "" for r in missed if r.severity == "fail"]):
        raise CheckError("\n".join(failures))


def _few(messages: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(messages))
    more = len(distinct) - LISTED_FAILURES
    return distinct[:LISTED_FAILURES] + [f"{more} more are in the checks table."] * (more > 0)


def _validate(run: Run, suite: str, checks: list[Check]) -> dict[str, bool]:
    if not checks:
        return {}
    # Each expectation costs some time, so features that share a range share one, as its rows.
    alike = defaultdict(list)
    for check in sorted(checks, key=lambda check: not check.name.startswith("prevalence")):
        alike[check.name.partition(":")[0], check.expected, check.severity].append(check)
    groups = list(alike.values())
    expectations = list(map(_expectation, groups))
    frame = pd.DataFrame(
        {
            expectation.kwargs["column"]: pd.Series(
                [check.observed for check in group], dtype=float
            )
            for expectation, group in zip(expectations, groups, strict=True)
        }
    )
    passed = {}
    outcomes = Validator(suite).validate(frame, expectations, detail="COMPLETE")
    for group, outcome in zip(groups, outcomes, strict=True):
        if outcome.raised:
            raise RisklistError(
                f"Great Expectations could not run the check {group[0].name}. Run with --verbose "
                "to see why."
            )
        failed = outcome.result.get("unexpected_index_list") or ()
        for place, check in enumerate(group):
            # Great Expectations passes over NaN.
            passed[check.name] = place not in failed and not math.isnan(check.observed)
    shown = (
        (
            _expectation([check]),
            Outcome(passed[check.name], {"observed_value": float(check.observed)}),
        )
        for group in groups
        for check in group
    )
    keep_for_docs(run, suite, shown)
    return passed


def _expectation(group: list[Check]) -> Expectation:
    first, kind = group[0], group[0].name.partition(":")[0]
    column = first.name + f" and {len(group) - 1} more" * (len(group) > 1)
    return Expectation(
        "expect_column_values_to_be_between",
        {"column": column, "min_value": first.low, "max_value": first.high},
        "critical" if first.severity == "fail" else "warning",
        check_meaning(kind, first.expected),
    )


def keep_for_docs(run: Run, suite: str, found: Iterable[tuple[Expectation, Outcome]]) -> None:
    if run.flow == "check":
        save_validation(run.scratch / "validations", suite, found)


def write_docs(run: Run, to: Path) -> None:
    try:
        write_data_docs(run.scratch / "validations", to, run_name=f"{run.study.name}-{run.run_id}")
    except OSError as error:
        raise RisklistError(f"Cannot write Data Docs to {to}: {error.strerror}.") from error
