"""Times `risklist init` on a wide CSV file, as a whole process.

python benchmarks/wide_init.py WORK_DIR [--rows N] [--columns N] [--against CHECKOUT]
"""

import argparse
import difflib
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from processes import environment
from pyarrow import csv

FIRST_DAY = np.datetime64("2018-01-01")
WORDS = np.array(["north", "south", "east", "west", "gold", "silver", "web", "shop", "by phone"])


def kinds(rng, rows):
    """Twenty columns of a warehouse's feature table: twelve numbers, six categories, two dates."""

    def days():
        return FIRST_DAY + rng.integers(0, 2500, rows)

    def day_first():
        written = [f"{day:%d/%m/%Y}" for day in (FIRST_DAY + np.arange(2500)).tolist()]
        return rng.choice(written, rows)

    return [
        *[("amount", lambda: rng.lognormal(4, 1.2, rows).round(2))] * 4,
        *[("score", lambda: rng.normal(size=rows).round(4))] * 2,
        ("ratio", lambda: rng.random(rows)),
        *[("visits", lambda: rng.poisson(rng.uniform(0.2, 30), rows))] * 3,
        ("seconds", lambda: rng.integers(0, 90_000, rows)),
        ("flag", lambda: (rng.random(rows) < rng.uniform(0.02, 0.5)).astype(int)),
        *[("segment", lambda: rng.choice(WORDS[: rng.integers(3, 10)], rows))] * 3,
        ("answer", lambda: rng.choice(["yes", "no"], rows)),
        ("opted", lambda: rng.random(rows) < 0.3),
        ("product", lambda: rng.choice([f"SKU-{n}" for n in range(800)], rows)),
        ("seen_on", days),
        ("paid_on", day_first),
    ]


def build(file, rows, columns):
    rng = np.random.default_rng(0)
    table = {
        "member_id": [f"M{number:07}" for number in range(rows)],
        "admitted": (rng.random(rows) < 0.02).astype(int),
    }
    offered = kinds(rng, rows)
    for place in range(columns - len(table)):
        name, draw = offered[place % len(offered)]
        gaps = rng.random(rows) < rng.choice([0, 0, 0.02, 0.2, 0.6])
        table[f"{name}_{place}"] = pa.array(draw(), mask=gaps)
    csv.write_csv(pa.table(table), file, csv.WriteOptions(quoting_style="none"))


def timed_init(file, name, checkout=None):
    """Returns the study that was written."""
    (study := file.with_name(f"{file.stem}-{name}.toml")).unlink(missing_ok=True)
    command = [sys.executable, "-m", "risklist", "init", file, "--label", "admitted", "-o", study]
    start, before = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(command, env=environment(checkout), check=True, stdout=subprocess.DEVNULL)
    seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - before
    print(f"{name}: {seconds:.1f} s, {cpu:.1f} CPU-s", flush=True)
    return study.read_text().splitlines()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for about 300 MB of synthetic data")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=500)
    parser.add_argument("--against", type=Path, help="another checkout of risklist, to time too")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    if not (file := args.work.resolve() / f"wide-{args.rows}-{args.columns}.csv").exists():
        build(file, args.rows, args.columns)
    print(f"init on {file.name}, {file.stat().st_size / 1e6:.0f} MB")
    ours = timed_init(file, "risklist")
    if args.against:
        theirs = timed_init(file, f"against-{args.against.resolve().name}", args.against)
        changes = "\n".join(difflib.unified_diff(theirs, ours, n=0, lineterm=""))
        print(changes or "Both wrote the same study.")
