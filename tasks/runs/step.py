"""What every Prefect task of risklist has in common."""

import errno
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from prefect import Task
from prefect.cache_policies import NO_CACHE

from risklist.errors import TransientError
from risklist.tasks.runs.redaction import with_real_errors, with_stand_in_errors

F = TypeVar("F", bound=Callable[..., Any])

RETRY_SECONDS = [1.0, 5.0]
NETWORK_DISK_FAULTS = (errno.EIO, errno.ESTALE)


def _may_pass(task: object, task_run: object, state: Any) -> bool:
    error = state.result(raise_on_failure=False)
    if isinstance(error, OSError) and error.errno in NETWORK_DISK_FAULTS:
        return True
    return isinstance(error, TransientError | ConnectionError | TimeoutError | BlockingIOError)


class _Step(Task[..., Any]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return with_real_errors(partial(super().__call__, *args, **kwargs))


def step(function: F) -> F:
    """A task that is never cached, stores no result, and is retried only after a passing fault."""
    as_task = _Step(
        with_stand_in_errors(function),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_may_pass,
    )
    return cast(F, as_task)
