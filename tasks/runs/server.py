"""A Prefect server for the length of one command. Run as a module, this is the server.

Prefect's own temporary server starts only when the first flow does, and lives on if its parent
is killed. This one starts while the command imports its libraries, and ends when its standard
input closes, once it has stored the events that it holds. Every name of Prefect's that is not
public is used here, and nowhere else.
"""

import asyncio
import gc
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from risklist.errors import RisklistError

# The longest waits for the last events: for a server that is ours and alive, and for any other.
STOP_SECONDS = 30
FLUSH_SECONDS = 3
POLL_SECONDS = 0.02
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

    is_up, is_over = threading.Event(), threading.Event()

    def watch() -> None:
        server.wait()
        if on_death and not is_over.is_set():
            on_death()

    def address() -> str:
        for line in server.stdout or ():
            if line.startswith(REFUSAL):
                raise RisklistError(line.removeprefix(REFUSAL).strip())
            if line.startswith("http://127.0.0.1:"):
                is_up.set()
                threading.Thread(target=watch, daemon=True).start()
                return line.strip()
        raise RisklistError("The Prefect server did not start. Run with --verbose to see why.")

    try:
        yield address
    finally:
        is_over.set()
        if is_up.is_set():
            flush(STOP_SECONDS if server.poll() is None else FLUSH_SECONDS)
        try:
            server.communicate(timeout=STOP_SECONDS)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


def flush(seconds: float = FLUSH_SECONDS) -> None:
    """Send the last logs and events while there is still a server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=seconds)
    EventsWorker.drain_all(timeout=seconds)


def _api(port: int) -> str:
    return f"http://127.0.0.1:{port}/api"


def _end_with_parent(is_up: threading.Event, is_over: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    is_over.set()
    if is_up.is_set():  # It now stops of itself, unless it is stuck.
        time.sleep(STOP_SECONDS)
    os._exit(0)


async def _events_handed_on() -> None:
    """Wait until Prefect's services have taken every event. They store them as they stop."""
    from prefect.server.utilities.messaging.memory import Topic

    # One service may hand another an event, as a trigger does to an action.
    for _ in range(2):
        await asyncio.sleep(POLL_SECONDS)
        while any(s._queue.qsize() for t in Topic._topics.values() for s in t._subscriptions):
            await asyncio.sleep(POLL_SECONDS)


def _serve(port: int) -> None:
    is_up, is_over = threading.Event(), threading.Event()
    threading.Thread(target=_end_with_parent, args=(is_up, is_over), daemon=True).start()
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
                is_up.set()
                print(_api(listener.getsockname()[1]), flush=True)

        async def on_tick(self, counter: int) -> bool:
            return await super().on_tick(counter) or is_over.is_set()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            await _events_handed_on()
            await self.lifespan.shutdown()
            # All is committed, and neither SQLite nor a browser's open page needs a farewell.
            os._exit(0)

    app = create_app(ephemeral=not port, final=True)
    Server(uvicorn.Config(app, log_level="error", lifespan="on")).run([listener])


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
