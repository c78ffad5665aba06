"""Plays the whole loop at the synthetic health plan: a list, calls and outcomes, each month."""

import logging
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from risklist import flows
from risklist.cli.demos.health_plan import members
from risklist.cli.demos.saving import save_demo
from risklist.progress import LASTING
from risklist.settings.loading import load_study
from risklist.tasks.lists.export import Order, export_list
from risklist.tasks.store.lists import used_lists

log = logging.getLogger(__name__)

MEMBERS, MONTHS = 60_000, 4
# The truth, which the study's typed figures miss.
TRIED, EFFICACY = 1_400, 0.6
ANSWERS = {
    "Booked": 0.42,
    "Not now": 0.2,
    "Do not call": 0.03,
    "No answer": 0.3,
    "Bad number": 0.05,
}
STUDY = """\
# The monthly demo of risklist. Every member and every call is made up.
name = "admissions"
currency = "$"

[data]
history = "history.parquet"
population = "members.parquet"
id = "member_id"
label = "admitted"
time = "observed_on"
horizon_days = 30
carry = ["clinic"]
audit = ["region"]

[model]
candidates = ["logistic"]

[[campaigns]]
name = "care_calls"
contacts = 2_000
cooldown_days = 60
control_share = 0.3
interventions = [{ name = "call", cost = 6, reach = 0.5, participation = 0.8, efficacy = 0.5 }]

[contacts]  # the dialler's own words
status = "disposition"
took_part = ["Booked"]
reached = ["Not now"]
refused = ["Do not call"]
not_reached = ["No answer"]
wrong_details = ["Bad number"]
"""


def play_months(folder: Path) -> tuple[Path, str]:
    """Return the study file, and someone who was called. Months that were played are kept."""
    today = members(seed=1, count=MEMBERS)
    days = [date.today() - timedelta(30 * MONTHS + 60 + n % 730) for n in range(MEMBERS)]
    history = members(seed=0, count=MEMBERS).assign(observed_on=days)
    tables = {
        "history": history.drop(columns="true_risk"),
        "members": today.drop(columns=["true_risk", "admitted"]),
    }
    file = save_demo(folder, STUDY, [f"{name}.parquet" for name in tables], lambda: tables)
    study, today = load_study(file := file.absolute()), today.set_index("member_id")
    lists = used_lists(study) if study.results_path.exists() else ()
    first = lists[0].listed_on if lists else date.today() - timedelta(30 * MONTHS)
    if not lists:
        flows.train(file)
    for month in range(sum(used.is_measured for used in lists) + 1, MONTHS + 1):
        day, rng = first + timedelta(30 * (month - 1)), np.random.default_rng(month)
        log.info("\nMonth %s of %s: the list for %s", month, MONTHS, day, extra=LASTING)
        sheet, calls, events = (
            folder / f"{name}-{month}.csv" for name in ("list", "calls", "outcomes")
        )
        if month > len(lists):
            flows.score(file)
            flows.plan(file, as_of=day)
        # A month that was cut short keeps the calls that it made.
        if month > len(lists) or not calls.exists():
            export_list(study, sheet, Order())
            _work(pd.read_csv(sheet, dtype=str), today, rng).to_csv(calls, index=False)
        worked, rng = pd.read_csv(calls, dtype=str), np.random.default_rng([month, 1])
        flows.contacts(file, calls.name)
        helped = today.index.isin(worked["entity_id"][worked["disposition"] == "Booked"])
        admitted = today["true_risk"] * (1 - EFFICACY * helped) > rng.random(MEMBERS)
        admitted.rename("admitted").to_csv(events)
        flows.outcomes(file, events.name, list_id=str(day))
    log.info("\nThe next list", extra=LASTING)
    flows.refresh(file)
    return file, pd.read_csv(folder / "calls-1.csv", dtype=str)["entity_id"][0]


def _work(sheet: pd.DataFrame, today: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The team calls from the top until the month is out. The south seldom picks up."""
    said = rng.choice(list(ANSWERS), len(sheet), p=list(ANSWERS.values()))
    is_south = today["region"][sheet["entity_id"]].to_numpy() == "south"
    said[is_south & (rng.random(len(sheet)) < 0.3)] = "No answer"
    said[TRIED:] = "not tried"
    return sheet[["entity_id", "list_id"]].assign(disposition=said)
