"""Puts expectations to a source, as a run does."""

from functools import cache

from risklist.tasks.checks.cells import Cells
from risklist.tasks.checks.gx_calls import Expectation, Validator, parsed
from risklist.tasks.checks.own_expectations import TableExpectation
from risklist.tasks.checks.own_verdicts import Evaluator
from risklist.tasks.db import connect

validator = cache(Validator)


def judged(source, expectations, codes=()):
    """Each expectation is its type and its arguments."""
    with connect(source.workspace) as con:
        evaluator = Evaluator(
            Cells(con, source, codes), validator("test"), source.workspace.scratch
        )
        verdicts = []
        for kind, given in expectations:
            kwargs, family = parsed(Expectation(kind, given))
            wanted = TableExpectation(Expectation(kind, kwargs), family, "history")
            verdicts.append(evaluator.verdict(wanted))
    return verdicts
