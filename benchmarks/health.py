"""Verdicts and promises over simulated years, or over a study's saved months.

    python benchmarks/health.py [YEARS]
    python benchmarks/health.py --replay FILE      # from saved_months.py

Each year fits a logistic model to 18 monthly snapshots, holding out the last four. Then, for 12
months, it lists the top 5% of 20,000 people, who have about 1,000 events. A quarter of the list
are controls, and contact prevents 30% of events. Any change comes in the fourth month. The truth
is the sum of the list's true risks.
"""

import pickle
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from risklist.models.evaluation.forecast import period_swing
from risklist.models.evaluation.health import Performance, judge_with_earlier
from risklist.models.evaluation.recalibration import Period, Recalibration
from risklist.models.evaluation.risk_bins import FINE, RiskBins, Uncontacted

PAST, HELD_OUT, MONTHS, CHANGE = 18, 4, 12, 3
SNAPSHOT, PEOPLE, LISTED = 2000, 20_000, 1000
TIMES = np.arange(-PAST, MONTHS)
AFTER = np.greater_equal(TIMES, CHANGE)
# Each month's shift in log-odds, and the share of the signal that the features still carry.
KINDS = {
    "steady": lambda rng: (0 * TIMES, 1 + 0 * TIMES),
    "seasonal": lambda rng: (0.4 * np.sin((TIMES / 12 + rng.random()) * 2 * np.pi), 1 + 0 * TIMES),
    "erratic": lambda rng: (rng.normal(0, 0.3, len(TIMES)), 1 + 0 * TIMES),
    "rate doubles": lambda rng: (0.84 * AFTER, 1 + 0 * TIMES),
    "lift halves": lambda rng: (0 * TIMES, 1 - 0.56 * AFTER),
    "fading": lambda rng: (0 * TIMES, np.clip(1 - 0.1 * (TIMES - CHANGE + 1), 0.2, 1)),
}


def people(rng, size, shift, signal, twist):
    """Features and true risks. The model cannot learn the product, so it errs at the top."""
    features = rng.normal(size=(size, 2))
    seen = features @ [1.1, 0.5] + twist * features.prod(axis=1)
    hidden = 1.2 * np.sqrt(1 - signal**2) * rng.normal(size=size)
    return features, expit(signal * seen + hidden - 3.55 + shift)


def outcomes(risks, cases, listed, contacted):
    """As the product's query groups them."""
    keys, group = np.unique(2 * np.floor(logit(risks) * FINE) + listed, return_inverse=True)
    cells = {"scored": 1 + 0 * risks, "contacted": contacted, "risk": risks}
    cells |= {"people": ~contacted, "events": cases & ~contacted}
    sums = {name: np.bincount(group, cell) for name, cell in cells.items()}
    sums |= {"risk": sums["risk"] / sums["scored"], "known": sums["scored"]}
    return Uncontacted.of(pd.DataFrame(sums | {"list_id": np.where(keys % 2, "L", "")}))


def month(held, swing, periods, day, risks, cases, listed, contacted):
    """Plan from `periods`, then judge the month. Returns its figures, and its period."""
    plan = Recalibration.of(held, periods, swing=swing, day=day)
    promised = plan.adjusted(risks[listed]).sum()
    low, high = plan.interval(low=risks[listed].min(), high=1)
    seen = outcomes(risks, cases, listed, contacted)
    verdict, _ = judge_with_earlier(seen.bins, seen.like_for_like(held))
    row = {"before": risks[listed].sum(), "after": promised, "low": low * promised}
    row |= {"high": high * promised, "adjusted": bool(plan.basis), "verdict": verdict}
    return row, Period(day, seen.bins, verdict)


def year(rng, kind, *, efficacy=0.3, control_share=0.25):
    (shifts, signals), twist = KINDS[kind](rng), rng.normal(0, 0.1)
    past = [people(rng, SNAPSHOT, shifts[t], signals[t], twist) for t in range(PAST)]
    features, truth = map(np.concatenate, zip(*past, strict=True))
    cases, ones = rng.random(len(truth)) < truth, np.ones(len(truth))
    snapshot = np.repeat(np.arange(PAST), SNAPSHOT)
    is_held = snapshot >= PAST - HELD_OUT
    early, final = (
        LogisticRegression(solver="newton-cholesky").fit(features[rows], cases[rows])
        for rows in (~is_held, ones > 0)
    )
    unseen = np.where(is_held, *(m.predict_proba(features)[:, 1] for m in (early, final)))
    swing = period_swing(snapshot, cases, unseen, ones)
    held, periods = RiskBins.of_rows(cases[is_held], unseen[is_held], ones[is_held]), []
    for t in range(MONTHS):
        features, truth = people(rng, PEOPLE, shifts[PAST + t], signals[PAST + t], twist)
        risks, day = final.predict_proba(features)[:, 1], date(2030, 1, 1) + timedelta(31 * t)
        listed = risks >= np.partition(risks, -LISTED)[-LISTED]
        contacted = listed & (rng.random(PEOPLE) >= control_share)
        cases = rng.random(PEOPLE) < truth * (1 - efficacy * contacted)
        row, period = month(held, swing, periods, day, risks, cases, listed, contacted)
        periods.append(period)
        lift = Performance.of(RiskBins(risks, 1 + 0 * risks, truth, 1 + 0 * risks).merged(10)).lift
        yield row | {
            "month": t,
            "truth": truth[listed].sum(),
            "events": truth.sum(),
            "lift": lift[0],
        }


def summary(kind, years, seed=0, **options):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(r | {"year": y} for y in range(years) for r in year(rng, kind, **options))
    is_changed = kind in ("rate doubles", "lift halves", "fading")
    late = rows[rows.month >= CHANGE + 3] if is_changed else rows
    first_two, third = rows[rows.month.isin([CHANGE, CHANGE + 1])], rows[rows.month == CHANGE + 3]
    return {
        "events": late.events.mean(),
        "lift": late.lift.mean(),
        "worse %": 100 * (late.verdict == "worse").mean(),
        "found in 2 %": 100 * (first_two.verdict == "worse").groupby(first_two.year).any().mean(),
        "adjusted %": 100 * late.adjusted.mean(),
        "within 15% at 3 %": 100 * (abs(third.after / third.truth - 1) < 0.15).mean(),
        "error before %": 100 * abs(late.before / late.truth - 1).mean(),
        "error after %": 100 * abs(late.after / late.truth - 1).mean(),
        "covered %": 100 * late.truth.between(late.low, late.high).mean(),
        "high/low": (late.high / late.low).median(),
    }


def replay(file, top=300, horizon=30):
    """No one is contacted. A month's outcomes count once its horizon has passed, for its model."""
    models, months = pickle.loads(Path(file).read_bytes())
    rows, periods = [], []
    for one in months:
        model, day, risks, cases = models[one["model"]], one["day"], one["risks"], one["cases"]
        held = RiskBins.of_rows(*(model[name] for name in ("cases", "risks", "weights", "people")))
        listed = np.argsort(np.argsort(-risks)) < top
        known = [p for m, p in periods if m == one["model"] and (day - p.day).days >= horizon]
        row, period = month(held, model["swing"], known, day, risks, cases, listed, listed & False)
        periods.append((one["model"], period))
        now, then = Performance.of(period.bins), Performance.of(held)
        row |= {"roc_auc": now and now.roc_auc.value, "held out": then.roc_auc.value}
        rows.append({"day": day, "model": one["model"], "observed": cases[listed].sum()} | row)
    table = pd.DataFrame(rows)
    print(table.round(2).to_string(index=False))
    for name in ("before", "after"):
        error, ratio = table[name] - table.observed, table[name] / table.observed.clip(lower=1)
        factor = np.exp(abs(np.log(ratio)).mean())
        print(
            f"{name}: promised {table[name].sum():.0f} for {table.observed.sum()}; "
            f"off by {abs(error).mean():.1f} a month, or a factor of {factor:.2f}"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--replay"]:
        replay(sys.argv[2])
    else:
        years = int(sys.argv[1]) if sys.argv[1:] else 20
        found = {kind: summary(kind, years) for kind in KINDS}
        found["steady, contact prevents 90%"] = summary("steady", years, efficacy=0.9)
        found["the same, no controls"] = summary("steady", years, efficacy=0.9, control_share=0)
        print(pd.DataFrame(found).T.round(1).to_string())
