"""tasks/runs/server.py uses names that Prefect does not promise to keep."""

import inspect
from pkgutil import resolve_name

import pytest


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("prefect.server.api.server:create_app", {"ephemeral", "final"}),
        ("prefect.events.worker:EventsWorker.drain_all", {"timeout"}),
        ("prefect.logging.handlers:APILogWorker.drain_all", {"timeout"}),
    ],
)
def test_prefect_still_has_the_private_names_that_the_server_module_uses(name, arguments):
    found = set(inspect.signature(resolve_name(name)).parameters)
    assert arguments <= found, f"Prefect has changed {name}. Update tasks/runs/server.py."
