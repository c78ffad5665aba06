"""Finds a study's sources and the columns that it names in them, without reading their rows."""

import sys
from collections.abc import Callable
from functools import partial

from risklist import limits
from risklist.errors import SettingsError
from risklist.settings.study import BUILT_IN, Settings
from risklist.tasks.db import Workspace
from risklist.tasks.sources.locations import Location, locate


def find_history(study: Settings) -> Location:
    data = study.data
    wanted = [name for name in (data.label, data.id) if name]
    origin = locate(Workspace.of(study), data.history, study.read.options("history"), wanted)
    rules = [candidate.rank_by for candidate in study.model.candidates]
    named: dict[str, list[str | None]] = {"data.label": [data.label], "data.id": [data.id]}
    named |= {"data.time": [data.time], "data.features": [*(data.features or ())], "rank_by": rules}
    # Without a population of its own, there is nowhere else that these could be.
    loose = {"data.ignore": data.ignore, "data.categorical": data.categorical}
    if data.population:
        loose = {key: _not_in_population(study, origin, names) for key, names in loose.items()}
    _require(origin, named | {key: [*names] for key, names in loose.items()})
    if len(feature_names(study, origin)) > limits.FEATURES:
        raise SettingsError(
            f"{origin.title} has {len(feature_names(study, origin)):,} features; the limit is "
            f"{limits.FEATURES}. Choose some with data.features."
        )
    if origin.find(data.label) in [origin.find(name) for name in rules if name]:
        raise SettingsError("rank_by names the label, which is not known when people are scored.")
    return origin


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
    roles = (data.id, data.label, data.time, *data.ignore, *data.carry)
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
    origin = locate(Workspace.of(study), data.population or data.history, options, wanted)
    _require(origin, {"data.id": [data.id], "data.carry": [*data.carry]})
    return origin


def find_ids(study: Settings, text: str) -> Location:
    wanted = [study.data.id or "entity_id", "entity_id"]
    return locate(Workspace.of(study), text, study.read.options("exclude"), wanted)


def find_outcomes(study: Settings, text: str | None) -> Location:
    if not (text := text or study.data.outcomes):
        raise SettingsError("Name the outcomes: a table or file, in --outcomes or data.outcomes.")
    wanted = [study.data.id or "entity_id", study.data.label]
    origin = locate(Workspace.of(study), text, study.read.options("outcomes"), wanted)
    origin.require(study.data.label, "data.label")
    id_column(study, origin)
    return origin


def id_column(study: Settings, origin: Location) -> str:
    """The study's id, or entity_id as an exported list has it."""
    name = study.data.id or "entity_id"
    return origin.find(name) or origin.find("entity_id") or origin.require(name, "The id")


def check_candidates(study: Settings) -> None:
    for candidate in study.model.candidates:
        if candidate.params or candidate.resampler or candidate.estimator not in (None, *BUILT_IN):
            from risklist.models.estimators.cross_fitting import check_candidate

            importable(study)
            check_candidate(candidate, study.seed)


def importable(study: Settings) -> list[str]:
    """The import paths of the study's own estimators, whose modules may lie beside its file."""
    paths = [
        c.estimator for c in study.model.candidates if c.estimator and c.estimator not in BUILT_IN
    ]
    if paths and str(study.folder) not in sys.path:
        sys.path.append(str(study.folder))
    return paths


def check_results_path(study: Settings) -> None:
    path = study.results_path
    if path.is_dir() or path.suffix.lower() in (".csv", ".toml", ".parquet", ".xlsx"):
        raise SettingsError(
            f"results is {study.results!r}; expected a file such as results.duckdb."
        )


def preflight(study: Settings, *flows: str) -> None:
    """Refuse, all at once, the mistakes that show without reading any rows."""
    probes: list[Callable[[], object]] = [partial(check_results_path, study)]
    if "train" in flows:
        probes += [partial(find_history, study), partial(check_candidates, study)]
    if "score" in flows:
        probes.append(partial(find_population, study))
    if "plan" in flows:
        lists = {text for campaign in study.campaigns for text in campaign.exclude}
        probes += [partial(find_ids, study, text) for text in sorted(lists)]
    mistakes: list[str] = []
    for probe in probes:
        try:
            probe()
        except SettingsError as error:
            mistakes += str(error).splitlines()
    if mistakes:
        raise SettingsError("\n".join(dict.fromkeys(mistakes)))


def _require(origin: Location, named: dict[str, list[str | None]]) -> None:
    mistakes = []
    for setting, names in named.items():
        for name in filter(None, names):
            try:
                origin.require(name, setting)
            except SettingsError as error:
                mistakes.append(str(error))
    if mistakes:
        raise SettingsError("\n".join(mistakes))
