"""A study's stored models, and which of them is the champion."""

from typing import TYPE_CHECKING

from risklist import sql
from risklist.errors import RisklistError, SettingsError, suggest
from risklist.settings.study import Settings
from risklist.tasks.db import Record
from risklist.tasks.runs.lifecycle import study_lock
from risklist.tasks.sources.study_sources import importable
from risklist.tasks.store.results_file import lookup, writing

if TYPE_CHECKING:
    from risklist.models.estimators.risk_model import RiskModel


def list_models(study: Settings) -> list[Record]:
    if models := lookup(study, sql.load("results/models")):
        return models
    raise RisklistError(f"The study {study.name} has no model yet. Run `risklist train` first.")


def champion_of(study: Settings) -> Record | None:
    return next(iter(lookup(study, sql.load("results/champion"))), None)


def require_champion(study: Settings) -> Record:
    if champion := champion_of(study):
        return champion
    newest = list_models(study)[0]["model_id"]
    raise RisklistError(
        f"No model has been approved yet. `risklist promote STUDY {newest}` approves one."
    )


def risk_model(study: Settings, stored: Record) -> "RiskModel":
    from risklist.models.estimators.risk_model import RiskModel

    return RiskModel.from_json(stored["model"], importable(study))


def promote(study: Settings, model_id: str) -> Record:
    """Return the model as it was listed before."""
    _find_model(study, model_id)
    # Else a training run under way would overrule this, having measured itself against another.
    with study_lock(study):
        model = _find_model(study, model_id)
        if not model["is_champion"]:
            values = {"study": study.name, "model_id": model_id, "run_id": None}
            with writing(study) as con:
                con.execute(sql.load("results/insert_promotion"), values | {"reason": "by hand"})
    return model


def _find_model(study: Settings, model_id: str) -> Record:
    models = {model["model_id"]: model for model in list_models(study)}
    if model_id not in models:
        raise SettingsError(f"{study.name} has no model {model_id!r}. {suggest(model_id, models)}")
    return models[model_id]
