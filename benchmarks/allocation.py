"""Times a plan for people who each have their own value and costs, under quotas.

python benchmarks/allocation.py [PEOPLE]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

STUDY = """
[data]
history = "history.parquet"
population = "today.parquet"
id = "id"
label = "event"
features = ["a", "b", "c"]

[model]
candidates = ["logistic"]

[[campaigns]]
name = "outreach"
budget = 200_000
value = "worth"
control_share = 0.1
quotas = { by = "region", most = 1_500, least = 100 }
interventions = [
  { name = "text", cost = 0.5, efficacy = 0.02 },
  { name = "call", cost = 6, efficacy = 0.1, eligible = "has_phone" },
  { name = "visit", cost = "fare", efficacy = 0.4, capacity = 300 },
]
"""
# In a process of its own, so that the peak is the plan's.
MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "risklist", "plan", sys.argv[1]], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"plan: {used.ru_utime + used.ru_stime:.0f} CPU-s, peak {used.ru_maxrss / 1e6:.2f} GB")
"""


def people(count, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(count, 3)), columns=[*"abc"])
    region = rng.integers(0, 50, count)
    frame["a"] += (region - 25) / 25
    return frame.assign(
        id=np.arange(count),
        region=pd.Series(region).map("R{:02}".format),
        worth=rng.lognormal(7, 1, count).round(2),
        fare=rng.lognormal(4.3, 0.4, count).round(2),
        has_phone=rng.random(count) < 0.8,
        event=rng.random(count) < 1 / (1 + np.exp(4.5 - frame.a - frame.b / 2)),
    )


def main(count=1_000_000):
    with TemporaryDirectory() as name:
        study = Path(name) / "study.toml"
        study.write_text(STUDY)
        people(50_000, seed=0).to_parquet(study.with_name("history.parquet"))
        people(count, seed=1).to_parquet(study.with_name("today.parquet"))
        for command in ("train", "score"):
            run = [sys.executable, "-m", "risklist", command, study]
            subprocess.run(run, check=True, capture_output=True)
        subprocess.run([sys.executable, "-c", MEASURE, study], check=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
