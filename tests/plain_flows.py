"""Runs flows as plain functions on the real store, which needs no Prefect server."""

import inspect
from contextlib import contextmanager

import pytest

from risklist.tasks.runs import lifecycle, step


def call(flow, *arguments, **options):
    return inspect.unwrap(flow.fn)(*arguments, **options)


@contextmanager
def without_prefect():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(step._Step, "__call__", lambda task, *a, **k: call(task, *a, **k))
        for name in ("leave_artifacts", "emit_events"):
            patch.setattr(lifecycle, name, lambda *arguments: None)
        yield
