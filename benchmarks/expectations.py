"""Finds one bad row and one repeated key: python benchmarks/expectations.py ROWS"""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist.settings.loading import load_study
from risklist.tasks.checks.cells import Cells
from risklist.tasks.checks.gx_calls import Validator
from risklist.tasks.checks.own_expectations import find_expectations
from risklist.tasks.checks.own_verdicts import Evaluator
from risklist.tasks.db import Workspace, connect, write_parquet
from risklist.tasks.past.opening import open_past
from risklist.tasks.sources.source import open_source

STUDY = """
data = { history = "rows.parquet", label = "event" }
checks.expect = [
  { type = "expect_column_values_to_be_between", column = "age", max_value = 120, on = "history" },
  { type = "expect_column_values_to_be_unique", column = "card", on = "history" },
]
"""
ROWS = """
select
    range % 50 = 0 as event,
    if(range = $rows - 2, 999, range % 90) as age,
    if(range = $rows - 1, 0, range) as card
from range($rows)
"""


def main(rows: int, folder: Path) -> None:
    (folder / "study.toml").write_text(STUDY, encoding="utf-8")
    study = load_study(folder / "study.toml")
    workspace = Workspace.of(study, folder)
    with connect(workspace) as con:
        write_parquet(con, ROWS, folder / "rows.parquet", rows=rows)
        source = open_source(workspace, open_past(study).finders("history")["history"]())
        evaluator = Evaluator(Cells(con, source, []), Validator("benchmark"), folder)
        for wanted in find_expectations(study):
            start = time.process_time()
            verdict = evaluator.verdict(wanted)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"{wanted.expectation.type}: {verdict.unexpected} of {verdict.judged:,} rows, "
                f"{time.process_time() - start:.1f} CPU-s, peak {peak:,.0f} MB"
            )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(int(sys.argv[1]), Path(scratch))
