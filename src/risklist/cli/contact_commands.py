"""`risklist contacts`."""

from argparse import Namespace

from risklist import flows
from risklist.cli.engine import prefect_ready
from risklist.cli.running import from_here, prepared
from risklist.cli.views.contact_views import show_contacts
from risklist.tasks.sources.study_sources import find_contacts
from risklist.tasks.store.summary import read_summary


def contacts(args: Namespace) -> None:
    study, source = prepared(args), from_here(args.source)
    find_contacts(study, source)
    read_summary(study)  # With no results, this refuses before a file would be made.
    with prefect_ready("risklist.flows.contacting", verbose=args.verbose):
        flows.contacts(args.study, source, args.list)
    show_contacts(read_summary(study))
