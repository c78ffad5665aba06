"""Gets Prefect ready for a command: quiet, and with a server."""

import gc
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from importlib import import_module

from risklist.cli import steps_in_passing
from risklist.errors import RisklistError
from risklist.tasks.runs.connection import (
    announce,
    configured_api,
    using_server,
    where_set,
    without_password,
)
from risklist.tasks.runs.server import flush as flush
from risklist.tasks.runs.server import starting_server

log = logging.getLogger(__name__)

# Prefect would load these only when the first flow and task are called.
ENGINES = ("prefect.flow_engine", "prefect.task_engine")


def quiet_prefect(verbose: bool) -> None:
    """Must come before Prefect is imported. Its logs still reach the server."""
    if not verbose:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        os.environ.setdefault("PREFECT_SERVER_LOGGING_LEVEL", "CRITICAL")


def require_answer(url: str) -> None:
    from prefect.client.orchestration import get_client

    announce(url)
    with get_client(sync_client=True) as client:
        if problem := client.api_healthcheck():
            raise RisklistError(
                f"The Prefect server at {without_password(url)} does not answer: {problem}. Start "
                f"it or, to run without one, unset PREFECT_API_URL. It is set by {where_set(url)}."
            )


@contextmanager
def prefect_ready(*modules: str, verbose: bool, keeps_steps: bool = False) -> Iterator[None]:
    """`modules` are imported while a temporary server, if one is needed, starts up."""
    quiet_prefect(verbose)
    with nullcontext() if keeps_steps else steps_in_passing(), ExitStack() as stack:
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
            else:
                log.info("Starting a temporary Prefect server on this machine")
            for module in (*ENGINES, *modules):
                import_module(module)
        if address := url or (guess and guess()):
            stack.enter_context(using_server(address))
        try:
            with server_faults_worded():
                yield
        finally:
            if url:  # A server of our own sees to this as it stops.
                flush()


@contextmanager
def server_faults_worded() -> Iterator[None]:
    import httpx

    try:
        yield
    except httpx.HTTPStatusError as error:
        refusal = f"{error.response.status_code} {error.response.reason_phrase}"
        raise RisklistError(
            f"The Prefect server at {without_password(configured_api())} answered {refusal}. "
            "Check PREFECT_API_URL, and PREFECT_API_KEY or PREFECT_API_AUTH_STRING."
        ) from error
    except httpx.TransportError as error:
        raise RisklistError(
            f"The Prefect server at {without_password(configured_api())} stopped answering. "
            "`risklist show` prints what was published."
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
