"""The scored people whose label says that the event has already happened."""

from dataclasses import dataclass
from datetime import date

from risklist.tasks.db import parquet
from risklist.tasks.lists.screening import NO_ONE
from risklist.tasks.past.past import Past
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source


@dataclass(frozen=True)
class KnownCases:
    ids: str = NO_ONE  # A relation of entity_id.


@step
def find_known_cases(past: Past, population: Source | None, day: date) -> KnownCases:
    if not (file := population and past.known_cases(population, day)):
        return KnownCases()
    return KnownCases(parquet(file))
