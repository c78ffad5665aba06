"""Find the few people at highest risk of a rare event, and decide whom a budget should reach."""

import os
from typing import TYPE_CHECKING, Any

from risklist.errors import CheckError, RisklistError, SettingsError
from risklist.host import cores, node_cores

if TYPE_CHECKING:
    from risklist.notebook import Study
    from risklist.tasks.score.stored_model import StoredModel

__all__ = ["CheckError", "RisklistError", "SettingsError", "Study", "load_model"]

# Prefect, Great Expectations and OpenMP read these when they load. A user's own values stand.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # Threads that spin while they wait take several times the CPU that the work does.
    "OMP_WAIT_POLICY": "PASSIVE",
    "OPENBLAS_THREAD_TIMEOUT": "4",
}.items():
    os.environ.setdefault(_name, _value)
# OpenMP, BLAS and Arrow would each start a thread for every core of the node.
if cores() < node_cores():
    os.environ.setdefault("OMP_NUM_THREADS", str(cores()))


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts at once.
    if name == "Study":
        from risklist.notebook import Study

        return Study
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load_model(study: "str | os.PathLike[str] | Study") -> "StoredModel":
    """Return the model that scores a study's population.

    Parameters
    ----------
    study : path or Study
        The study, or its file.

    Returns
    -------
    model
        Has ``model_id``, ``name``, ``predict_proba(frame)``, whose second column is the risk, and
        ``explain(frame)``, which gives each feature's contribution to the logit.

    Examples
    --------
    >>> model = risklist.load_model("study.toml")  # doctest: +SKIP
    >>> model.predict_proba(members)[:, 1]  # doctest: +SKIP
    """
    from risklist.settings.loading import load_study
    from risklist.tasks.score.stored_model import StoredModel
    from risklist.wording.arguments import called_from

    settings = load_study(study) if isinstance(study, str | os.PathLike) else study._settings
    with called_from("flow" if isinstance(study, str | os.PathLike) else "study"):
        return StoredModel.of_champion(settings)
