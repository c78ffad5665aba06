"""A Prefect server for the length of one command. Run as a module, this is the server.

Prefect's own temporary server starts only when the first flow does, and lives on if its parent
is killed. This one starts while the command imports its libraries, and ends when its standard
input closes. Every name of Prefect's that is not public is used here, and nowhere else.
"""

import gc
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from risklist.errors import RisklistError

STOP_SECONDS = 5
FLUSH_SECONDS = 3
LOOPBACK = ("127.0.0.1", "localhost", "::1")
REFUSAL = "refused: "


def bypass_proxy() -> None:
    """Prefect's clients would send even this machine's own traffic through a proxy."""
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ):
        hosts = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")).split(",")
        if hosts != ["*"]:
            listed = ",".join(dict.fromkeys(filter(None, [*hosts, *LOOPBACK[:2]])))
            os.environ.update(no_proxy=listed, NO_PROXY=listed)


@contextmanager
def starting_server(
    *, verbose: bool, port: int = 0, on_death: Callable[[], None] | None = None
) -> Iterator[Callable[[], str]]:
    """Start the server. What is yielded waits until it is up, and returns its API's address.

    Given a port, it is a whole server, with the UI and the scheduler. `on_death` is called, on
    another thread, if it ends before it is asked to.
    """
    bypass_proxy()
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

    is_over = threading.Event()

    def watch() -> None:
        server.wait()
        if on_death and not is_over.is_set():
            on_death()

    def address() -> str:
        for line in server.stdout or ():
            if line.startswith(REFUSAL):
                raise RisklistError(line.removeprefix(REFUSAL).strip())
            if line.startswith("http://127.0.0.1:"):
                threading.Thread(target=watch, daemon=True).start()
                return line.strip()
        raise RisklistError("The Prefect server did not start. Run with --verbose to see why.")

    try:
        yield address
    finally:
        is_over.set()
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
    # systemd signals every process at once, and a run must still be able to report its end.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    gc.disable()
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    listener = socket.create_server(("127.0.0.1", port))
    # uvicorn leaves this to asyncio, which skips a socket made so. Each reply would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    home = get_current_settings().home
    try:
        home.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        print(
            f"{REFUSAL}The Prefect server cannot keep its database in {home}: {error.strerror}. "
            "Set PREFECT_HOME to a folder that you can write to.",
            flush=True,
        )
        os._exit(1)
    # Two servers that migrate a new Prefect database at once break each other.
    migrating = FileLock(home / "risklist-start.lock", timeout=300)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: object) -> None:
            """It ends with its parent, and not on a signal."""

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
