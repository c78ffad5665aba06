"""`risklist features` and `risklist backtest`."""

import logging
import shlex
from argparse import Namespace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import flows
from risklist.cli.engine import prefect_ready
from risklist.cli.results import read_results, write_study_report
from risklist.cli.running import CHECKS, prepared, run
from risklist.cli.views.backtest_views import show_backtest
from risklist.tasks.backtest.studies import require_replayable
from risklist.tasks.db import connect
from risklist.tasks.lists.list_files import check_list_file, write_list
from risklist.tasks.score.inspection import open_features
from risklist.tasks.store.access import put_in_place
from risklist.wording import people

log = logging.getLogger(__name__)


def features(args: Namespace) -> None:
    study, file = prepared(args, "score"), args.output
    check_list_file(study, file)
    with TemporaryDirectory(dir=file.parent, prefix=".risklist-") as folder:
        partial = Path(folder) / f"features{file.suffix}"
        as_text = file.suffix.lower() == ".csv"
        found = open_features(study, Path(folder), args.as_of, as_text=as_text)
        for text in found.warnings:
            log.warning("%s", text)
        with connect(found.population.workspace) as con:
            write_list(con, found.query, partial, found.population.row_count)
        put_in_place(partial, file)
    day = f" as of {found.population.as_of}" if found.population.as_of else ""
    print(f"Wrote {people(found.population.row_count)}{day} to {file}.")


def backtest(args: Namespace) -> None:
    study = prepared(args, "train")
    require_replayable(study, top=args.top, retrain_every=args.retrain_every)
    modules = CHECKS, "risklist.flows.backtesting"
    with prefect_ready(*modules, verbose=args.verbose, keeps_steps=True):
        flows.backtest(args.study, args.top, args.from_day, args.to_day, args.retrain_every)
    summary, found = read_results(study)
    show_backtest(found, summary)
    print(f"\nReport:  {write_study_report(study)}")


def demo(args: Namespace) -> None:
    from risklist.cli.demos.gym import FILES, MEMBERS, STUDY, gym
    from risklist.cli.demos.saving import save_demo

    log.info("Making up a gym's members, visits, payments and cancellations in %s", args.folder)
    file = save_demo(args.folder, STUDY, FILES, lambda: gym(count=MEMBERS, until=date.today()))
    _run_demo(args, file, "--top 300 --retrain-every 3")


def hospital_demo(args: Namespace) -> None:
    from risklist.cli.demos.hospital import FILES, PATIENTS, STUDY, hospital
    from risklist.cli.demos.saving import save_demo

    log.info("Making up a hospital's stays and emergencies in %s", args.folder)
    file = save_demo(
        args.folder, STUDY, FILES, lambda: hospital(count=PATIENTS, until=date.today())
    )
    _run_demo(args, file, "--top 10")


def _run_demo(args: Namespace, file: Path, backtest_flags: str) -> None:
    run(Namespace(study=file, accept_drift=False, as_of=None, verbose=args.verbose))
    study = shlex.quote(str(file))
    print(f"\nSee what it learnt from:  risklist features {study} -o features.csv")
    print(f"Replay the past:          risklist backtest {study} {backtest_flags}")
