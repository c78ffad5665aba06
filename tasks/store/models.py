"""A study's stored models, and which of them is the champion."""

import sys
from datetime import date
from typing import TYPE_CHECKING

from risklist import sql
from risklist.errors import RisklistError
from risklist.settings.study import BUILT_IN, Settings
from risklist.tasks.db import Record
from risklist.tasks.past.event import Event
from risklist.tasks.store.results_file import lookup

if TYPE_CHECKING:
    from risklist.models.estimators.risk_model import RiskModel


def list_models(study: Settings) -> list[Record]:
    if models := lookup(study, sql.load("store/models")):
        return models
    raise RisklistError(f"The study {study.name} has no model yet. Run `risklist train` first.")


def champion_of(study: Settings) -> Record | None:
    return next(map(_up_to_date, lookup(study, sql.load("store/champion"))), None)


def require_champion(study: Settings) -> Record:
    if champion := champion_of(study):
        return champion
    newest = list_models(study)[0]["model_id"]
    raise RisklistError(
        f"No model has been approved yet. `risklist promote STUDY {newest}` approves one."
    )


def predicts_same_event(study: Settings, model: Record) -> bool:
    then, now = _event_of(study, model), Event.of(study)
    return (then.label, then.case) == (now.label, now.case)


def require_same_event(study: Settings, model: Record) -> None:
    if not predicts_same_event(study, model):
        then, now = _event_of(study, model), Event.of(study)
        raise RisklistError(
            f"The model {model['model_id']} predicts {then.in_words}, but the study is now about "
            f"{now.in_words}. `risklist run` trains and scores anew."
        )


def _event_of(study: Settings, model: Record) -> Event:
    (found,) = lookup(study, sql.load("store/first_usable_day"), run_id=model["run_id"])
    return Event.of_run(found["settings"])


def first_usable_day(study: Settings, model: Record) -> date:
    """As of an earlier day, the model would know the future."""
    (found,) = lookup(study, sql.load("store/first_usable_day"), run_id=model["run_id"])
    event, last_day = Event.of_run(found["settings"]), found["last_day"]
    # A timeline's features are chosen from all that was known on its day.
    first_day: date | None = found["as_of"] if event.is_of_events else None
    return first_day or (event.known_on(last_day) if last_day else date.min)


def risk_model(study: Settings, stored: Record) -> "RiskModel":
    from risklist.models.estimators.risk_model import RiskModel

    return RiskModel.from_json(stored["model"], trusted_estimators(study))


def stored_model(study: Settings, model_id: str) -> Record:
    return _up_to_date(lookup(study, sql.load("store/model"), model_id=model_id)[0])


def _up_to_date(stored: Record) -> Record:
    """Only format 1 has no background, which is quicker to see than the format in its JSON."""
    if stored["background"]:
        return stored
    from risklist.models.older_formats import from_format_1

    return from_format_1(stored)


def trusted_estimators(study: Settings) -> list[str]:
    """The import paths of the user's estimators, whose modules may lie beside the study file."""
    named = [candidate.estimator for candidate in study.model.candidates]
    paths = [path for path in named if path and path not in BUILT_IN]
    if paths and str(study.folder) not in sys.path:
        sys.path.append(str(study.folder))
    return paths
