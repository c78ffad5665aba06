"""A made-up gym: members, their visits and payments, and who cancelled."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd

from risklist.models.estimators.risk_model import expit

MEMBERS = 12_000
DAYS = 540
FILES = ("members.csv", "cancellations.csv", "payments.csv", "visits.parquet")
STUDY = """\
# The timeline demo of risklist. Every member is made up.
name = "cancellations"
currency = "$"

[data]
id = "member_id"
horizon_days = 30
carry = ["club", "visits_days_since_last"]

[timeline]
entities = "members.csv"
enters = "joined_on"
predict = "cancellations"
once = true

[events.cancellations]
source = "cancellations.csv"
time = "cancelled_on"

[events.visits]
source = "visits.parquet"
time = "arrived_at"

[events.payments]
source = "payments.csv"
time = "due_on"
delay_days = 3  # the bank reports three days later

[checks]
prevalence = [0.005, 0.05]

[model]
candidates = [
  "logistic",
  "boosted_trees",
  "blend",
  { name = "longest_away", rank_by = "visits_days_since_last" },
]

[[campaigns]]
name = "win_back"
budget = 1_500
eligible = "days_since_joined_on >= 14"
cooldown_days = 60
control_share = 0.1
interventions = [{ name = "call", cost = 5, reach = 0.6, efficacy = 0.3 }]
"""


def gym(
    *,
    count: int,
    until: date,
    seed: int = 0,
    boredom: float = 0.0008,
    won_back: Mapping[date, pd.Series] | None = None,
) -> dict[str, pd.DataFrame]:
    """Members lose interest, or have a payment fail, some weeks before they cancel.

    `boredom` is the daily chance of losing interest. `won_back` has the ids of those whose
    interest a call revives on each day.
    """
    rng = np.random.default_rng(seed)
    ids = np.array([f"M{number:06}" for number in range(1, count + 1)])
    start = pd.Timestamp(until) - pd.Timedelta(days=DAYS)
    joined, age = rng.integers(-400, DAYS, count), rng.integers(18, 75, count)
    plan = rng.choice(["monthly", "annual", "off_peak"], count, p=[0.5, 0.3, 0.2])
    habit = np.minimum(rng.gamma(1.6, 0.07, count), 0.7)
    fee = np.select([plan == "monthly", plan == "annual"], [39.0, 32.0], 24.5)
    is_member, is_bored = np.ones(count, bool), np.zeros(count, bool)
    failed_on = np.full(count, -DAYS)
    parts: dict[str, list[pd.DataFrame]] = {"visits": [], "payments": [], "cancellations": []}

    def record(table: str, who: np.ndarray, **columns: object) -> None:
        parts[table].append(pd.DataFrame({"member_id": ids[who], **columns}))

    for step in range(DAYS):
        day, present = start + pd.Timedelta(days=step), is_member & (joined <= step)
        if won_back and day.date() in won_back:
            is_bored[np.isin(ids, won_back[day.date()])] = False
        is_bored ^= present & (rng.random(count) < np.where(is_bored, 0.012, boredom))
        (came,) = np.nonzero(present & (rng.random(count) < habit * np.where(is_bored, 0.3, 1)))
        record(
            "visits",
            came,
            arrived_at=day + pd.to_timedelta(rng.integers(6 * 60, 22 * 60, len(came)), "min"),
            activity=rng.choice(["gym", "class", "pool"], len(came), p=[0.6, 0.25, 0.15]),
            minutes=rng.gamma(9, np.where(is_bored[came], 3.5, 7)).round().astype(int),
        )
        (due,) = np.nonzero(present & ((step - joined) % 30 == 0))
        failed = rng.random(len(due)) < 0.025
        failed_on[due[failed]] = step
        status = np.where(failed, "failed", "paid")
        record("payments", due, due_on=day.date(), amount=fee[due], status=status)
        logit = -8.4 + 3 * is_bored + 1.8 * (step - failed_on < 45) - 0.9 * (plan == "annual")
        (left,) = np.nonzero(present & (rng.random(count) < expit(logit + 0.5 * (age < 26))))
        is_member[left] = False
        record("cancellations", left, cancelled_on=day.date())
    members = {
        "member_id": ids,
        "joined_on": (start + pd.to_timedelta(joined, "D")).date,
        "age": age,
        "plan": plan,
        "club": rng.choice(["Centre", "Harbour", "Parkside", "Station"], count),
    }
    tables = {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()}
    return tables | {"members": pd.DataFrame(members)}
