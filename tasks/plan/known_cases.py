"""The scored people whose label or outcome says that the event has already happened."""

from dataclasses import dataclass
from datetime import date

from risklist import sql
from risklist.tasks.db import parquet, write_parquet
from risklist.tasks.lists.screening import NO_ONE
from risklist.tasks.past.past import Past
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.store.results_file import reading


@dataclass(frozen=True)
class KnownCases:
    ids: str = NO_ONE  # A relation of entity_id.


@step
def find_known_cases(past: Past, population: Source | None, day: date) -> KnownCases:
    if not (file := population and past.known_cases(population, day)):
        return KnownCases()
    if not past.study.data.time:
        query = sql.load("plan/known_cases", labelled=parquet(file))
        values = {"study": past.study.name, "event": past.event.name, "event_case": past.event.case}
        file = file.with_name("known-and-recorded-cases.parquet")
        with reading(past.study, file.parent) as con:
            write_parquet(con, query, file, fingerprint=population.fingerprint, day=day, **values)
    return KnownCases(parquet(file))
