"""A made-up hospital: its stays, and its patients' visits to the emergency department."""

from datetime import date

import numpy as np
import pandas as pd

from risklist.models.estimators.risk_model import expit

PATIENTS = 8_000
DAYS = 730
WARDS = {"cardiology": 0.4, "medicine": 0.1, "respiratory": 0.5, "surgery": -0.6}
FILES = ("stays.csv", "emergencies.csv")
STUDY = """\
# The hospital demo of risklist. Every patient is made up.
name = "readmissions"
currency = "$"

[data]
id = "stay_id"
person = "patient_id"
horizon_days = 30
carry = ["ward", "discharged_on"]

[timeline]
entities = "stays.csv"
after = "discharged_on"
stay_days = 3  # whoever goes home on Friday is still on Monday's list
predict = "admissions"
once = true

[events.admissions]
source = "stays.csv"
time = "admitted_on"
of = "patient_id"
ignore = ["age"]  # the row has the patient's age already

[events.emergencies]
source = "emergencies.csv"
time = "arrived_on"
of = "patient_id"

[model]
candidates = [
  "logistic",
  "boosted_trees",
  "blend",
  { name = "most_admissions", rank_by = "admissions_count_365d" },
]

[[campaigns]]
name = "follow_up"
contacts = 10
cooldown_days = 30
control_share = 0.2
interventions = [{ name = "call", cost = 25, reach = 0.7, efficacy = 0.25 }]
"""


def hospital(*, count: int, until: date, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Frailty is in no column. It shows only in how often a patient comes back."""
    rng = np.random.default_rng(seed)
    ids = np.array([f"P{number:05}" for number in range(1, count + 1)])
    start = pd.Timestamp(until) - pd.Timedelta(days=DAYS)
    age, frailty = rng.integers(18, 96, count), rng.normal(size=count)
    who, admitted = np.arange(count), rng.exponential(500 / np.exp(0.6 * frailty)).astype(int)
    parts = []
    while len(who := who[is_due := admitted < DAYS]):
        admitted, ward = admitted[is_due], rng.choice(list(WARDS), len(who))
        nights = 1 + rng.poisson(rng.gamma(2, 1.5 * np.exp(0.1 * frailty[who])))
        is_alone, left = rng.random(len(who)) < 0.3, admitted + nights
        stay = {
            "patient_id": ids[who],
            "admitted_on": start + pd.to_timedelta(admitted, "D"),
            # Whoever is still in hospital has no day of discharge yet.
            "discharged_on": start + pd.to_timedelta(np.where(left < DAYS, left, np.nan), "D"),
            "age": age[who],
            "ward": ward,
            "discharged_to": np.where(is_alone, "home alone", "home with support"),
        }
        parts.append(pd.DataFrame(stay))
        logit = -2.9 + 0.9 * frailty[who] + 0.012 * (age[who] - 55) + 0.5 * is_alone + 0.04 * nights
        is_back = rng.random(len(who)) < expit(logit + np.vectorize(WARDS.get)(ward))
        usual = rng.exponential(500 / np.exp(0.6 * frailty[who]))
        admitted = left + 1 + np.where(is_back, rng.exponential(10, len(who)), usual).astype(int)
    stays = pd.concat(parts).sort_values(["admitted_on", "patient_id"], ignore_index=True)
    stays.insert(0, "stay_id", [f"S{number:06}" for number in range(1, len(stays) + 1)])
    came = np.repeat(ids, rng.poisson(1.5 * np.exp(0.8 * frailty)))
    visits = pd.DataFrame(
        {
            "patient_id": came,
            "arrived_on": start + pd.to_timedelta(rng.integers(0, DAYS, len(came)), "D"),
        }
    )
    return {"stays": stays, "emergencies": visits[np.isin(came, stays["patient_id"])]}
