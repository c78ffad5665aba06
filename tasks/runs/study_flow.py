"""What every Prefect flow of risklist has in common: a server, a name, tags and no cell values."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import date
from functools import partial, wraps
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar, cast

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext, TaskRunContext
from prefect.futures import PrefectFuture
from prefect.runtime import flow_run
from prefect.states import Cancelled

from risklist.errors import RisklistError, SettingsError
from risklist.settings.databases import refuse_password
from risklist.settings.loading import load_study
from risklist.settings.study import Settings
from risklist.tasks.runs.connection import kept_server
from risklist.tasks.runs.preflight import check_results_path
from risklist.tasks.runs.recovery import mark_dead_runs, marked_alive, schedule_turn
from risklist.tasks.runs.redaction import with_real_errors, with_stand_in_errors
from risklist.wording.arguments import called_from

P = ParamSpec("P")
R = TypeVar("R")


class StudyFlow(Flow[..., Any]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Prefect would store a password, or a frame, as the run's parameter.
        refuse_password([args, kwargs])
        study = args[0] if args else kwargs.get("study", "")
        if not isinstance(study, str | PathLike | PrefectFuture | State):
            raise SettingsError(
                "A flow takes the path of a study file. For frames, use risklist.Study."
            )
        call = partial(super().__call__, *args, **kwargs)
        # An enclosing flow would hand the real error to Prefect.
        if FlowRunContext.get() or TaskRunContext.get():
            return call()
        with called_from("flow", self.name.removeprefix("risklist-")), kept_server():
            return with_real_errors(call)

    def with_options(self, **options: Any) -> Self:
        changed = super().with_options(**options)
        changed.__class__ = type(self)
        return cast(Self, changed)


def study_flow(function: Callable[P, R]) -> Flow[P, R]:
    """Make the flow risklist-NAME of a function whose first parameter is `study`."""

    @wraps(function)
    def body(*args: P.args, **kwargs: P.kwargs) -> Any:
        parameters = inspect.signature(function).bind(*args, **kwargs).arguments
        context, study = FlowRunContext.get(), _readable(parameters["study"])
        if not context or not context.flow_run or not study:
            return function(*args, **kwargs)
        run_id, deployment_id = context.flow_run.id, context.flow_run.deployment_id
        tags = {*context.flow_run.tags, "risklist", *_labels(parameters)}
        context.client.update_flow_run(run_id, tags=sorted(tags))
        # Only a deployment's own flow takes its turn, and not those that it calls.
        is_scheduled = deployment_id and context.flow and context.flow.name == name
        with schedule_turn(study, deployment_id) if is_scheduled else nullcontext(True) as free:
            if not free:
                return Cancelled(name="Skipped", message="The last run is still going.")
            with marked_alive(study, run_id):
                mark_dead_runs(study, cast(SyncPrefectClient, context.client))
                return function(*args, **kwargs)

    def run_name() -> str:
        return "-".join([function.__name__, *_labels(flow_run.get_parameters())])

    name = f"risklist-{function.__name__}"
    flow = StudyFlow(with_stand_in_errors(body), name=name, flow_run_name=run_name)
    return cast(Flow[P, R], flow)


def run_as_subflow(name: str, work: Callable[[], None], *, task_runner: Any) -> None:
    """It takes no parameters, since Prefect would store them."""
    flow = Flow(with_stand_in_errors(work), name=name, task_runner=task_runner)
    with_real_errors(flow)


def _labels(parameters: Mapping[str, Any]) -> tuple[str, str]:
    """The study's name, and the day that the run acts on."""
    study = _readable(parameters["study"])
    name = study.name if study else Path(parameters["study"]).stem
    return name, str(parameters.get("as_of") or date.today())


def _readable(path: Path) -> Settings | None:
    """A mistake in the study is left for the flow to report."""
    try:
        study = load_study(path)
        check_results_path(study)
    except RisklistError:
        return None
    return study
