"""Moves a run's record and staged tables into the results file, in one transaction."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path

from risklist import sql
from risklist.tasks.db import Connection, LockedError, Record, exactly, rows, value
from risklist.tasks.runs.run import Run, read_json
from risklist.tasks.store.results_file import writing

log = logging.getLogger(__name__)

DIED = "The run died before it could publish; a later run found it abandoned."


def publish_status(run: Run, status: str, *, patient: bool) -> None:
    with _entering(run, status, patient=patient):
        pass


def publish_results(run: Run) -> None:
    run.seal()
    try:
        with _entering(run, "succeeded", patient=True) as con:
            # A fault just after the commit brings the step here a second time.
            if not _is_final(con, run.record()):
                _insert_stage(con, run)
    except LockedError as error:
        kept = f"The work is kept, and the next `risklist {run.flow}` will publish it."
        raise LockedError(f"{error} {kept}") from None


@contextmanager
def _entering(run: Run, status: str, *, patient: bool) -> Iterator[Connection]:
    """Enter this run, and any earlier ones that died or were locked out."""
    earlier = [
        file for file in run.record_file.parent.glob("run-*.json") if file != run.record_file
    ]
    with writing(run.study, patient=patient) as con:
        for record in sorted(map(read_json, earlier), key=itemgetter("started_at")):
            _enter(con, {"error": DIED} | record, "failed")
        abandoned = {"study": run.study.name, "run_id": run.run_id, "error": DIED}
        con.execute(sql.load("results/fail_abandoned"), abandoned)
        yield con
        _enter(con, run.record(), status)
    for file in earlier if status == "running" else [*earlier, run.record_file]:
        file.unlink()


def _is_final(con: Connection, record: Record) -> bool:
    found = rows(con, sql.load("results/runs"), study=record["study"], run_id=record["run_id"])
    return any(run["status"] != "running" for run in found)


def _enter(con: Connection, record: Record, status: str) -> None:
    run_id = record["run_id"]
    con.execute(sql.load("results/delete_running"), {"run_id": run_id})
    # A run that was killed just after it published has its final row already.
    if _is_final(con, record):
        return
    checks = record.pop("checks")
    promotion, used_on = record.pop("promotion", None), record.pop("used_on", None)
    finished_at = None if status == "running" else value(con, sql.load("results/next_finish"))
    fields = record | {"status": status, "finished_at": finished_at}
    con.execute(sql.load("results/insert_row", table_name="runs"), {"fields": fields})
    if checks:
        listed = [check | {"run_id": run_id} for check in checks]
        con.execute(sql.load("results/insert_rows", table_name="checks"), {"listed": listed})
    if status == "succeeded" and promotion:
        promoted = {"study": record["study"], "model_id": record["model_id"], "reason": promotion}
        con.execute(sql.load("results/insert_promotion"), promoted | {"run_id": run_id})
    if status == "succeeded" and used_on:
        used = {"run_id": run_id, "campaign": None, "used_on": used_on}
        con.execute(sql.load("results/insert_used_lists"), used)


def _insert_stage(con: Connection, run: Run) -> None:
    for file in sorted(run.stage.glob("*.parquet")):
        query = sql.load("results/insert_staged", table_name=sql.name(file.stem))
        con.execute(query, {"run_id": run.run_id, "file": exactly(file)})
    if files := score_files(run):
        strata = rows(con, sql.load("results/cut_offs"), file=exactly(run.staged("lift_strata")))
        # Ordered inserts buffer rows; this one must fit the memory limit at any size.
        con.execute("set preserve_insertion_order = false")
        query = sql.load("results/insert_scores", stratum=_stratum_of_risk(strata))
        con.execute(query, {"run_id": run.run_id, "files": [exactly(file) for file in files]})


def score_files(run: Run) -> list[Path]:
    return sorted((run.stage / "scores").glob("*.parquet"))


def _stratum_of_risk(strata: list[Record]) -> str:
    """A binary search of the cut-offs, as one expression."""
    if len(strata) == 1:
        return f"{strata[0]['top_fraction']}::decimal(7, 6)"
    upper, lower = strata[: len(strata) // 2], strata[len(strata) // 2 :]
    cut = sql.literal(upper[-1]["min_risk"])
    return f"if(risk >= {cut}, {_stratum_of_risk(upper)}, {_stratum_of_risk(lower)})"
