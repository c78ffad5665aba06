"""Two years of monthly runs that start from wrong efficacies, through the real flows.

    python benchmarks/two_years.py [--months 24] [--people 20000]

The study says that a call prevents 50% of events and a visit 20%. In truth they prevent 5% and 45%.
History is the last six months, so it is soon all from months in which the riskiest were contacted.
"""

import argparse
import tempfile
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from risklist import flows
from risklist.cli.engine import quiet_prefect

TRUTH = {"call": 0.05, "visit": 0.45}
FEATURES, SLOPES = ["x0", "x1", "x2"], np.array([0.9, -0.5, 0.3])
KEPT_MONTHS = 6
STUDY = """
[data]
history = "history.parquet"
population = "population.parquet"
outcomes = "outcomes.parquet"
id = "id"
label = "event"
time = "month"

[model]
candidates = ["logistic"]

[[campaigns]]
name = "outreach"
contacts = {contacts}
control_share = 0.2
learn = true
reasons = 0
interventions = [
  {{ name = "call", cost = 5, efficacy = 0.5 }},
  {{ name = "visit", cost = 5, efficacy = 0.2 }},
]
"""


def table(folder: Path, name: str) -> pd.DataFrame:
    with duckdb.connect(str(folder / "results.duckdb"), read_only=True) as con:
        return con.table(f"risklist.latest_{name}").df()


def simulate(folder: Path, months: int, size: int) -> None:
    rng, study, history = np.random.default_rng(0), folder / "study.toml", list[pd.DataFrame]()
    study.write_text(STUDY.format(contacts=size // 10))
    lasting, ids = rng.normal(size=(size, 3)), pd.Index([f"p{i}" for i in range(size)], name="id")
    print("| Month | Visits | Call, used | Visit, used | Listed | Others | Listed, unadjusted |")
    for month in range(1 - KEPT_MONTHS, months + 1):
        day = date(2030, 1, 1) + timedelta(days=30 * month)
        people = pd.DataFrame(0.8 * lasting + 0.6 * rng.normal(size=(size, 3)), ids, FEATURES)
        risk, cut = expit(people @ SLOPES - 3.4), pd.Series(0.0, ids)
        if month > 0:
            past = pd.concat(history[-KEPT_MONTHS:])
            past.reset_index().to_parquet(folder / "history.parquet")
            people.reset_index().to_parquet(folder / "population.parquet")
            flows.train(study)
            flows.score(study)
            flows.plan(study, as_of=day, use=True)
            listed = table(folder, "targets").set_index("entity_id")
            given = listed.loc[listed["arm"] == "contact", "intervention"]
            cut[given.index] = given.map(TRUTH)
            scores = table(folder, "scores").set_index("entity_id")["risk"]
            used = table(folder, "effect_updates").set_index("intervention")["used"]
            plain = LogisticRegression().fit(past[FEATURES], past["event"])
            top, rest = listed.index, ids.difference(listed.index)
            # Predicted events over those that would happen without contact.
            ratios = [scores[group].sum() / risk[group].sum() for group in (top, rest)]
            ratios.append(plain.predict_proba(people.loc[top])[:, 1].sum() / risk[top].sum())
            shares = [f"{v:.0%}" for v in ((given == "visit").mean(), used["call"], used["visit"])]
            print("|", " | ".join([str(month), *shares, *(f"{r:.2f}" for r in ratios)]), "|")
        history.append(people.assign(month=day, event=rng.random(size) < risk * (1 - cut)))
        if month > 0:
            history[-1][["event"]].reset_index().to_parquet(folder / "outcomes.parquet")
            flows.outcomes(study, list_id=str(day))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=24)
    parser.add_argument("--people", type=int, default=20_000)
    args = parser.parse_args()
    quiet_prefect(verbose=False)
    with tempfile.TemporaryDirectory() as folder:
        simulate(Path(folder), args.months, args.people)


if __name__ == "__main__":
    main()
