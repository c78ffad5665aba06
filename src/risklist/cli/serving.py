"""`risklist serve`: a scheduled deployment, and a local Prefect server if none is configured."""

import logging
import os
import socket
from argparse import Namespace
from contextlib import ExitStack, suppress

from risklist import flows
from risklist.cli.engine import quiet_prefect, require_answer, server_faults_worded
from risklist.errors import SettingsError
from risklist.settings.loading import load_study
from risklist.tasks.runs.connection import configured_api, using_server, without_password
from risklist.tasks.runs.preflight import preflight
from risklist.tasks.runs.server import starting_server

log = logging.getLogger(__name__)

USUAL_PORT = 4200
STEPS = {"run": ("train", "score", "plan"), "refresh": ("score", "plan")}


def serve(args: Namespace) -> None:
    study = load_study(args.study)
    preflight(study, *STEPS.get(args.flow, (args.flow,)))
    quiet_prefect(args.verbose)
    import prefect
    from prefect.client.schemas.schedules import CronSchedule
    from prefect.settings import get_current_settings
    from prefect.types.entrypoint import EntrypointType

    from risklist.flows.deploying import unique_name
    from risklist.tasks.checks.own_expectations import find_expectations
    from risklist.tasks.runs.recovery import mark_dead_runs_of

    find_expectations(study)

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
            log.info("Starting a Prefect server on this machine")
            port = _free_port(args.port)
            starting = starting_server(verbose=args.verbose, port=port, on_death=_give_up)
            url = stack.enter_context(starting)()
        stack.enter_context(using_server(url))
        stack.enter_context(server_faults_worded())
        file = str(args.study.expanduser().absolute())
        deployment = getattr(flows, args.flow).to_deployment(
            name=unique_name(study.name, file),
            schedules=[schedule],
            parameters={"study": file},
            tags=["risklist", study.name],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        with prefect.get_client(sync_client=True) as client:
            mark_dead_runs_of(study, client, deployment.apply())
        ui = get_current_settings().ui_url or url.removesuffix("/api")
        print(f"Serving {args.flow} of {study.name} at {args.cron!r} ({args.timezone}).")
        print(f"Prefect UI: {without_password(ui)}\nCtrl-C stops it.", flush=True)
        # One process for the run, and one for a run that falls due meanwhile and is skipped.
        prefect.serve(deployment, limit=2, print_starting_message=False)


def _give_up() -> None:
    """End with a failure, so that systemd or the like starts both again."""
    log.error("The Prefect server has died, so nothing more can be scheduled.")
    os._exit(1)


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else [USUAL_PORT, 0]:
        with suppress(OSError, OverflowError), socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    raise SettingsError(f"Port {wanted} cannot be used. Choose another with --port.")
