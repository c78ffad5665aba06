"""The commands that run flows."""

import logging
import os
from argparse import Namespace
from decimal import Decimal

from risklist import flows, wording
from risklist.cli.engine import prefect_ready
from risklist.cli.results import show_study, write_study_report
from risklist.cli.views import terminal
from risklist.cli.views.screen import show_ending
from risklist.errors import SettingsError
from risklist.settings.loading import load_study
from risklist.settings.overrides import with_budgets
from risklist.settings.study import Settings
from risklist.tasks.runs.preflight import preflight
from risklist.tasks.sources.study_sources import find_outcomes
from risklist.tasks.store.backtests import read_backtest
from risklist.tasks.store.models import require_champion
from risklist.tasks.store.summary import read_summary

log = logging.getLogger(__name__)

CHECKS = "great_expectations"
# Loaded while the Prefect server starts, which takes longer than all of these.
WHOLE_RUN = (
    *(f"risklist.flows.{name}" for name in ("training", "scoring", "planning", "pipeline")),
    "risklist.models.estimators.kernel",
    "risklist.report.page",
)


def run(args: Namespace) -> None:
    study = prepared(args, "train", "score", "plan")
    with prefect_ready(CHECKS, *WHOLE_RUN, verbose=args.verbose):
        flows.run(args.study, args.accept_drift, args.as_of)
    show_study(study, args.typed)
    print(f"Report:  {write_study_report(study)}")


def train(args: Namespace) -> None:
    study = prepared(args, "train")
    with prefect_ready(CHECKS, "risklist.flows.training", verbose=args.verbose):
        flows.train(args.study, args.accept_drift, args.as_of)
    terminal.show_trained(summary := read_summary(study), read_backtest(study))
    show_ending(summary, study, args.typed)


def score(args: Namespace) -> None:
    study = prepared(args, "score")
    if not study.results_path.exists():
        require_champion(study)
    with prefect_ready(CHECKS, "risklist.flows.scoring", verbose=args.verbose):
        flows.score(args.study, args.accept_drift, args.as_of)
    terminal.show_expected(summary := read_summary(study))
    show_ending(summary, study, args.typed)


def plan(args: Namespace) -> None:
    study = prepared(args, "plan")
    if not study.campaigns:
        raise SettingsError("The study has no campaign to plan. Add one under [[campaigns]].")
    budgets: dict[str, Decimal] = {}
    for given in args.budget or ():
        name, _, amount = given.rpartition("=")
        changed = with_budgets(study, {name: amount} if name else amount).campaigns
        budgets |= {
            c.name: c.budget for c in changed if c.budget is not None and name in ("", c.name)
        }
    with prefect_ready("risklist.flows.planning", verbose=args.verbose):
        flows.plan(args.study, budgets or None, args.as_of, args.use, args.accept_drift)
    summary = read_summary(study)
    terminal.show_planned(summary)
    for used in summary.tables["used_lists"]:
        print(wording.use(used["list_id"], used["campaign"], used["used_on"]))
    show_ending(summary, study, args.typed)


def outcomes(args: Namespace) -> None:
    study = prepared(args)
    source = args.outcomes and from_here(args.outcomes)
    if source or not study.timeline:
        find_outcomes(study, source)
    earlier = {run["run_id"] for run in read_summary(study).history}
    with prefect_ready(CHECKS, "risklist.flows.measuring", verbose=args.verbose):
        flows.outcomes(args.study, source, args.scores, args.list, args.replace, args.as_of)
    terminal.show_measured(summary := read_summary(study), earlier)
    show_ending(summary, study, args.typed)


def demo(args: Namespace) -> None:
    from risklist.cli.demos.health_plan import QUERY, build_demo

    log.info("Building a synthetic health plan in %s", args.folder)
    file = build_demo(args.folder)
    run(Namespace(study=file, accept_drift=False, as_of=None, verbose=args.verbose))
    print(f"\nTry this on {args.folder / 'results.duckdb'} in any DuckDB client:\n\n{QUERY}")


def from_here(source: str) -> str:
    """A path on the command line is from where the user stands, not from the study file."""
    return os.path.abspath(source) if os.path.isfile(source) else source


def prepared(args: Namespace, *names: str) -> Settings:
    study = load_study(args.study)
    args.typed, args.study = args.study, args.study.expanduser().absolute()
    preflight(study, *names)
    return study
