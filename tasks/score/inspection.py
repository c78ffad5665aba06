"""The population with its features, for a person to look at."""

import json
from dataclasses import dataclass
from datetime import date

from risklist import sql
from risklist.models.data.features import Feature
from risklist.settings.study import Settings
from risklist.tasks.db import Workspace, aliased
from risklist.tasks.past.study_sources import open_population
from risklist.tasks.past.timeline.building import Built, build_population
from risklist.tasks.past.timeline.feature_set import is_offered
from risklist.tasks.past.timeline.timeline_tables import open_tables
from risklist.tasks.sources.source import Source
from risklist.tasks.store.models import champion_of, first_usable_day


@dataclass(frozen=True)
class Features:
    population: Source
    query: str
    warnings: tuple[str, ...]


def open_features(
    study: Settings, workspace: Workspace, as_of: date | None, *, as_text: bool
) -> Features:
    """With the champion's features too. Unless `as_text`, a text file's cells are typed."""
    if study.timeline:
        tables, model = open_tables(study, workspace), _champions_features(study, as_of)
        population: Source = build_population(tables, as_of, model, defaults=True)
    else:
        population = open_population(study, workspace, as_of=as_of)
    location, warnings = population.location, population.warnings
    cells = {name: sql.name(name) for name in location.types}
    id_name = population.id_name or "entity_id"
    if not as_text:
        texts = [name for name, kind in location.types.items() if kind == "VARCHAR"]
        codes = list(study.data.categorical)
        if isinstance(population, Built):
            codes += population.recipes
        cells |= population.for_condition([name for name in texts if name != id_name], codes)
    if isinstance(population, Built):
        warnings += tuple(s.finding for s in population.silences if s.times_usual > 1)
    selected = aliased({id_name: ""} | cells | {id_name: population.entity_id})
    return Features(population, f"select {selected} from {population.relation}", warnings)


def _champions_features(study: Settings, as_of: date | None) -> list[Feature]:
    """A model from a later day knows which categories became common."""
    champion = champion_of(study)
    if not champion or (as_of and as_of < first_usable_day(study, champion)):
        return []
    features = map(Feature.from_data, json.loads(champion["features"]))
    return [feature for feature in features if feature.recipe and is_offered(study, feature.recipe)]
