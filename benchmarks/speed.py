"""Measures risklist's speed and memory, each beside its yardstick.

python benchmarks/speed.py WORK_DIR [kernel] [logistic] [score] [memory] [startup]
"""

import argparse
import logging
import os
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import duckdb
import numpy as np
import psutil
from pandas_baseline import encode, predict
from populations import build

import risklist
from risklist import flows
from risklist.cli.engine import prefect_ready
from risklist.models.estimators import fit_trees as boosting
from risklist.settings.loading import load_study
from risklist.tasks.db import Workspace, connect, write_plain_parquet
from risklist.tasks.score.batch import Job, split
from risklist.tasks.score.scheduling import score_locally
from risklist.tasks.sources.study_sources import open_population
from risklist.tasks.store.models import require_champion, risk_model

TREES, BOTH = '["boosted_trees"]', '["logistic", "boosted_trees"]'
MILLION = 1_000_000
RISKLIST = [sys.executable, "-m", "risklist"]
EMPTY_FLOW = "from prefect import flow\n@flow\ndef empty(): pass\nempty()"


def least(function, clock=time.process_time, repeats=3):
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


def wall(command, repeats=1):
    """With no Prefect server configured, whatever the shell has."""
    return least(lambda: spawn(command).wait() and sys.exit(1), time.perf_counter, repeats)


def spawn(command):
    env = {key: own for key, own in os.environ.items() if key != "PREFECT_API_URL"}
    if "risklist" not in command:
        env.pop("OMP_WAIT_POLICY")  # risklist's own default must not slow a yardstick.
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet)


def trained(work, features):
    """Train on a million rows, and keep scikit-learn's own five ensembles beside the results."""
    study = build(work / f"1m-{features}", MILLION, features, TREES)
    file = study.with_name("members.pickle")
    if not file.exists():
        with patch.object(boosting, "export_trees", wraps=boosting.export_trees) as export:
            flows.train(study)
        members = [call.args[0] for call in export.call_args_list]
        model = risklist.load_model(study)._model
        baselines = np.mean([member._baseline_prediction for member in members])
        schema = [(feature.name, feature.categories) for feature in model.features]
        file.write_bytes(pickle.dumps((members, model.scorer.intercept - baselines, schema)))
    return study, file


def kernel(work):
    for features, target in ((5, 20), (30, 12)):
        study, file = trained(work, features)
        members, offset, schema = pickle.loads(file.read_bytes())
        model = risklist.load_model(study)._model
        with duckdb.connect(study.with_name("warehouse.duckdb"), read_only=True) as con:
            matrix = encode(con.sql("from people limit 200000").df(), schema)
        # Each gets the memory layout that it is fastest on.
        by_row, by_column = np.ascontiguousarray(matrix), np.asfortranarray(matrix)
        gap = np.abs(model.risks(by_column) - predict(members, offset, by_row)).max()
        theirs = least(lambda: predict(members, offset, by_row), repeats=2)  # noqa: B023
        ours = least(lambda: model.risks(by_column), repeats=5)  # noqa: B023
        print(
            f"Trees, {features} features, {len(model.scorer.trees)} trees: "
            f"{len(matrix) / ours:,.0f} rows a CPU-second against {len(matrix) / theirs:,.0f}: "
            f"{theirs / ours:.1f}x (target {target}x); risks differ by at most {gap:.1e}"
        )


def logistic(work):
    for features, rows in ((5, 10), (30, 3)):
        small = build(work / f"logistic-{features}", MILLION // 4, features, '["logistic"]')
        flows.train(small)
        champion = require_champion(load_study(small))
        study = load_study(build(work / f"{rows}m-{features}", rows * MILLION, features, BOTH))
        ours, theirs = time_logistic(study, champion, work / "logistic-batches")
        print(
            f"Logistic, {features} features, {rows}M rows: {ours:.2f} CPU-s against {theirs:.2f} "
            f"to scan and write: {ours / theirs:.2f}x (target at most 1.3x)"
        )


def time_logistic(study, champion, out):
    out.mkdir(exist_ok=True)
    (out / "model.json").write_text(champion["model"])
    model = risk_model(study, champion)
    source = open_population(study, Workspace.of(study), model.features)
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


def score(work):
    small, members = trained(work, 5)
    for rows, target in ((10, 5), (30, 8)):
        study = build(work / f"{rows}m-5", rows * MILLION, 5, TREES)
        shutil.copy(small.with_name("results.duckdb"), study.parent)
        ours = wall([*RISKLIST, "score", study])
        baseline = Path(__file__).with_name("pandas_baseline.py")
        theirs = wall([sys.executable, baseline, study.parent, members])
        print(
            f"risklist score, {rows}M rows: {ours:.1f} s against {theirs:.1f} s: "
            f"{theirs / ours:.1f}x (target {target}x)"
        )


def memory(work):
    peaks = {}
    for rows in (3, 30):
        study = build(work / f"{rows}m-30", rows * MILLION, 30, BOTH)
        study.with_name("results.duckdb").unlink(missing_ok=True)
        start, process = (
            time.perf_counter(),
            psutil.Process((run := spawn([*RISKLIST, "run", study])).pid),
        )
        peaks[rows] = own = 0
        while run.poll() is None:
            try:
                sizes = [one.memory_info().rss for one in (process, *process.children(True))]
            except psutil.Error:
                continue
            peaks[rows], own = max(peaks[rows], sum(sizes)), max(own, sizes[0])
            time.sleep(0.05)
        assert run.returncode == 0
        print(
            f"risklist run, {rows}M rows, 30 features: peak {peaks[rows] / 1e9:.2f} GB with the "
            f"Prefect server, {own / 1e9:.2f} GB without, in {time.perf_counter() - start:.0f} s"
        )
    print(f"30M against 3M: {peaks[30] / peaks[3]:.2f}x (targets: at most 1.5 GB and 1.5x)")


def startup(work):
    study = build(work / "10k", 10_000, 5, BOTH)
    with duckdb.connect(study.with_name("warehouse.duckdb")) as con:
        con.execute("update people set event = event or (x1 > 1.5 and id % 3 = 0)")
    theirs, ours = wall([sys.executable, "-c", EMPTY_FLOW], 2), wall([*RISKLIST, "run", study], 2)
    print(
        f"risklist run, 10,000 rows: {ours:.1f} s against {theirs:.1f} s for an empty flow: "
        f"{ours / theirs:.2f}x (target at most 2x)"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kernel, logistic, score, memory, startup)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for about 8 GB of synthetic data")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default all")
    args = parser.parse_args()
    logging.disable(logging.INFO)
    sys.stdout.reconfigure(line_buffering=True)
    with prefect_ready(verbose=False):
        for name in args.parts or parts:
            parts[name](args.work.resolve())
