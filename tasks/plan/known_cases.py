"""The scored people whose label says that the event has already happened."""

from dataclasses import dataclass
from datetime import date

from risklist.tasks.db import fetch_value, parquet
from risklist.tasks.lists.screening import NO_ONE
from risklist.tasks.past.past import Past
from risklist.tasks.plan.scores import Scores
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.store.results_file import reading


@dataclass(frozen=True)
class KnownCases:
    ids: str = NO_ONE  # A relation of entity_id.
    events: float = 0  # The sum of their risks, which no list can reach.


@step
def find_known_cases(
    run: Run, past: Past, scores: Scores, population: Source | None, day: date
) -> KnownCases:
    if not (file := population and past.known_cases(population, day)):
        return KnownCases()
    known = f"run_id = $run_id and entity_id in (from {parquet(file)})"
    with reading(run.study, run.scratch) as con:
        query = f"select coalesce(sum(risk), 0) from scores where {known}"
        return KnownCases(parquet(file), fetch_value(con, query, run_id=scores.run_id))
