"""Builds a timeline's history and population, as sources like any other."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from risklist import limits, sql
from risklist.errors import CheckError, SettingsError, suggest
from risklist.models.data.features import Feature, Kind
from risklist.models.data.recipes import Recipe
from risklist.settings.study import ReadOptions, Settings
from risklist.settings.timeline import DAY_COLUMN
from risklist.tasks.db import column_types, connect, parquet
from risklist.tasks.past.labels import Labels
from risklist.tasks.past.timeline.at_risk import (
    DayCount,
    Wanted,
    at_risk_on,
    count_days,
    draw_days,
    history_days,
)
from risklist.tasks.past.timeline.feature_queries import write_features
from risklist.tasks.past.timeline.feature_set import Design, design_columns
from risklist.tasks.past.timeline.table_checks import (
    Silence,
    check_tables,
    doubts_of_default_day,
    find_silences,
    no_one_at_risk,
)
from risklist.tasks.past.timeline.timeline_tables import Tables
from risklist.tasks.sources.locations import Location
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import Source, typed
from risklist.tasks.sources.tables import Table, of_copies

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Built(Source):
    """Rows that were built from a timeline."""

    recipes: Mapping[str, Recipe]
    silences: tuple[Silence, ...]
    events: Mapping[str, Source]  # Each event table's source, whole and as it was read.


@dataclass(frozen=True, kw_only=True)
class SampledHistory(Built):
    """Its rows are the case/control sample already. `labels` counts all that they stand for."""

    labels: Labels
    feature_names: tuple[str, ...]  # Those that the study allows estimators to learn from.


def build_history(tables: Tables, day: date | None, also: Sequence[str] = ()) -> SampledHistory:
    """`also` names features to build, where they can be, beside those that are learnt from."""
    study, (as_of, warnings) = tables.study, _checked_day(tables, day)
    counts = count_days(tables, history_days(tables, as_of), as_of)
    labels = _labels(study, counts)
    if not labels.counts:
        raise CheckError(
            f"As of {as_of}, no observed day with people at risk lies {study.data.horizon_days} "
            "days (data.horizon_days) in the past, so there is nothing to learn from. Try a later "
            "--as-of, a shorter horizon, or a shorter timeline.every."
        )
    cases, controls = study.sample.sizes(cases=labels.cases, controls=labels.controls)
    wanted = draw_days(tables, counts, as_of, cases=cases, controls=controls)
    design = design_columns(tables, as_of, also=also)
    keys = {DAY_COLUMN: "wanted.as_of", study.data.label: "wanted.is_case"}
    table = write_rows(tables, wanted, as_of, design, keys, "the timeline's history")
    features = _feature_names(study, design, table.location)
    ruled = [
        table.location.require(c.rank_by, "rank_by") for c in study.model.candidates if c.rank_by
    ]
    others = [name for name in also if name in design.catalogue.recipes]
    kinds = {name: _kind(design, name) for name in (*features, *ruled, *others)}
    source = typed(table, id_name=study.data.id, time_name=DAY_COLUMN, kinds=kinds)
    source = replace(source, warnings=(*warnings, *design.warnings))
    built = _built(tables, source, as_of, design)
    return SampledHistory(**vars(built), labels=labels, feature_names=features)


def build_population(
    tables: Tables, day: date | None, model: Sequence[Feature] = (), *, defaults: bool = False
) -> Built:
    """Everyone at risk on the day, with the features of a `model` and those that the study names.

    With `defaults`, also all that a model trained on the day would be offered.
    """
    as_of, warnings = _checked_day(tables, day)
    wanted = at_risk_on(tables, as_of)
    if not wanted.row_count:
        raise no_one_at_risk(tables, as_of)
    design = design_columns(tables, as_of, model, defaults=defaults)
    warnings += design.warnings if defaults else ()
    table = write_rows(tables, wanted, as_of, design, {}, f"the population of {as_of}")
    present = [feature for feature in model if table.location.find(feature.name)]
    source = typed(table, id_name=tables.study.data.id, features=present)
    return _built(tables, replace(source, warnings=tuple(warnings)), as_of, design)


def _checked_day(tables: Tables, day: date | None) -> tuple[date, list[str]]:
    """The day, or the default one, with what to warn of as of then."""
    as_of = day or tables.default_day
    doubts = [] if day else list(doubts_of_default_day(tables, date.today()))
    return as_of, doubts + check_tables(tables, as_of)


def _built(tables: Tables, source: Source, as_of: date, design: Design) -> Built:
    return Built(
        **vars(replace(source, as_of=as_of)),
        recipes=design.catalogue.recipes,
        silences=find_silences(tables, as_of),
        events={name: table.source for name, table in tables.events.items()},
    )


def _labels(study: Settings, counts: Sequence[DayCount]) -> Labels:
    cases = sum(count.cases or 0 for count in counts)
    unknown = sum(count.people for count in counts if count.cases is None)
    controls = sum(count.people for count in counts) - cases - unknown
    found = {label: rows for label, rows in (("false", controls), ("true", cases)) if rows}
    return Labels(found, "true", True, cases, controls, unknown, sql.name(study.data.label))


def write_rows(
    tables: Tables, wanted: Wanted, as_of: date, design: Design, keys: dict[str, str], title: str
) -> Table:
    data, recipes = tables.study.data, design.catalogue.recipes
    keys = {str(data.id): "wanted.risklist_id"} | keys
    _require_named_columns(tables, design)
    ours, ignored = {fold(name) for name in (*keys, *recipes)}, set(map(fold, data.ignore))
    for name in design.entities.cells:
        if fold(name) in ours - ignored:
            raise SettingsError(
                f"The entities have a column {name!r}, and the timeline builds one of that name. "
                "Rename it, or leave it out with a query as timeline.entities."
            )
    cells = keys | {
        name: cell for name, cell in design.entities.cells.items() if fold(name) not in ours
    }
    for name, recipe in recipes.items():
        if recipe.events is None:
            cells[name] = f"wanted.as_of - ({design.entities.find_date(recipe)})::date"
    of_events = {name: recipe for name, recipe in recipes.items() if recipe.events}
    log.info("Computing %s features for %s rows", len(recipes), f"{wanted.row_count:,}")
    files = write_features(
        tables, wanted, as_of, cells=cells, recipes=of_events, event_columns=design.event_columns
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


def _require_named_columns(tables: Tables, design: Design) -> None:
    study = tables.study
    data, rules = study.data, [c.rank_by for c in study.model.candidates if c.rank_by]
    choices = [str(data.id), *design.entities.cells, *design.catalogue.choices]
    known = {fold(name) for name in (*choices, *design.catalogue.recipes)}
    named = {"data.features": data.features or (), "data.carry": data.carry, "rank_by": rules}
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


def _feature_names(study: Settings, design: Design, location: Location) -> tuple[str, ...]:
    data = study.data
    if data.features:
        return tuple(
            dict.fromkeys(location.require(name, "data.features") for name in data.features)
        )
    # A feature of the events stays one when it is carried too.
    taken = {location.find(name) for name in data.set_aside} - {*design.catalogue.defaults}
    taken |= {location.find(name) for name in data.audit}
    names = tuple(name for name in design.default_features if name not in taken)
    if len(names) > limits.FEATURES:
        raise SettingsError(
            f"The entities have {len(names):,} features; the limit is {limits.FEATURES}. Choose "
            "some with data.features."
        )
    return names


def _kind(design: Design, name: str) -> Kind | None:
    if recipe := design.catalogue.recipes.get(name):
        return "category" if recipe.statistic == "last_category" else "number"
    return design.entities.kinds.get(name)
