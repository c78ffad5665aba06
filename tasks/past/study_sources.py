"""A study's sources. `find_…` checks the columns that it names, and `open_…` reads the rows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from risklist import limits, sql
from risklist.errors import SettingsError
from risklist.models.data.features import Feature
from risklist.settings.study import Settings
from risklist.tasks.db import Workspace, aliased, connect, write_parquet
from risklist.tasks.past.dated_rows import rows_through
from risklist.tasks.past.snapshots import current_rows
from risklist.tasks.past.timeline.building import build_history, build_population
from risklist.tasks.past.timeline.timeline_tables import open_tables
from risklist.tasks.sources.locations import Location, locate
from risklist.tasks.sources.source import Source, kinds_of, open_source, typed
from risklist.tasks.sources.tables import Table, fix_rows


def find_history(study: Settings) -> Location:
    data = study.data
    wanted = [name for name in (data.label, data.id) if name]
    location = locate(Workspace.of(study), data.history, study.read.options("history"), wanted)
    rules = [candidate.rank_by for candidate in study.model.candidates]
    named: dict[str, list[str | None]] = {"data.label": [data.label], "data.id": [data.id]}
    named |= {"data.time": [data.time], "data.features": [*(data.features or ())], "rank_by": rules}
    named |= {"data.person": [data.person], "data.audit": [*data.audit]}
    named["trial.arm"] = [study.trial.arm] if study.trial else []
    # Without a separate population, there is nowhere else that these could be.
    loose = {"data.ignore": data.ignore, "data.categorical": data.categorical}
    if data.population:
        loose = {key: _not_in_population(study, location, names) for key, names in loose.items()}
    _require(location, named | {key: [*names] for key, names in loose.items()})
    if len(feature_names(study, location)) > limits.FEATURES:
        raise SettingsError(
            f"{location.title} has {len(feature_names(study, location)):,} features; the limit is "
            f"{limits.FEATURES}. Choose some with data.features."
        )
    if location.find(data.label) in [location.find(name) for name in rules if name]:
        raise SettingsError("rank_by names the label, which is not known when people are scored.")
    return location


def _not_in_population(
    study: Settings, history: Location, names: tuple[str, ...]
) -> tuple[str, ...]:
    if all(history.find(name) for name in names):
        return names
    population = find_population(study)
    return tuple(name for name in names if not population.find(name))


def feature_names(study: Settings, history: Location) -> list[str]:
    """The columns that the study allows as features, as history spells them."""
    data = study.data
    if data.features:
        return list(dict.fromkeys(history.require(name, "data.features") for name in data.features))
    arm = study.trial.arm if study.trial else None
    roles = (data.id, data.label, data.time, arm, *data.set_aside)
    taken = {history.find(name) for name in roles if name}
    return [name for name in history.types if name not in taken]


def find_population(study: Settings, features: tuple[str, ...] = ()) -> Location:
    data = study.data
    if not data.population and data.population_rate:
        raise SettingsError(
            "data.population_rate says that history is a sample, so it cannot stand in for the "
            "population. Set data.population, or use `risklist train` alone."
        )
    options = study.read.options("population" if data.population else "history")
    wanted = [data.id] if data.id else [data.label, *features]
    location = locate(Workspace.of(study), data.population or data.history, options, wanted)
    named: dict[str, list[str | None]] = {"data.id": [data.id], "data.carry": [*data.carry]}
    _require(location, named | {"data.person": [data.person], "data.audit": [*data.audit]})
    return location


def find_campaign_columns(study: Settings) -> None:
    """Those that campaigns name for values, costs and quotas."""
    for campaign in study.campaigns:
        if campaign.columns:
            named = campaign.columns.items()
            _require(find_population(study), {setting: [name] for setting, name in named})


def find_ids(study: Settings, text: str) -> Location:
    wanted = [study.data.id or "entity_id", "entity_id", *filter(None, [study.data.person])]
    return locate(Workspace.of(study), text, study.read.options("exclude"), wanted)


def find_quotas(study: Settings, text: str) -> Location:
    location = locate(Workspace.of(study), text, study.read.options("exclude"), ["group"])
    if not location.find("group") or not (location.find("most") or location.find("least")):
        raise SettingsError(
            f"{location.title} is no table of quotas: quotas need group, and most, least or both. "
            f"Its columns are: {', '.join(list(location.types)[:10])}."
        )
    return location


def find_outcomes(study: Settings, text: str | None) -> Location:
    if not (text := text or study.data.outcomes):
        raise SettingsError("Name the outcomes: a table or file, in --outcomes or data.outcomes.")
    wanted = [study.data.id or "entity_id", study.data.label]
    location = locate(Workspace.of(study), text, study.read.options("outcomes"), wanted)
    location.require(study.data.label, "data.label")
    id_column(study, location)
    return location


def id_column(study: Settings, location: Location) -> str:
    return _find_id(study, location) or location.require(study.data.id or "entity_id", "The id")


def _find_id(study: Settings, location: Location) -> str | None:
    """The study's id, or entity_id as an exported list has it."""
    ours = location.find("entity_id")
    # A table that lists are appended to often has an id of its own.
    if ours and location.find("campaign") and location.find("intervention"):
        return ours
    return location.find(study.data.id or "entity_id") or ours


def open_history(
    study: Settings, workspace: Workspace, as_of: date | None = None, also: Sequence[str] = ()
) -> Source:
    """With every column that may be a feature, and those that rules rank by.

    A timeline also builds the features named in `also`, where it can.
    """
    if study.timeline:
        return build_history(open_tables(study, workspace), as_of, also)
    return history_of(study, fix_rows(workspace, find_history(study)), as_of)


def history_of(study: Settings, table: Table, as_of: date | None) -> Source:
    data, location = study.data, table.location
    time_name = data.time and location.find(data.time)
    ruled = [location.require(c.rank_by, "rank_by") for c in study.model.candidates if c.rank_by]
    history = typed(
        rows_through(table, time_name, as_of) if as_of and time_name else table,
        id_name=data.id and location.find(data.id),
        time_name=time_name,
        kinds=kinds_of(location, [*feature_names(study, location), *ruled], data.categorical),
    )
    return _seen_as_of(history, as_of, is_dated=bool(time_name))


def _seen_as_of(source: Source, as_of: date | None, *, is_dated: bool) -> Source:
    if not as_of or is_dated:
        return replace(source, as_of=as_of)
    undated = (
        f"{source.title} has no column of dates (data.time), so it is read as it is today, and not "
        f"as it was on {as_of}."
    )
    return replace(source, as_of=as_of, warnings=(*source.warnings, undated))


def open_population(
    study: Settings,
    workspace: Workspace,
    features: Sequence[Feature] = (),
    as_of: date | None = None,
) -> Source:
    """With those of a model's features that it has."""
    if study.timeline:
        return build_population(open_tables(study, workspace), as_of, features)
    data = study.data
    location = find_population(study, tuple(feature.name for feature in features))
    id_name = data.id and location.find(data.id)
    table = fix_rows(workspace, location, as_parquet=bool(study.scoring.dask_address))
    time_name = data.time and location.find(data.time)
    if as_of and time_name:
        table = rows_through(table, time_name, as_of)
    warnings: list[str] = []
    if data.time and not data.population:
        table, warnings = current_rows(
            table,
            id_name=id_name,
            time_name=location.require(data.time, "data.time"),
            horizon_days=data.horizon_days,
        )
    present = [feature for feature in features if location.find(feature.name)]
    population = typed(table, id_name=id_name, features=present)
    population = replace(population, warnings=(*population.warnings, *warnings))
    return _seen_as_of(population, as_of, is_dated=bool(time_name))


def copy_id_list(study: Settings, workspace: Workspace, text: str, to: Path) -> None:
    """Write an exclusion list to Parquet, as entity_id and, if it names persons, person_id."""
    location = find_ids(study, text)
    if study.data.person and (person := location.find(study.data.person)):
        named = _find_id(study, location)
        source = open_source(workspace, location, id_name=named)
        ids = {"entity_id": source.entity_id if named else "null::varchar"}
        ids["person_id"] = source.as_id(person, "data.person")
        with connect(source.workspace) as con:
            return write_parquet(con, f"select {aliased(ids)} from {source.relation}", to)
    is_bare = len(location.types) == 1
    name = next(iter(location.types)) if is_bare else id_column(study, location)
    source = open_source(workspace, location, id_name=name)
    query = f"select {source.entity_id} as entity_id from {source.relation}"
    if is_bare and location.kind == "text":
        # A bare list may have no header, or one sorted among its ids. A real one matches no id.
        passed = [cell for layout in location.layouts for cell in (*layout.above, *layout.names)]
        query += f" union all select unnest({sql.literal(passed)})"
    with connect(source.workspace) as con:
        write_parquet(con, query, to)


def open_outcomes(study: Settings, workspace: Workspace, text: str | None) -> Source:
    location = find_outcomes(study, text)
    return open_source(workspace, location, id_name=id_column(study, location))


def _require(location: Location, named: dict[str, list[str | None]]) -> None:
    mistakes = []
    for setting, names in named.items():
        for name in filter(None, names):
            try:
                location.require(name, setting)
            except SettingsError as error:
                mistakes.append(str(error))
    if mistakes:
        raise SettingsError("\n".join(mistakes))
