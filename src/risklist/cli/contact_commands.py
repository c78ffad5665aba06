"""`risklist contacts`, and the demo of the whole loop."""

import shlex
from argparse import Namespace

from risklist import flows
from risklist.cli.engine import prefect_ready
from risklist.cli.results import show_study, write_study_report
from risklist.cli.running import CHECKS, WHOLE_RUN, from_here, prepared
from risklist.cli.views.contact_views import show_contacts
from risklist.cli.views.screen import show_ending
from risklist.settings.loading import load_study
from risklist.tasks.sources.study_sources import find_contacts
from risklist.tasks.store.summary import read_summary


def contacts(args: Namespace) -> None:
    study, source = prepared(args), from_here(args.source)
    find_contacts(study, source)
    read_summary(study)  # With no results, this refuses before a file would be made.
    with prefect_ready("risklist.flows.contacting", verbose=args.verbose):
        flows.contacts(args.study, source, args.list)
    show_contacts(summary := read_summary(study))
    show_ending(summary, study, args.typed)


def demo(args: Namespace) -> None:
    from risklist.cli.demos.outreach import play_months

    with prefect_ready(CHECKS, *WHOLE_RUN, verbose=args.verbose):
        file, someone = play_months(args.folder)
    study, quoted = load_study(file), shlex.quote(str(file))
    show_contacts(read_summary(study))
    show_study(study, file)
    print(f"Report:  {write_study_report(study)}")
    print(f"Ask why someone was called:  risklist person {quoted} {someone}")
