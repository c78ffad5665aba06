"""Small synthetic studies, and ways to look at their results as a user would."""

import numpy as np
import pandas as pd
from instances import opened

STUDY = """
[data]
history = "history.parquet"
id = "id"
label = "event"
{data}
[model]
candidates = {candidates}
{rest}
"""
CAMPAIGN = """
[[campaigns]]
name = "outreach"
budget = 200
interventions = [{ name = "call", cost = 2, reach = 0.3, efficacy = 0.3 }]
"""


def people(count=4000, seed=0, first_id=0):
    """About 4% are cases. Risk rises with age and with smoking."""
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 90, count)
    smoker = rng.choice(["never", "former", "current"], count)
    risk = 1 / (1 + np.exp(7.2 - 0.055 * age - 1.0 * (smoker == "current")))
    return pd.DataFrame(
        {
            "id": [f"{number:06}" for number in range(first_id, first_id + count)],
            "age": age,
            "smoker": smoker,
            "bmi": np.where(rng.random(count) < 0.1, np.nan, rng.normal(27, 4, count).round(1)),
            "event": (rng.random(count) < risk).astype(int),
        }
    )


def write_study(folder, history=None, *, data="", rest="", top="", candidates='["logistic"]'):
    """`data` goes under [data], `rest` after [model]'s candidates, and `top` before everything."""
    folder.mkdir(parents=True, exist_ok=True)
    (people() if history is None else history).to_parquet(folder / "history.parquet", index=False)
    file = folder / "study.toml"
    file.write_text(top + STUDY.format(data=data, rest=rest, candidates=candidates))
    return file


def query(study, sql, results="results.duckdb"):
    with opened(study.parent / results) as con:
        return con.sql(sql).df()
