"""Measures timelines and backtests, each beside its yardstick. No feature is made by hand.

python benchmarks/timeline.py WORK_DIR --data DATA_DIR [PART ...] [--against CHECKOUT]

DATA_DIR holds students/ (the Open University Learning Analytics Dataset, as enrolments.csv,
withdrawals.csv and submissions.parquet), retail_order_lines.parquet (UCI Online Retail) and orders/
(the same as orders.parquet and returns.parquet, one row an invoice of a known customer).
The students' yardstick needs `pip install lightgbm`.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from processes import environment
from timeline_data import write_timeline

from risklist.settings.loading import load_study
from risklist.tasks.db import Workspace
from risklist.tasks.past.timeline.at_risk import count_days, draw_days, history_days
from risklist.tasks.past.timeline.built_rows import write_rows
from risklist.tasks.past.timeline.feature_set import choose_columns
from risklist.tasks.past.timeline.timeline_tables import open_tables

RISKLIST = [sys.executable, "-m", "risklist"]
# Each version of risklist fits its own default candidates. A backtest adds a rule to beat.
LOWEST_SCORE = """
[model]
candidates = [
  "logistic",
  "boosted_trees",
  "blend",
  {{ name = "lowest_last_score", rank_by = "submissions_score_last", ascending = true }},
]
"""
STUDENTS = """
[data]
id = "enrolment_id"
horizon_days = 30

[timeline]
entities = "{data}/students/enrolments.csv"
enters = "starts_on"
leaves = "ends_on"
predict = "withdrawals"
once = true

[events.withdrawals]
source = "{data}/students/withdrawals.csv"
time = "withdrew_on"

[events.submissions]
source = "{data}/students/submissions.parquet"
time = "submitted_on"
"""
ALL_ROWS = "[sample]\ncontrols_per_case = 1000\n"
RETAIL = """
[data]
id = "CustomerID"
horizon_days = 30

[timeline]
predict = "returns"

[events.returns]
source = "{data}/retail_order_lines.parquet"
time = "InvoiceDate"
where = "InvoiceNo like 'C%'"

[events.purchases]
source = "{data}/retail_order_lines.parquet"
time = "InvoiceDate"
where = "InvoiceNo not like 'C%'"

[model]
candidates = [
  "logistic",
  "boosted_trees",
  {{ name = "most_recent_return", rank_by = "returns_days_since_last", ascending = true }},
]
"""


def written(args, name, text):
    file = args.work / name / "study.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text.format(data=args.data.resolve().as_posix()))
    return file


def measured(title, command, checkout=None):
    """Run a whole process, which starts its own Prefect server. Returns wall and CPU seconds."""
    peak, before, process = 0, os.times(), psutil.Popen(command, env=environment(checkout))
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    if process.returncode:
        sys.exit(1)
    after = os.times()
    wall, cpu = after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])
    print(f"== {title}: {wall:,.0f} s, {cpu:,.0f} CPU-s, {peak / 1e9:.2f} GB", flush=True)
    return wall, cpu


def timed(args, verb, study, *options):
    """A command that starts with no results file, and the same in the other checkout."""
    times = []
    for checkout in filter(None, ["risklist", args.against]):
        study.with_name("results.duckdb").unlink(missing_ok=True)
        title, command = f"{checkout} {verb} {study.parent.name}", [*RISKLIST, verb, study]
        times.append(measured(title, [*command, *options], args.against if times else None))
    if args.against:
        wall, cpu = (theirs / ours for ours, theirs in zip(*times, strict=True))
        print(f"== {wall:.1f} times as fast, on 1/{cpu:.1f} of the CPU time", flush=True)


def backtest(args, study, *, top, first, last):
    days = ["--from", first, "--to", last]
    days += ["--retrain-every", str(args.retrain_every)] if args.retrain_every else []
    timed(args, "backtest", study, "--top", str(top), *days)


def train(args):
    timed(args, "train", written(args, "students", STUDENTS), "--as-of", "2014-11-01")


def students(args):
    first, last = args.months
    study = written(args, "students", STUDENTS + LOWEST_SCORE)
    backtest(args, study, top=300, first=first, last=last)
    script = Path(__file__).with_name("lightgbm_baseline.py")
    measured("LightGBM", [sys.executable, script, args.data / "students", "300", first, last])


def retail(args):
    backtest(args, written(args, "retail", RETAIL), top=200, first="2011-06-01", last="2011-11-01")


def features(args):
    """Every month of every enrolment, from the files to the features."""
    study, as_of = load_study(written(args, "students", STUDENTS + ALL_ROWS)), date(2015, 6, 1)
    with TemporaryDirectory(dir=args.work) as scratch:
        start = time.process_time()
        tables = open_tables(study, study.timeline, Workspace.of(study, Path(scratch)))
        opened = time.process_time() - start
        counts = count_days(tables, history_days(tables, as_of), as_of)
        everyone = [replace(count, cases=count.cases or 0) for count in counts]
        wanted = draw_days(tables, everyone, as_of)
        start = time.process_time()
        design = choose_columns(tables, as_of)
        rows = write_rows(tables, wanted, as_of, design, {"as_of": "wanted.as_of"}, "history")
        ours = opened + time.process_time() - start
        count = len(design.catalogue.recipes)
        print(f"{count} features for {rows.row_count:,} student-months: {ours:.1f} CPU-s")
        if args.featuretools:
            script = Path(__file__).with_name("featuretools_baseline.py")
            command = [args.featuretools, script, args.data / "students", wanted.file]
            their_count, theirs = map(float, subprocess.check_output(command).split())
            ratio = theirs / ours
            print(f"featuretools: {their_count:.0f} features, {theirs:.0f} CPU-s: {ratio:.1f}x")


def orders(args):
    """With the study that init writes."""
    study, tables = args.work / "orders" / "study.toml", args.data.resolve() / "orders"
    if not study.exists():
        study.parent.mkdir(parents=True)
        given = [tables / "orders.parquet", "--events", tables / "returns.parquet"]
        subprocess.run([*RISKLIST, "init", *given, "--horizon-days", "14", "-o", study], check=True)
    backtest(args, study, top=10, first="2011-10-01", last="2011-10-31")


def keys(args):
    scale(args, of_orders=True)


def scale(args, *, of_orders=False):
    for entities in args.entities:
        study = args.work / f"{'keys' if of_orders else 'scale'}-{entities}" / "study.toml"
        if not study.exists():
            write_timeline(study.parent, entities, of_orders=of_orders)
        timed(args, "run", study)


if __name__ == "__main__":
    listed = (train, students, retail, orders, features, scale, keys)
    parts = {part.__name__: part for part in listed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default all")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--against", type=Path, help="another checkout of risklist, to time too")
    parser.add_argument("--retrain-every", type=int)
    parser.add_argument("--months", nargs=2, default=["2014-03-01", "2015-05-01"], metavar="DAY")
    parser.add_argument("--entities", type=int, nargs="+", default=[200_000, 2_000_000])
    parser.add_argument("--featuretools", metavar="PYTHON", help="a Python that has it installed")
    args = parser.parse_intermixed_args()
    for name in args.parts or parts:
        parts[name](args)
