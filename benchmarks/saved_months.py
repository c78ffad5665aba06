"""Scores a timeline study month by month, and saves each month's risks and outcomes.

    python benchmarks/saved_months.py STUDY FILE FIRST_DAY [RETRAIN_EVERY]

It is the product's backtest, listened in on. `health.py --replay FILE` reads the file.
"""

import pickle
import sys
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq

from risklist.flows import backtesting
from risklist.tasks.backtest import listing
from risklist.tasks.runs.run import read_json


def save_months(study, file, first_day, retrain_every):
    months, models, orders = [], [], []
    learn, list_day, places = backtesting.learn, backtesting.list_day, listing.places_on_list

    def learning(run, history, **options):
        learnt = learn(run, history, **options)
        fit = backtesting.best_of(learnt.fits)
        held = learnt.sample.load().take(learnt.sample.held_out())
        stored = read_json(fit.folder / "fit.json")["model"]
        rows = {"cases": held.cases, "risks": fit.risks(), "weights": held.weights}
        models.append(rows | {"people": held.entities, "swing": stored["period_swing"] or 0})
        return learnt

    def listing_day(run, past, day, trained, **options):
        orders.clear()
        listed = list_day(run, past, day, trained, **options)
        cases = pq.read_table(listed.file)["is_case"].to_numpy()
        months.append({"day": day, "model": len(models) - 1, "risks": orders[0], "cases": cases})
        Path(file).write_bytes(pickle.dumps((models, months)))
        return listed

    backtesting.learn, backtesting.list_day = learning, listing_day
    listing.places_on_list = lambda order, top: orders.append(order) or places(order, top)
    backtesting.backtest(Path(study), 300, first_day, None, retrain_every)


if __name__ == "__main__":
    study, file, first, *every = sys.argv[1:]
    save_months(study, file, date.fromisoformat(first), int(every[0]) if every else 3)
