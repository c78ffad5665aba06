"""Keeps each scored row's person and audited groups: the population will have moved on by the time
that an opt-out or an outcome comes back."""

from pathlib import Path

from risklist import sql
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.db import connect, fetch_value, parquet, select_from, write_parquet
from risklist.tasks.past.rows import Population
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step


@step
def stage_groups(run: Run, population: Population) -> tuple[Path, ...]:
    data, files = run.study.data, []
    with connect(population.workspace) as con:
        if data.person:
            files.append(file := run.staged("persons"))
            ids = {"person_id": population.person_id(data.person)}
            persons = select_from(population.relation, entity_id=population.entity_id, **ids)
            write_parquet(con, f"from {persons}", file)
            missing = fetch_value(con, f"select count(*) - count(person_id) from {parquet(file)}")
            absent = (
                f"{data.person} is missing in {missing:,} rows of population; every row needs one."
            )
            enforce(run, "persons", [Check("population_persons_present", missing, absent, high=0)])
        if data.audit:
            files.append(file := run.staged("scored_groups"))
            cells = {
                f"c{j}": population.as_group(n, "data.audit") for j, n in enumerate(data.audit)
            }
            groups = select_from(population.relation, entity_id=population.entity_id, **cells)
            write_parquet(
                con, sql.load("score/audited_groups", groups=groups), file, names=list(data.audit)
            )
    population.require_unchanged()
    return tuple(files)
