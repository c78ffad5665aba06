"""Makes a model the champion because a person says so."""

from risklist import sql
from risklist.errors import SettingsError, suggest
from risklist.settings.study import Settings
from risklist.tasks.db import Record, execute
from risklist.tasks.runs.lock import study_lock
from risklist.tasks.store.models import list_models
from risklist.tasks.store.results_file import writing


def promote(study: Settings, model_id: str) -> Record:
    """Return the model as it was listed before."""
    _find_model(study, model_id)
    # Else a training run under way would overrule this, having measured itself against another.
    with study_lock(study):
        model = _find_model(study, model_id)
        if not model["is_champion"]:
            values = {"study": study.name, "model_id": model_id, "run_id": None}
            with writing(study) as con:
                execute(con, sql.load("store/insert_promotion"), reason="by hand", **values)
    return model


def _find_model(study: Settings, model_id: str) -> Record:
    models = {model["model_id"]: model for model in list_models(study)}
    if model_id not in models:
        raise SettingsError(f"{study.name} has no model {model_id!r}. {suggest(model_id, models)}")
    return models[model_id]
