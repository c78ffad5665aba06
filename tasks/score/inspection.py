"""The population with its features, for a person to look at."""

import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.models.data.features import Feature
from risklist.settings.study import Settings
from risklist.tasks.db import aliased
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.rows import Population
from risklist.tasks.store.models import champion_of, first_usable_day


@dataclass(frozen=True)
class Features:
    population: Population
    query: str
    warnings: tuple[str, ...]


def open_features(study: Settings, scratch: Path, as_of: date | None, *, as_text: bool) -> Features:
    """With the champion's features too. Unless `as_text`, a text file's cells are typed."""
    features = _champions_features(study, as_of)
    population = open_past(study, scratch).whole_population(as_of, features)
    location, id_name = population.location, population.id_name or "entity_id"
    cells = {name: sql.name(name) for name in location.types}
    if not as_text:
        texts = [name for name, kind in location.types.items() if kind == "VARCHAR"]
        codes = [*study.data.categorical, *population.recipes]
        cells |= population.for_condition([name for name in texts if name != id_name], codes)
    stalls = (silence.finding for silence in population.silences if silence.times_usual > 1)
    selected = aliased({id_name: ""} | cells | {id_name: population.entity_id})
    query = f"select {selected} from {population.relation}"
    return Features(population, query, (*population.warnings, *stalls))


def _champions_features(study: Settings, as_of: date | None) -> list[Feature]:
    """A model from a later day knows which categories became common."""
    champion = champion_of(study)
    if not champion or (as_of and as_of < first_usable_day(study, champion)):
        return []
    return list(map(Feature.from_data, json.loads(champion["features"])))
