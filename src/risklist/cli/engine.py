"""Gets Prefect ready for a command: quiet, and with a server."""

import gc
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from risklist.errors import RisklistError
from risklist.tasks.runs.server import flush as flush
from risklist.tasks.runs.server import starting_server

log = logging.getLogger(__name__)


def quiet_prefect(verbose: bool) -> None:
    """Must come before Prefect is imported. Its logs still reach the server."""
    if not verbose:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        os.environ.setdefault("PREFECT_SERVER_LOGGING_LEVEL", "CRITICAL")


def configured_api() -> str | None:
    """From the environment, a .env file, prefect.toml or a profile."""
    from prefect.settings import get_current_settings

    return get_current_settings().api.url


def require_answer(url: str) -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if problem := client.api_healthcheck():
            raise RisklistError(
                f"The Prefect server at {url} does not answer: {problem}. Start it, or unset "
                "PREFECT_API_URL to run without one."
            )


@contextmanager
def prefect_ready(*modules: str, verbose: bool) -> Iterator[None]:
    """`modules` are imported while a temporary server, if one is needed, starts up."""
    quiet_prefect(verbose)
    log.info("Starting Prefect")
    with ExitStack() as stack:
        # Started before Prefect is asked, which takes a second, since it seldom has a server.
        guess = (
            None
            if os.environ.get("PREFECT_API_URL")
            else stack.enter_context(starting_server(verbose=verbose))
        )
        with _collection_paused():
            if url := configured_api():
                stack.close()
                require_answer(url)
            for module in modules:
                import_module(module)
        if guess and not url:
            from prefect.settings import PREFECT_API_URL, temporary_settings

            stack.enter_context(temporary_settings({PREFECT_API_URL: guess()}))
        try:
            with server_faults_worded():
                yield
        finally:
            flush()


@contextmanager
def server_faults_worded() -> Iterator[None]:
    import httpx

    try:
        yield
    except httpx.HTTPStatusError as error:
        refusal = f"{error.response.status_code} {error.response.reason_phrase}"
        raise RisklistError(
            f"The Prefect server at {configured_api()} answered {refusal}. Check PREFECT_API_URL, "
            "and PREFECT_API_KEY or PREFECT_API_AUTH_STRING."
        ) from error
    except httpx.TransportError as error:
        raise RisklistError(
            f"The Prefect server at {configured_api()} stopped answering. `risklist show` prints "
            "what was published."
        ) from error


@contextmanager
def _collection_paused() -> Iterator[None]:
    """Imports make millions of objects and no garbage. Seeking it takes a third of their time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
