"""Builds the rows of a timeline's history or population, as a table like any other."""

import logging
from collections.abc import Sequence
from datetime import date

from risklist import limits
from risklist.errors import SettingsError, suggest
from risklist.models.data.features import Kind
from risklist.settings.study import ReadOptions, Settings
from risklist.tasks.db import column_types, connect, parquet
from risklist.tasks.past.timeline.at_risk import Wanted
from risklist.tasks.past.timeline.feature_queries import write_features
from risklist.tasks.past.timeline.feature_set import FeatureSet
from risklist.tasks.past.timeline.timeline_tables import Tables
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.tables import Table, of_copies

log = logging.getLogger(__name__)


def write_rows(
    tables: Tables,
    wanted: Wanted,
    as_of: date,
    columns: FeatureSet,
    keys: dict[str, str],
    title: str,
) -> Table:
    data, recipes = tables.study.data, columns.catalogue.recipes
    keys = {str(data.id): "wanted.risklist_id"} | keys
    _require_named_columns(tables, columns)
    ours, ignored = {fold(name) for name in (*keys, *recipes)}, set(map(fold, data.ignore))
    for name in columns.entities.cells:
        if fold(name) in ours - ignored:
            raise SettingsError(
                f"The entities have a column {name!r}, and the timeline builds one of that name. "
                "Rename it, or leave it out with a query as timeline.entities."
            )
    cells = keys | {
        name: cell for name, cell in columns.entities.cells.items() if fold(name) not in ours
    }
    for name, recipe in recipes.items():
        if recipe.events is None:
            cells[name] = f"wanted.as_of - ({columns.entities.find_date(recipe)})::date"
    of_events = {name: recipe for name, recipe in recipes.items() if recipe.events}
    log.info("Computing %s features for %s rows", len(recipes), f"{wanted.row_count:,}")
    files = write_features(
        tables, wanted, as_of, cells=cells, recipes=of_events, event_columns=columns.event_columns
    )
    with connect(tables.workspace) as con:
        types = column_types(con, f"from {parquet(files[0])}").values()
    # The entities' cells are still as their source has them, but for those that were missing.
    entities = tables.stays.source and tables.stays.source.location
    options = entities.options.model_copy(update={"missing": ()}) if entities else ReadOptions()
    location = Location(
        title,
        "text" if entities and entities.kind == "text" else "parquet",
        dict(zip([*cells, *of_events], types, strict=True)),
        options=options,
    )
    return of_copies(tables.workspace, location, files)


def _require_named_columns(tables: Tables, columns: FeatureSet) -> None:
    study = tables.study
    data, rules = study.data, study.model.ranked_by
    choices = [str(data.id), *columns.entities.cells, *columns.catalogue.choices]
    known = {fold(name) for name in (*choices, *columns.catalogue.recipes)}
    named: dict[str, Sequence[str]] = {"data.features": data.features or (), "rank_by": rules}
    named["data.carry"] = data.carry
    named |= {"data.person": [data.person] if data.person else [], "data.audit": data.audit}
    sources = [tables.stays.source, *(table.source for table in tables.events.values())]
    raw = [name for source in sources if source for name in source.location.types]
    # A feature of a category may not exist yet on this day.
    prefixes = tuple(f"{fold(name)}_" for name in tables.events)
    for key, given in (("data.ignore", data.ignore), ("data.categorical", data.categorical)):
        loose = [name for name in given if not fold(name).startswith(prefixes)]
        named[key] = [name for name in loose if fold(name) not in map(fold, raw)]
    if mistakes := [
        f"{setting} is {name!r}, but the timeline has no such column. {suggest(name, choices)}"
        for setting, names in named.items()
        for name in names
        if fold(name) not in known
    ]:
        raise SettingsError("\n".join(mistakes))


def feature_names(study: Settings, columns: FeatureSet, location: Location) -> tuple[str, ...]:
    data, leaky = study.data, columns.leaky_features
    if ruled := [name for name in study.model.ranked_by if location.find(name) in leaky]:
        raise SettingsError(
            f"rank_by is {ruled[0]!r}, which knows the future: "
            f"{leaky[str(location.find(ruled[0]))]}. Rank by another column or, if it never "
            "changes, add it to timeline.fixed."
        )
    if data.features:
        chosen = dict.fromkeys(location.require(name, "data.features") for name in data.features)
        return tuple(name for name in chosen if name not in leaky)
    # A feature of the events stays one when it is carried too.
    taken = {location.find(name) for name in data.set_aside} - {*columns.catalogue.defaults}
    taken |= {location.find(name) for name in data.audit} | {*leaky}
    names = tuple(name for name in columns.default_features if name not in taken)
    if len(names) > limits.FEATURES:
        raise SettingsError(
            f"The entities have {len(names):,} features; the limit is {limits.FEATURES}. Choose "
            "some with data.features."
        )
    return names


def kind_of(columns: FeatureSet, name: str) -> Kind | None:
    if recipe := columns.catalogue.recipes.get(name):
        return "category" if recipe.statistic == "last_category" else "number"
    return column.kind if (column := columns.entities.typed.get(name)) else None
