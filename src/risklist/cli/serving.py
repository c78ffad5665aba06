"""`risklist serve`: a scheduled deployment, and a local Prefect server if none is configured."""

import logging
import os
import re
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from risklist import flows
from risklist.cli.engine import configured_api, quiet_prefect, require_answer, server_faults_worded
from risklist.errors import RisklistError, SettingsError
from risklist.settings.loading import load_study
from risklist.tasks.runs.run import digest
from risklist.tasks.sources.study_sources import preflight

log = logging.getLogger(__name__)

USUAL_PORT = 4200
START_SECONDS = 180
STOP_SECONDS = 15
STEPS = {"run": ("train", "score", "plan"), "refresh": ("score", "plan")}


def serve(args: Namespace) -> None:
    study = load_study(args.study)
    preflight(study, *STEPS.get(args.flow, (args.flow,)))
    quiet_prefect(args.verbose)
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.client.schemas.schedules import CronSchedule
    from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings
    from prefect.types.entrypoint import EntrypointType

    try:
        schedule = CronSchedule(cron=args.cron, timezone=args.timezone)
    except ValueError:
        raise SettingsError(
            f"{args.cron!r} in {args.timezone} is no schedule. --cron takes minute, hour, day, "
            'month and weekday, as in "0 2 * * *", and --timezone a name such as Europe/Oslo.'
        ) from None
    with ExitStack() as stack:
        if url := configured_api():
            require_answer(url)
        else:
            url = stack.enter_context(_local_server(args.port, args.verbose))
            stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
        stack.enter_context(server_faults_worded())
        ui = get_current_settings().ui_url or url.removesuffix("/api")
        print(f"Serving {args.flow} of {study.name} at {args.cron!r} ({args.timezone}).")
        print(f"Prefect UI: {ui}\nCtrl-C stops it.", flush=True)
        file = str(args.study.expanduser().absolute())
        getattr(flows, args.flow).serve(
            # Many studies are named "study", and must not take over each other's deployment.
            name=re.sub(r"[^\w -]", "_", f"{study.name}-{digest(file)[:6]}"),
            schedules=[schedule],
            parameters={"study": file},
            # A run that is due while the last is still going is skipped, so that none pile up.
            global_limit=ConcurrencyLimitConfig(
                limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
            ),
            entrypoint_type=EntrypointType.MODULE_PATH,
            print_starting_message=False,
        )


@contextmanager
def _local_server(port: int | None, verbose: bool) -> Iterator[str]:
    import httpx

    port = _free_port(port)
    url, output = f"http://127.0.0.1:{port}/api", None if verbose else subprocess.DEVNULL
    log.info("Starting a Prefect server")
    server = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, "--host", "127.0.0.1", "--port", str(port)],
        env=os.environ | {"PREFECT_API_URL": url, "PREFECT_CLI_PROMPT": "false"},
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        # Out of reach of Ctrl-C, so that the schedule can still be paused on it.
        start_new_session=True,
    )
    try:
        deadline = time.monotonic() + START_SECONDS
        while True:
            with suppress(httpx.TransportError):
                if httpx.get(f"{url}/health", trust_env=False).is_success:
                    break
            if server.poll() is not None or time.monotonic() > deadline:
                raise RisklistError(
                    "The Prefect server did not start. Run with --verbose to see why."
                )
            time.sleep(0.3)
        yield url
    finally:
        with suppress(subprocess.TimeoutExpired):
            server.communicate(timeout=STOP_SECONDS)
        server.kill()


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else [USUAL_PORT, 0]:
        with suppress(OSError, OverflowError), socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    raise SettingsError(f"Port {wanted} cannot be used. Choose another with --port.")


def _stop_with_parent() -> None:
    """Standard input closes however `serve` ends, so not even a kill leaves a server behind."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    sys.argv[1:1] = ["server", "start"]
    runpy.run_module("prefect", run_name="__main__")
