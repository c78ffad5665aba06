"""A synthetic health plan whose members' true risk of a hospital admission is known."""

from pathlib import Path

import numpy as np
import pandas as pd

from risklist.errors import SettingsError
from risklist.models.estimators.risk_model import expit
from risklist.tasks.db import Workspace, attach, connect

MEMBERS = 300_000
QUERY = """\
    select top_fraction, people, events, precision, lift, lift_low, lift_high
    from risklist.latest_lift_strata
    where basis = 'holdout' and top_fraction in (0.01, 0.03, 0.1);"""
STUDY = """\
# The demo of risklist. Every member is synthetic.
name = "admissions"
database = "warehouse.duckdb"
currency = "$"

[data]
history = "members_last_year"
population = "members_today"
outcomes = "admissions_next_year"  # for `risklist outcomes`; no one in it was contacted
id = "member_id"
label = "admitted"
ignore = ["true_risk"]  # known only because the data are made up
carry = ["clinic"]
audit = ["sex", "region"]

[checks]
prevalence = [0.003, 0.03]

[model]
candidates = ["logistic", "boosted_trees", "blend", { name = "oldest_first", rank_by = "age" }]

[[campaigns]]
name = "care_outreach"
budget = 60_000
eligible = "age >= 18"
exclude = "opted_out"
cooldown_days = 90
control_share = 0.1
quotas = { by = "region", most = 1_800, least = { islands = 150 } }
interventions = [
  { name = "text", cost = 0.5, reach = 0.6, participation = 0.08, efficacy = 0.15 },
  { name = "call", cost = 6, reach = 0.5, participation = 0.6, efficacy = 0.25 },
  { name = "visit", cost = 80, reach = 0.9, participation = 0.8, efficacy = 0.45, capacity = 300 },
]
"""


def members(seed: int, count: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    age = np.clip(rng.gamma(5, 9.5, count), 1, 99).round()
    conditions = rng.poisson(0.15 + (age / 62) ** 2.5)
    visits = rng.poisson(0.1 + 0.15 * conditions * rng.gamma(1, 1, count))
    bmi = rng.lognormal(3.3, 0.19, count).round(1)
    hba1c = (5.2 + rng.gamma(1 + 0.5 * conditions, 0.45)).round(1)
    smoker = rng.choice(["never", "former", "current"], count, p=[0.6, 0.25, 0.15])
    plan = rng.choice(["bronze", "silver", "gold", "assisted"], count, p=[0.3, 0.35, 0.2, 0.15])
    alone = rng.random(count) < 0.12 + age / 400
    logit = (
        -7.0
        + 0.02 * age
        + 0.3 * np.minimum(conditions, 5)
        + 0.8 * np.log1p(visits)
        + 0.5 * (smoker == "current")
        + 0.35 * (plan == "assisted")
        + 1.1 * (hba1c > 8)
        + 1.0 * (alone & (age > 75))
        + 0.9 * ((bmi < 19) | (bmi > 40))
    )
    frame = pd.DataFrame(
        {
            "member_id": [f"{number:07}" for number in range(1, count + 1)],
            "age": age.astype(int),
            "sex": rng.choice(["F", "M"], count),
            "plan": plan,
            "region": rng.choice(
                ["north", "south", "east", "west", "islands"], count, p=[0.3, 0.3, 0.2, 0.19, 0.01]
            ),
            "smoker": pd.Series(smoker).mask(rng.random(count) < 0.2),
            "bmi": pd.Series(bmi).mask(rng.random(count) < 0.1),
            "hba1c": pd.Series(hba1c).mask(rng.random(count) < np.where(hba1c > 7, 0.1, 0.6)),
            "chronic_conditions": conditions,
            "emergency_visits": visits,
            "medications": rng.poisson(0.4 + 1.6 * conditions),
            "lives_alone": alone,
            "clinic": [f"C{number:02}" for number in rng.integers(1, 40, count)],
            "true_risk": expit(logit),
        }
    )
    return frame.assign(admitted=rng.random(count) < frame["true_risk"])


def build_demo(folder: Path, count: int = MEMBERS) -> Path:
    """Return the study file. A demo that is already there is kept, with any edits."""
    study, warehouse = folder / "study.toml", folder / "warehouse.duckdb"
    if study.exists() and study.read_bytes().startswith(STUDY[:24].encode()):
        if warehouse.exists():
            return study
    elif taken := [file for file in (study, warehouse, folder / "results.duckdb") if file.exists()]:
        raise SettingsError(f"{taken[0]} exists and is not the demo's. Name an empty folder.")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        study.write_text(STUDY, encoding="utf-8")
    today = members(seed=1, count=count)
    tables = {
        "members_last_year": members(seed=0, count=count),
        "members_today": today.drop(columns="admitted"),
        "admissions_next_year": today[["member_id", "admitted"]],
        "opted_out": today[["member_id"]].sample(frac=0.02, random_state=0),
    }
    partial = warehouse.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    with connect(Workspace(folder)) as con:
        attach(con, partial, "warehouse", options="storage_version 'v1.0.0'")
        for name, frame in tables.items():
            con.from_df(frame).create(name)
    partial.replace(warehouse)
    return study
