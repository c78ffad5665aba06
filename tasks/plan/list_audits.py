"""Who is on a plan's lists, and who a list that long would miss, group by group."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from risklist import sql
from risklist.tasks.db import fetch_value, parquet, select_from
from risklist.tasks.plan.known_cases import KnownCases
from risklist.tasks.plan.scores import Scores
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.results_file import reading
from risklist.tasks.store.stored_audits import audit_model, audit_people

# Risks cannot be set against themselves.
OF_OUTCOMES = "^observed_expected|calibration_gap"


@step
def audit_lists(
    run: Run, scores: Scores, known: KnownCases, lists: Sequence[Path]
) -> tuple[Path, ...]:
    columns = run.study.data.audit
    with reading(run.study, run.scratch) as con:
        scored = f"scores where run_id = {sql.literal(scores.run_id)}"
        scored += f" and entity_id not in (from {known.ids})"
        is_listed = f"entity_id in (select entity_id from {parquet(*lists)})"
        cells = {"entity_id": "entity_id", "risk": "risk", "event": "risk", "is_listed": is_listed}
        people = select_from(scored, **cells)
        top = fetch_value(con, f"select avg(is_listed::double) from {people}")
        listed = audit_people(con, people, scores.run_id, columns).assign(basis="expected")
        held = audit_model(con, scores.model_id, columns, top)
    for table, what, fix in (
        (held, "The model was trained", "Train one, and promote it if need be,"),
        (listed, "The scores were made", "Run `risklist score`"),
    ):
        if absent := [name for name in columns if name not in set(table["column_name"])]:
            run.warn(f"{what} before data.audit had {', '.join(absent)}. {fix} to audit that.")
    listed = listed.drop(columns=listed.filter(regex=OF_OUTCOMES).columns)
    return run.stage_tables({"audits": pd.concat([held, listed])})
