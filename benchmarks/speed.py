"""Measures risklist's speed and memory, each beside its yardstick.

python benchmarks/speed.py WORK_DIR [PART ...] [--against CHECKOUT]
"""

import argparse
import os
import pickle
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import psutil
from pandas_baseline import encode, fit, predict
from populations import build
from processes import environment

from risklist.models.estimators.forest import Forest
from risklist.models.estimators.risk_model import expit
from risklist.models.estimators.sklearn_internals import export_trees
from risklist.settings.loading import load_study
from risklist.tasks.db import connect, write_plain_parquet
from risklist.tasks.past.opening import open_past
from risklist.tasks.score.batches.batch import Job, split
from risklist.tasks.score.batches.scheduling import score_locally
from risklist.tasks.store.models import require_champion, risk_model

MILLION = 1_000_000
RISKLIST = [sys.executable, "-m", "risklist"]
EMPTY_FLOW = "from prefect import flow\n@flow\ndef empty(): pass\nempty()"
WORKER_IMPORTS = "import prefect_dask, risklist.flows.scoring, risklist.models.estimators.kernel"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def least(function, clock=time.process_time, repeats=3):
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def wall(command, checkout=None):
    def run():
        if spawn(command, checkout).wait():
            sys.exit(f"{command} failed.")

    return least(run, time.perf_counter, repeats=1)


def spawn(command, checkout=None):
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, env=environment(checkout), stdout=quiet, stderr=quiet)


def afresh(verb, study, results=None, checkout=None):
    """Time a command that starts with no results file, or with a copy of `results`."""
    study.with_name("results.duckdb").unlink(missing_ok=True)
    if results:
        shutil.copy(results, study.with_name("results.duckdb"))
    return wall([*RISKLIST, verb, study], checkout)


def trained(work, features, name="default", candidates=None, checkout=None):
    """A results file with a model that was trained on a million rows."""
    study = build(work / f"1m-{features}", MILLION, features, candidates)
    if not (file := study.with_name(f"trained-{name}.duckdb")).exists():
        afresh("train", study, checkout=checkout)
        study.with_name("results.duckdb").rename(file)
    return file


def ensembles(work, features):
    """A file of scikit-learn's own trees, fitted on the same million rows."""
    study = build(work / f"1m-{features}", MILLION, features)
    if not (file := study.with_name("members.pickle")).exists():
        with duckdb.connect(study.with_name("warehouse.duckdb"), read_only=True) as con:
            file.write_bytes(pickle.dumps(fit(con.sql("from people").df())))
    return file


def kernel(args):
    for features in (5, 30):
        file = ensembles(args.work, features)
        members, offset, schema = pickle.loads(file.read_bytes())
        forest = Forest.mean([*map(export_trees, members)]).rescaled(slope=1, offset=offset)
        with duckdb.connect(file.with_name("warehouse.duckdb"), read_only=True) as con:
            matrix = encode(con.sql("from people limit 50000").df(), schema)
        # Each gets the memory layout that it is fastest on.
        by_row, by_column = np.ascontiguousarray(matrix), np.asfortranarray(matrix)
        gap = np.abs(expit(forest.logits(by_column)) - predict(members, offset, by_row)).max()
        theirs = least(lambda: predict(members, offset, by_row), repeats=2)  # noqa: B023
        ours = least(lambda: expit(forest.logits(by_column)), repeats=5)  # noqa: B023
        print(
            f"Trees, {features} features, {len(forest.trees)} trees: "
            f"{len(matrix) / ours:,.0f} rows a CPU-second against {len(matrix) / theirs:,.0f}: "
            f"{theirs / ours:.1f}x; risks differ by at most {gap:.1e}"
        )


def logistic(args):
    for features, rows in ((5, 10), (30, 3)):
        results = trained(args.work, features, "logistic", '["logistic"]')
        file = build(args.work / f"{rows}m-{features}", rows * MILLION, features)
        shutil.copy(results, file.with_name("results.duckdb"))
        study = load_study(file)
        ours, theirs = time_logistic(study, require_champion(study), args.work / "logistic-batches")
        print(
            f"Logistic, {features} features, {rows}M rows: {ours:.2f} CPU-s against {theirs:.2f} "
            f"to scan and write: {ours / theirs:.2f}x"
        )


def time_logistic(study, champion, out):
    out.mkdir(exist_ok=True)
    (out / "model.json").write_text(champion["model"])
    model = risk_model(study, champion)
    source = open_past(study).population(None, model.features)
    readings = source.readings(model.features)
    model_file, model_id = out / "model.json", champion["model_id"]
    job = Job(source.workspace, source.relation, "id", readings, model_file, model_id, (), out)
    # The cheapest expression that makes DuckDB read every feature.
    cells = [f"strlen({f.name})" if f.is_category else f.name for f in model.features]
    total = " + ".join(f"coalesce({cell}, 0)::double" for cell in cells)

    def scan():
        with connect(source.workspace) as con:
            query = f"select id, {total} as number from people"
            write_plain_parquet(con, query, out / "scan.parquet")

    # In turns, so that a busy spell of the machine falls on both.
    both = (lambda: score_locally(job, split(source.extents, MILLION)), scan)
    return np.min([[least(own, repeats=1) for own in both] for _ in range(7)], axis=0)


def score(args):
    for rows in args.millions:
        study = build(args.work / f"{rows}m-5", rows * MILLION, 5)
        commands = {"risklist": partial(afresh, "score", study, trained(args.work, 5))}
        if args.against:
            results = trained(args.work, 5, args.against.name, checkout=args.against)
            commands[args.against.name] = partial(afresh, "score", study, results, args.against)
        in_turns(f"risklist score, {rows}M rows", commands)


def pandas(args):
    baseline = Path(__file__).with_name("pandas_baseline.py")
    for rows in args.millions:
        study = build(args.work / f"{rows}m-5", rows * MILLION, 5)
        seconds = wall([sys.executable, baseline, study.parent, ensembles(args.work, 5)])
        print(f"pandas and predict_proba, {rows}M rows: {seconds:.1f} s")


def beside(ours, theirs, name):
    print(f"  {name} takes {theirs:.1f} s: risklist takes {ours / theirs:.2f} times as long")


def in_turns(title, commands):
    """The better of two times for each, since the first may find its files not yet cached."""
    ours, *others = np.min([[run() for run in commands.values()] for _ in range(2)], axis=0)
    print(f"{title}: {ours:.1f} s")
    for name, theirs in zip(list(commands)[1:], others, strict=True):
        beside(ours, theirs, name)


def train(args):
    study = build(args.work / "30m-30", 30 * MILLION, 30)
    print(f"risklist train, 30M rows, 30 features: {(ours := afresh('train', study)):.1f} s")
    if args.against:
        beside(ours, afresh("train", study, checkout=args.against), args.against.name)


def startup(args):
    study = args.study or build(args.work / "40k", 40_000, 5, base=-4.7)
    copy = shutil.copytree(study.parent, args.work / "startup", dirs_exist_ok=True) / study.name
    commands = {
        "risklist": lambda: afresh("run", copy),
        "An empty flow": lambda: wall([sys.executable, "-c", EMPTY_FLOW]),
    }
    if args.against:
        commands[args.against.name] = lambda: afresh("run", copy, checkout=args.against)
    in_turns(f"risklist run {study.name}", commands)


def dask(args):
    """Each worker has one thread, and has loaded its libraries, as in a standing cluster."""
    from distributed import Client

    file, results = args.work / "scheduler.json", trained(args.work, 5)
    file.unlink(missing_ok=True)

    def start(*arguments):
        return spawn(
            [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", file]
        )

    rows = max(args.millions)
    study = build(args.work / f"{rows}m-5-parquet", rows * MILLION, 5, parquet=True)
    processes = [start("scheduler", "--port", str(args.port))]
    try:
        with Client(scheduler_file=str(file), timeout=60) as client:
            setting = f'\n[scoring]\ndask_address = "{client.scheduler.address}"\n'
            study.write_text(study.read_text() + setting)
            for workers in (1, 2):
                processes.append(start("worker", "--nthreads", "1", "--no-nanny"))
                client.wait_for_workers(workers, timeout=60)
                client.run(exec, WORKER_IMPORTS)
                seconds = afresh("score", study, results)
                print(f"risklist score, {rows}M rows, {workers} Dask workers: {seconds:.1f} s")
    finally:
        for process in processes:
            process.kill()
            process.wait()


def memory(args):
    for rows in (3, 30):
        whole_run(build(args.work / f"{rows}m-30", rows * MILLION, 30))


def large(args):
    whole_run(build(args.work / "200m-5", 200 * MILLION, 5, parquet=True))


def whole_run(study):
    results = study.with_name("results.duckdb")
    results.unlink(missing_ok=True)
    start, before = time.perf_counter(), sum(os.times()[2:4])
    process, peak, own = psutil.Process((run := spawn([*RISKLIST, "run", study])).pid), 0, 0
    while run.poll() is None:
        with suppress(psutil.Error):
            sizes = [one.memory_info().rss for one in (process, *process.children(True))]
            peak, own = max(peak, sum(sizes)), max(own, sizes[0])
        time.sleep(0.2)
    assert run.returncode == 0
    print(
        f"risklist run, {study.parent.name}: peak {peak / 1e9:.2f} GB with the Prefect server, "
        f"{own / 1e9:.2f} GB without; {time.perf_counter() - start:.0f} s, "
        f"{sum(os.times()[2:4]) - before:.0f} CPU-s; results {results.stat().st_size / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    listed = (kernel, logistic, score, pandas, train, startup, dask, memory, large)
    parts = {part.__name__: part for part in listed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for about 20 GB of synthetic data")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default all")
    parser.add_argument("--millions", type=int, nargs="+", default=[10, 30], help="rows to score")
    parser.add_argument("--study", type=Path, help="for startup: a small study, in its own folder")
    parser.add_argument("--against", type=Path, help="another checkout of risklist, to time too")
    parser.add_argument("--port", type=int, default=0, help="for the Dask scheduler")
    args = parser.parse_args()
    args.work = args.work.resolve()
    sys.stdout.reconfigure(line_buffering=True)
    for name in args.parts or parts:
        parts[name](args)
