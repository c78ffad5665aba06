"""Refuses the mistakes that show before any row is read."""

import os
from collections.abc import Callable
from functools import partial

from risklist.errors import SettingsError
from risklist.settings.loading import load_study
from risklist.settings.study import BUILT_IN, Campaign, Drift, Settings
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.past import Finder
from risklist.tasks.sources.study_sources import find_ids, find_quotas, require_columns
from risklist.tasks.store.models import trusted_estimators

# A timeline's features grow with the calendar, and a new intake changes everything at once.
MOVES_WITH_CALENDAR = (
    "prevalence",
    "population_size",
    "unseen_categories",
    "distribution",
    "mean_risk",
)


def read_study(path: str | os.PathLike[str], *, accept_drift: bool = False) -> Settings:
    """With `accept_drift`, every drift check that is not off only warns."""
    study = load_study(path)
    check_results_path(study)
    actions = dict(study.checks.drift)
    if accept_drift:
        actions = {check: "off" if action == "off" else "warn" for check, action in actions.items()}
    elif study.timeline:
        actions |= {check: "warn" for check in MOVES_WITH_CALENDAR if actions[check] == "auto"}
    checks = study.checks.model_copy(update={"drift": Drift.model_validate(actions)})
    return study.model_copy(update={"checks": checks})


def check_candidates(study: Settings) -> None:
    for candidate in study.model.candidates:
        if candidate.params or candidate.resampler or candidate.estimator not in (None, *BUILT_IN):
            from risklist.models.estimators.cross_fitting import check_candidate

            trusted_estimators(study)
            check_candidate(candidate, study.seed)


def check_results_path(study: Settings) -> None:
    path = study.results_path
    if path.is_dir() or path.suffix.lower() in (".csv", ".toml", ".parquet", ".xlsx"):
        raise SettingsError(
            f"results is {study.results!r}; expected a file such as results.duckdb."
        )
    if path.name.lower().partition(".")[0] == "risklist":
        raise SettingsError(
            f"results is {study.results!r}, and DuckDB could not tell that file from the schema "
            "risklist inside it. Name it results.duckdb, say."
        )


def preflight(study: Settings, *flows: str) -> None:
    """Refuse, all at once, the mistakes that show without reading any rows."""
    probes: list[Callable[[], object]] = [partial(check_results_path, study)]
    past = open_past(study)
    if "train" in flows:
        probes += [*past.finders("history").values(), partial(check_candidates, study)]
    if "score" in flows:
        probes += past.finders("population").values()
    if "plan" in flows:
        lists = {text for campaign in study.campaigns for text in campaign.exclude}
        probes += [partial(find_ids, study, text) for text in sorted(lists)]
        sources = {c.quotas.source for c in study.campaigns if c.quotas and c.quotas.source}
        probes += [partial(find_quotas, study, text) for text in sorted(sources)]
        if find := past.finders("population").get("population"):
            probes += [partial(_require, find, c) for c in study.campaigns if c.columns]
    mistakes: list[str] = []
    for probe in probes:
        try:
            probe()
        except SettingsError as error:
            mistakes += str(error).splitlines()
    if mistakes:
        raise SettingsError("\n".join(dict.fromkeys(mistakes)))


def _require(find_population: Finder, campaign: Campaign) -> None:
    named = {setting: [name] for setting, name in campaign.columns.items()}
    require_columns(find_population(), named)
