"""How long a million statuses take to record, beyond start-up.

    python benchmarks/statuses.py WORK_DIR [STATUSES]

A study lists that many people, and its exported CSV comes back filled in and shuffled. The flow is
timed in this process, after a call with one row has paid for imports and the Prefect server.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import risklist
from risklist.settings.contacts import STATUSES


def people(count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    age, ids = rng.integers(18, 90, count), [f"M{number:09}" for number in range(count)]
    return pd.DataFrame({"id": ids, "age": age, "event": rng.random(count) < age / 1500})


def processor_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_SELF)[:2])


def main(work: str, statuses: str = "1000000") -> None:
    (folder := Path(work).absolute()).mkdir(parents=True)
    count, sheet, calls = int(statuses), folder / "list.csv", folder / "calls.csv"
    call = {"name": "call", "cost": 1, "efficacy": 0.3}
    study = risklist.Study(
        results=folder / "results.duckdb",
        data={"history": people(20_000), "population": people(count), "id": "id", "label": "event"},
        model={"candidates": ["logistic"]},
        campaigns=[{"name": "calls", "contacts": count, "reasons": 0, "interventions": [call]}],
    )
    study.run().export(sheet)
    rows = pd.read_csv(sheet, dtype=str).sample(frac=1, random_state=0)
    rows["status"] = np.random.default_rng(0).choice(STATUSES, count)
    rows.to_csv(calls, index=False)
    study.contacts(rows[:1])
    for title in ("Recording", "The same file again"):
        start, used = time.perf_counter(), processor_seconds()
        study.contacts(calls)
        took, used = time.perf_counter() - start, processor_seconds() - used
        print(f"{title}: {took:.1f} s, and {used:.1f} s of processor time")
    start = time.perf_counter()
    assert study.table("list_funnels")["no_status"].sum() == 0
    print(f"Reading the funnel: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
