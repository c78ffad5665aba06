"""The columns of a timeline's history and population, as of a day."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from risklist import limits, sql
from risklist.errors import SettingsError
from risklist.models.data.features import Feature
from risklist.models.data.recipes import Recipe
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, connect
from risklist.tasks.past.timeline.at_risk import count_heads
from risklist.tasks.past.timeline.column_survey import (
    EventColumn,
    survey_events,
    useless_among_entities,
)
from risklist.tasks.past.timeline.feature_choice import (
    Catalogue,
    Offer,
    choose_features,
    offer_features,
    windows_in,
)
from risklist.tasks.past.timeline.leak_screen import find_leaks
from risklist.tasks.past.timeline.own_events import columns_of_own_events, later_condition
from risklist.tasks.past.timeline.timeline_tables import Tables
from risklist.tasks.sources.conditions import columns_in
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.source import kinds_of
from risklist.tasks.sources.types.columns import Column, read_columns
from risklist.tasks.sources.types.shapes import as_text, stored_kind

NAMED_FEATURES = 5


@dataclass
class EntityColumns:
    cells: dict[str, str] = field(default_factory=dict)  # SQL over a stay and a wanted day.
    typed: dict[str, Column] = field(default_factory=dict)  # Those that may be learnt from.
    leaks: dict[str, str] = field(default_factory=dict)  # Those of them that know the future.
    dates: dict[str, str] = field(default_factory=dict)  # SQL for each date, once it has passed.

    def find_date(self, recipe: Recipe) -> str:
        for name, cell in self.dates.items():
            if fold(name) == fold(recipe.column or ""):
                return cell
        raise SettingsError(
            f"The model uses {recipe.name}, but the entities no longer give features from "
            f"{recipe.column!r}. Bring the column back, or train again."
        )


@dataclass(frozen=True)
class FeatureSet:
    entities: EntityColumns
    event_columns: dict[str, list[EventColumn]]
    catalogue: Catalogue
    warnings: tuple[str, ...]

    @property
    def leaky_features(self) -> dict[str, str]:
        """The columns that know the future, and the days since each that is a date."""
        leaks = self.entities.leaks
        return leaks | {Recipe("days_since", column=name).name: why for name, why in leaks.items()}

    @property
    def default_features(self) -> list[str]:
        """A date moves on with the calendar, so models learn from the days since it instead."""
        plain = [name for name, column in self.entities.typed.items() if column.kind != "date"]
        return [*plain, *self.catalogue.defaults]


def choose_columns(
    tables: Tables,
    as_of: date,
    model: Sequence[Feature] = (),
    *,
    also: Collection[str] = (),
    defaults: bool = True,
) -> FeatureSet:
    """The `defaults`, those that the study or `also` names, and those of a `model`."""
    study, timeline, warnings = tables.study, tables.timeline, list[str]()
    stored = {feature.name: feature.recipe for feature in model if feature.recipe}
    named = {name.casefold() for name in (*_named_columns(study), *also)}
    with connect(tables.workspace) as con:
        entities = _entity_columns(con, tables, as_of, model, warnings)
        event_columns = {
            name: survey_events(con, table.details, as_of, model, warnings.append)
            for name, table in tables.events.items()
        }
        if defaults:
            entities.leaks = _leaks(con, tables, as_of, entities, event_columns)
        foretold = {
            name: later_condition(con, tables, name, entities.leaks) for name in tables.events
        }
    if shown := {name: why for name, why in entities.leaks.items() if name in entities.typed}:
        warnings.append(leaks_left_out(shown))
    offers = [
        Offer(Recipe("days_since", column=name), None if name in entities.leaks else 0)
        for name in entities.dates
    ]
    for name, table in tables.events.items():
        # What a row's own column gives away, it gives away as an earlier event too.
        leaky = {*map(fold, entities.leaks)} if table.is_of_rows else set()
        columns = [column for column in event_columns[name] if fold(column.name) not in leaky]
        found = offer_features(name, table.key, columns, timeline.windows, windows_in(named))
        # With `once`, no one at risk has had the event.
        is_blank = not table.activity.before(as_of).arrivals
        is_blank |= table is tables.predicted and timeline.once and not timeline.after
        if foretold[name]:
            warnings.append(
                f"The {name} give no features: their where uses {foretold[name]}, which is filled "
                f"in later. Set events.{name}.known to the day on which it was, or delay_days."
            )
            continue
        offers += [Offer(offer.recipe, None) for offer in found] if is_blank else found
        reasons = table.left_out | {c.name: c.reason_to_leave_out for c in event_columns[name]}
        warnings += [
            f"{column} of {name} gives no features: {reason}."
            for column, reason in reasons.items()
            if reason and not is_blank
        ]
    room = limits.FEATURES - sum(column.kind != "date" for column in entities.typed.values())
    ignored = {name.casefold() for name in study.data.ignore}
    catalogue = choose_features(
        offers, room=room * defaults, named=named, ignored=ignored, stored=stored
    )
    if defaults and not study.data.features:
        warnings += _over_limit(catalogue)
    return FeatureSet(entities, event_columns, catalogue, tuple(warnings))


def _leaks(
    con: Connection,
    tables: Tables,
    as_of: date,
    entities: EntityColumns,
    event_columns: dict[str, list[EventColumn]],
) -> dict[str, str]:
    vouched = set(map(fold, (*tables.timeline.fixed, tables.stays.enters or "")))
    columns = [*entities.typed.values(), *columns_of_own_events(con, tables, as_of, entities.typed)]
    doubted = [column for column in columns if fold(column.name) not in vouched]
    return find_leaks(con, tables, doubted, event_columns)


def leaks_left_out(leaks: Mapping[str, str]) -> str:
    found = ", ".join(f"{name} ({why})" for name, why in leaks.items())
    return (
        f"Left out for knowing the future: {found}. Add such a column to data.ignore or, if it "
        "never changes, to timeline.fixed."
    )


def _named_columns(study: Settings) -> Iterator[str]:
    """Those that the study needs, whether or not they are built by default."""
    data = study.data
    yield from (*(data.features or ()), *data.carry, *data.audit, *study.model.ranked_by)
    for campaign in study.campaigns:
        yield from campaign.columns.values()
        for condition in (campaign.eligible, *(o.eligible for o in campaign.interventions)):
            yield from columns_in(condition) if condition else ()


def is_offered(study: Settings, recipe: Recipe) -> bool:
    """Whether the study still lets a model learn from the table and column of a recipe."""
    if not study.timeline or (recipe.events and recipe.events not in study.events):
        return False
    if recipe.events and fold(study.key_of(recipe.events) or "") != fold(recipe.of or ""):
        return False
    withheld = (
        study.events[recipe.events].ignore if recipe.events else [study.timeline.leaves or ""]
    )
    return not recipe.column or fold(recipe.column) not in map(
        fold, (*withheld, *study.data.ignore)
    )


def _over_limit(catalogue: Catalogue) -> Iterator[str]:
    if left_out := catalogue.over_limit:
        yield (
            f"{len(left_out):,} features are left out to stay within {limits.FEATURES}: extremes, "
            f"rarer categories and shorter windows go first, such as "
            f"{', '.join(left_out[:NAMED_FEATURES])}. To choose for yourself, set "
            "timeline.windows, an event table's ignore, or data.features."
        )


def _entity_columns(
    con: Connection, tables: Tables, as_of: date, model: Sequence[Feature], warnings: list[str]
) -> EntityColumns:
    data, stays, columns = tables.study.data, tables.stays, EntityColumns()
    if (source := stays.entered_by(as_of)) is None:
        return columns
    location = source.location
    chosen = {
        location.find(name) for name in (*(data.features or ()), *tables.study.model.ranked_by)
    }
    carried = {location.find(name) for name in data.carry}
    ignored = {location.find(name) for name in data.ignore}
    keys = {location.find(table.key) for table in tables.events.values() if table.key}
    keys -= {*map(location.find, data.categorical)}
    unused = {*map(location.find, data.set_aside), *keys, stays.leaves} - chosen
    if stays.enters not in ignored:
        unused.discard(stays.enters)
    kinds = kinds_of(
        location, [name for name in stays.columns if name not in unused], data.categorical
    )
    for feature in model:
        recipe = feature.recipe
        if recipe and recipe.events:
            continue
        name = location.find(recipe.column or "" if recipe else feature.name)
        if name and name != stays.leaves:
            kinds[name] = "date" if recipe else feature.kind
    if stays.enters in kinds:
        kinds[str(stays.enters)] = "date"
    typed = read_columns(con, source, kinds, warnings.append)
    # Judged by entity: in history each has many rows, and even a name would pass for a category.
    used = {location.find(feature.name) for feature in model}
    declared = {*chosen, *used, *map(location.find, data.categorical)}
    doubtful = [c for name, c in typed.items() if c.kind != "date" and name not in declared]
    useless = useless_among_entities(con, source, doubtful, count_heads(tables, as_of).entered)
    warnings += [f"{name} is left out: {reason}." for name, reason in useless.items()]
    for name in stays.columns:
        column, cell = typed.get(name), sql.name(name)
        if column and column.kind == "date":
            # On the day of entering, that it is the day of entering is known.
            has_passed = "<=" if name == stays.enters else "<"
            cell = f"if({column.reading}::date {has_passed} wanted.as_of, {column.reading}, null)"
            columns.dates[name] = cell
        elif name == stays.leaves and name not in carried:
            continue
        elif location.options.missing and stored_kind(location.types[name]):
            cell = f"if({as_text(location, name)} is null, null, {cell})"
        columns.cells[name] = cell
        if column and name not in useless:
            columns.typed[name] = column
    return columns
