"""`risklist serve`: a scheduled deployment, and a local Prefect server if none is configured."""

import logging
import re
import socket
from argparse import Namespace
from contextlib import ExitStack, suppress

from risklist import flows
from risklist.cli.engine import configured_api, quiet_prefect, require_answer, server_faults_worded
from risklist.errors import SettingsError
from risklist.settings.loading import load_study
from risklist.tasks.digests import digest
from risklist.tasks.runs.preflight import preflight
from risklist.tasks.runs.server import starting_server

log = logging.getLogger(__name__)

USUAL_PORT = 4200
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
            log.info("Starting a Prefect server")
            starting = starting_server(verbose=args.verbose, port=_free_port(args.port))
            url = stack.enter_context(starting)()
            stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
        stack.enter_context(server_faults_worded())
        ui = get_current_settings().ui_url or url.removesuffix("/api")
        print(f"Serving {args.flow} of {study.name} at {args.cron!r} ({args.timezone}).")
        print(f"Prefect UI: {ui}\nCtrl-C stops it.", flush=True)
        file = str(args.study.expanduser().absolute())
        getattr(flows, args.flow).serve(
            # Many studies are named "study", and must not replace each other's deployment.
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


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else [USUAL_PORT, 0]:
        with suppress(OSError, OverflowError), socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    raise SettingsError(f"Port {wanted} cannot be used. Choose another with --port.")
