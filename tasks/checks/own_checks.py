"""Holds a run's tables to the user's own expectations."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from risklist.tasks.checks.cells import Cells
from risklist.tasks.checks.enforcing import act_on, keep_for_docs
from risklist.tasks.checks.gx_calls import Expectation, Outcome, Validator
from risklist.tasks.checks.mentions import COLUMN_KEYS, columns_of, written
from risklist.tasks.checks.own_expectations import TableExpectation
from risklist.tasks.checks.own_verdicts import Evaluator, ExpectationVerdict
from risklist.tasks.checks.restating import CONDITION
from risklist.tasks.db import connect
from risklist.tasks.past.rows import History, Rows
from risklist.tasks.runs.redaction import redacted
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.store.records import CheckResult, Severity

log = logging.getLogger(__name__)

LONGEST_ARGUMENT = 120


def check_expectations(
    run: Run, wanted: Sequence[TableExpectation], role: str, rows: Rows, *, with_inputs: bool = True
) -> None:
    """Check history or the population and, `with_inputs`, the tables of its timeline."""
    if wanted:
        judge_expectations(run, wanted, role, rows, with_inputs)


@step
def judge_expectations(
    run: Run, wanted: Sequence[TableExpectation], role: str, rows: Rows, with_inputs: bool
) -> None:
    tables = {role: rows, **(rows.inputs if with_inputs else {})}
    results: list[CheckResult] = []
    for table, source in tables.items():
        if of_table := [placement for placement in wanted if placement.table == table]:
            log.info("Checking %s against your expectations", table)
            results += _judge(run, table, source, of_table)
    act_on(run, results)


def _judge(
    run: Run, table: str, source: Source, wanted: list[TableExpectation]
) -> Iterator[CheckResult]:
    data, suite, names = run.study.data, f"your_{table}", Counter[str]()
    codes = [name for name in (data.id, data.person, source.id_name, *data.categorical) if name]
    with connect(source.workspace) as con:
        evaluator = Evaluator(Cells(con, source, codes), Validator(suite), run.scratch)
        verdicts = [evaluator.verdict(placement) for placement in wanted]
    shown = []
    for placement, verdict in zip(wanted, verdicts, strict=True):
        expectation = placement.expectation
        about = ".".join(filter(None, [table, ",".join(columns_of(expectation))]))
        names[name := f"{expectation.type}:{about}"] += 1
        is_drawn = isinstance(source, History) and source.is_drawn
        sampled = source.row_count if is_drawn else verdict.sampled
        sample = f"judged on a sample of {sampled:,} rows" if sampled else ""
        if verdict.judged == 0:
            sample = "no row to judge"
        yield _result(
            name + f" ({names[name]})" * (names[name] > 1), table, expectation, verdict, sample
        )
        shown.append((expectation, _for_docs(verdict, sample)))
    keep_for_docs(run, suite, shown)


def _result(
    name: str, table: str, expectation: Expectation, verdict: ExpectationVerdict, sample: str
) -> CheckResult:
    arguments = ", ".join(
        f"{key}={_short(value)}"
        for key, value in expectation.kwargs.items()
        if key not in (*COLUMN_KEYS, *CONDITION, "meta", "notes") and value is not None
    )
    if condition := expectation.kwargs.get("row_condition"):
        arguments += f"{', ' * bool(arguments)}where {written(condition)[:LONGEST_ARGUMENT]}"
    bare = expectation.type.removeprefix("expect_").replace("_", " ")
    expected = "; ".join(filter(None, [arguments or bare, sample]))
    columns = " and ".join(columns_of(expectation))
    message = f"{columns}{' in ' * bool(columns)}{table} fails {expectation.type}"
    if details := "; ".join(filter(None, [expectation.description, arguments, sample])):
        message += f" ({details})"
    if verdict.obstacle:
        # The report shows this, and holds no cell value.
        message += f". {redacted(verdict.obstacle)}"
    elif verdict.unexpected and verdict.judged is None:
        message += f" in {verdict.unexpected:,} of its different values."
    elif verdict.unexpected:
        message += f" in {verdict.unexpected:,} of {verdict.judged:,} rows."
    else:
        message += "." if verdict.statistic is None else f": it is {verdict.statistic:,.10g}."
    severity: Severity = "fail" if expectation.severity == "critical" else "warn"
    if severity == "fail":
        message += " Fix the data, or change the expectation or its severity."
    observed = verdict.statistic if verdict.unexpected is None else verdict.unexpected
    return CheckResult(
        name, verdict.passed, observed, expected, severity, None if verdict.passed else message
    )


def _short(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= LONGEST_ARGUMENT else f"{text[:LONGEST_ARGUMENT]}…"


def _for_docs(verdict: ExpectationVerdict, sample: str) -> Outcome:
    result: dict[str, object] = {}
    if verdict.unexpected is not None and verdict.judged is not None:
        share = 100 * verdict.unexpected / (verdict.judged or 1)
        result = {
            "element_count": verdict.judged,
            "unexpected_count": verdict.unexpected,
            "unexpected_percent": share,
        }
    if note := "could not be judged" if verdict.obstacle else sample:
        result["observed_value"] = note
    elif verdict.statistic is not None:
        result["observed_value"] = verdict.statistic
    return Outcome(verdict.passed, result)
