import gc
import os
import tempfile
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest

import risklist  # noqa: F401  Turns telemetry off before Prefect loads.

# Whatever Prefect the developer has configured, the tests never touch it.
for name in [name for name in os.environ if name.startswith("PREFECT_API_")]:
    del os.environ[name]
HOME = tempfile.TemporaryDirectory(prefix="risklist-prefect-")
os.environ["PREFECT_HOME"] = HOME.name
os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
os.environ["PREFECT_LOGGING_TO_API_ENABLED"] = "false"
# No test looks at task runs or events, and storing them is most of a server's work.
for service in ("TASK_RUN_RECORDER", "EVENT_PERSISTER", "TRIGGERS"):
    os.environ[f"PREFECT_SERVER_SERVICES_{service}_ENABLED"] = "false"
# The default has the garbage collector run all through the libraries' imports.
gc.set_threshold(100_000)


def pytest_collection_modifyitems(items):
    """The slow system tests go first, so that the quick ones fill the gaps at the end."""
    system = Path(__file__).parent / "system"
    items.sort(key=lambda item: system not in item.path.parents)


@pytest.fixture(scope="session")
def prefect_api():
    """One real Prefect server for the session, for flows here and in subprocesses.

    RISKLIST_TEST_API names a server that is already running, which saves starting one.
    """
    from prefect.settings import PREFECT_API_URL, temporary_settings

    from risklist.cli.engine import flush
    from risklist.tasks.runs.server import starting_server

    with ExitStack() as stack:
        url = os.environ.get("RISKLIST_TEST_API")
        url = url or stack.enter_context(starting_server(verbose=False))()
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("PREFECT_API_URL", url)
        stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
        yield url
        flush()


@pytest.fixture(scope="module", autouse=True)
def _imports_frozen():
    """Keeps the garbage collector from walking the libraries' millions of objects."""
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def _instances_reused(request):
    """The tests of connections, locks and faults start each DuckDB instance, as risklist does."""
    from instances import reusing_instances

    is_fresh = request.path.parent.name == "operations" or request.path.name == "test_db.py"
    with nullcontext() if is_fresh else reusing_instances():
        yield


@pytest.fixture(scope="module")
def plain_flows():
    """For the rest of the module, flows and tasks are plain functions on the real store."""
    from plain_flows import without_prefect

    with without_prefect():
        yield


@pytest.fixture(scope="session")
def _postgresql_server():
    from postgresql import running_server

    with running_server() as url:
        yield url


@pytest.fixture
def postgresql(_postgresql_server, monkeypatch):
    """The URL of an empty database, whose password is in the environment."""
    from postgresql import PASSWORD, execute

    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    emptying = "drop schema if exists public, crm cascade; create schema public"
    execute(_postgresql_server, emptying)
    return _postgresql_server
