"""Runs flows as plain functions on the real store, which needs no Prefect server."""

import inspect
from contextlib import contextmanager, nullcontext

import pytest
from prefect import Flow
from prefect.utilities.callables import get_call_parameters

from risklist.tasks.runs import lifecycle, step, study_flow


def call(flow, *arguments, **options):
    return inspect.unwrap(flow.fn)(*arguments, **options)


def _call_flow(flow, *arguments, **options):
    """With its arguments converted as Prefect would, such as text to paths and days."""
    given = get_call_parameters(flow.fn, arguments, options)
    return call(flow, **flow.validate_parameters(given))


@contextmanager
def without_prefect():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(step._Step, "__call__", lambda task, *a, **k: call(task, *a, **k))
        patch.setattr(Flow, "__call__", _call_flow)
        patch.setattr(study_flow, "kept_server", nullcontext)
        for name in ("leave_artifacts", "emit_events"):
            patch.setattr(lifecycle, name, lambda *arguments: None)
        yield
