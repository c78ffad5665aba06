"""Writes a run, and its results if it has any, to the results file in one transaction."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Literal

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, Record, exactly, execute, fetch_all, fetch_value
from risklist.tasks.store.findings import renew_pools
from risklist.tasks.store.records import Results, RunFacts, RunRecord
from risklist.tasks.store.results_file import writing

Status = Literal["running", "succeeded", "failed"]

DIED = "The run died before it could publish; a later run found it abandoned."


def publish_run(
    study: Settings,
    record: RunRecord,
    status: Status,
    results: Results | None = None,
    *,
    unpublished: Sequence[RunRecord] = (),
    patient: bool = True,
) -> None:
    """`unpublished` are earlier runs that died, or were locked out of the file."""
    with writing(study, patient=patient) as con:
        for earlier in unpublished:
            _insert_run(con, replace(earlier, error=earlier.error or DIED), "failed", None)
        abandoned = {"study": study.name, "run_id": record.run_id, "error": DIED}
        execute(con, sql.load("store/fail_abandoned"), **abandoned)
        _insert_run(con, record, status, results)


def _insert_run(
    con: Connection, record: RunRecord, status: Status, results: Results | None
) -> None:
    run_id = record.run_id
    execute(con, sql.load("store/delete_running"), run_id=run_id)
    # A run that was killed or retried just after it published has its final row already.
    if fetch_all(con, sql.load("store/runs"), study=record.study, run_id=run_id):
        return
    if results:
        _insert_results(con, record, results)
    fields = asdict(record) | asdict(results.facts if results else RunFacts())
    if checks := list(fields.pop("checks")):
        execute(con, sql.load("store/insert_checks"), run_id=run_id, checks=checks)
    finished_at = None if status == "running" else fetch_value(con, sql.load("store/next_finish"))
    fields |= {"status": status, "finished_at": finished_at, "warnings": list(record.warnings)}
    execute(con, sql.load("store/insert_row", table_name="runs"), fields=fields)
    if results and record.flow == "outcomes":
        renew_pools(con, record.study, run_id)


def _insert_results(con: Connection, record: RunRecord, results: Results) -> None:
    run_id = record.run_id
    if any(file.stem == "health" for file in results.tables):
        for table in ("health", "health_bins"):
            query = sql.load("store/delete_health", table_name=table)
            execute(con, query, scores_run_id=results.facts.scores_run_id)
    for file in results.tables:
        query = sql.load("store/insert_staged", table_name=sql.name(file.stem))
        execute(con, query, run_id=run_id, file=exactly(file))
    if results.scores:
        strata = fetch_all(con, sql.load("store/cut_offs"), run_id=run_id)
        # Ordered inserts buffer rows; this one must fit the memory limit at any size.
        con.execute("set preserve_insertion_order = false")
        # Trying these on every block takes half of the time. The table cannot name its own kinds:
        # those of one storage format are refused in another, and the file may be the user's.
        con.execute("set disabled_compression_methods = 'alp,alprd,bitpacking,dictionary,zstd'")
        query = sql.load("store/insert_scores", stratum=_stratum_of_risk(strata))
        execute(con, query, run_id=run_id, files=[*map(exactly, results.scores)])
    if results.promotion:
        model = {"study": record.study, "model_id": results.facts.model_id, "run_id": run_id}
        execute(con, sql.load("store/insert_promotion"), reason=results.promotion, **model)


def _stratum_of_risk(strata: list[Record]) -> str:
    """A binary search of the cut-offs, as one expression."""
    if len(strata) == 1:
        return f"{strata[0]['top_fraction']}::decimal(7, 6)"
    upper, lower = strata[: len(strata) // 2], strata[len(strata) // 2 :]
    cut = sql.literal(upper[-1]["min_risk"])
    return f"if(risk >= {cut}, {_stratum_of_risk(upper)}, {_stratum_of_risk(lower)})"
