"""A Prefect server for the length of one command. Run as a module, this is the server.

Prefect's own temporary server starts only when the first flow does, and lives on if its parent
is killed. This one starts while the command imports its libraries, and ends when its standard
input closes. Every name of Prefect's that is not public is used here, and nowhere else.
"""

import gc
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from risklist.errors import RisklistError

STOP_SECONDS = 5
FLUSH_SECONDS = 3


@contextmanager
def starting_server(*, verbose: bool, port: int = 0) -> Iterator[Callable[[], str]]:
    """Start the server. What is yielded waits until it is up, and returns its API's address.

    Given a port, it is a whole server, with the UI and the scheduler.
    """
    server = subprocess.Popen(
        # -P: a folder named like a library, beside the study, must not be imported in its place.
        [sys.executable, "-P", "-m", __name__, str(port)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if verbose else subprocess.DEVNULL,
        env=os.environ
        | ({"PREFECT_API_URL": _api(port)} if port else {"PREFECT_UI_ENABLED": "false"}),
        text=True,
        # Out of reach of Ctrl-C, so that the interrupted flow can still report to it.
        start_new_session=True,
    )

    def address() -> str:
        for line in server.stdout or ():
            if line.startswith("http://127.0.0.1:"):
                return line.strip()
        raise RisklistError("The Prefect server did not start. Run with --verbose to see why.")

    try:
        yield address
    finally:
        try:
            server.communicate(timeout=STOP_SECONDS)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


def flush() -> None:
    """Send the last logs and task states while there is still a server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=FLUSH_SECONDS)
    EventsWorker.drain_all(timeout=FLUSH_SECONDS)


def _api(port: int) -> str:
    return f"http://127.0.0.1:{port}/api"


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    # Everything that it has acknowledged is committed, and SQLite needs no farewell.
    os._exit(0)


def _serve(port: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    listener = socket.create_server(("127.0.0.1", port))
    # uvicorn leaves this to asyncio, which skips a socket made so. Each reply would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    home = get_current_settings().home
    home.mkdir(parents=True, exist_ok=True)
    # Two servers that migrate a new Prefect database at once break each other.
    migrating = FileLock(home / "risklist-start.lock", timeout=300)

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            with migrating:
                await super().startup(sockets)
            gc.freeze()
            gc.enable()
            if self.started:
                print(_api(listener.getsockname()[1]), flush=True)

    app = create_app(ephemeral=not port, final=True)
    Server(uvicorn.Config(app, log_level="error", lifespan="on")).run([listener])


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
