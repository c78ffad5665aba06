"""How often the interval on events prevented holds the truth, with steady and moving rates.

    python benchmarks/forecast_coverage.py [TRIALS]

Each trial fits a logistic model to 18 monthly snapshots of 2,000 people, lists the top 150 of the
next month, and compares the interval with the sum of their true risks.
"""

import sys

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from risklist.models.evaluation.forecast import Holdout, period_swing

MONTHS, HELD_OUT, PEOPLE, LISTED = 18, 4, 2000, 150
RATES = {
    "steady": lambda rng: np.zeros(MONTHS + 1),
    "seasonal": lambda rng: 0.4 * np.sin((np.arange(MONTHS + 1) / 12 + rng.random()) * 2 * np.pi),
    "erratic": lambda rng: rng.normal(0, 0.3, MONTHS + 1),
}


def trial(rng, shifts):
    """Whether the interval holds the truth, with and without the swing; and its high over low."""
    month = np.repeat(np.arange(MONTHS + 1), PEOPLE)
    features = rng.normal(size=(len(month), 2))
    # The model cannot learn the product, so it is somewhat wrong at the top.
    logits = features @ [0.8, 0.4] + rng.normal(0, 0.1) * features.prod(axis=1)
    truth = expit(logits - 4 + shifts[month])
    cases, weights = rng.random(len(month)) < truth, np.ones(len(month))
    past, early = month < MONTHS, month < MONTHS - HELD_OUT
    held = past & ~early

    def risks(rows):
        model = LogisticRegression(solver="newton-cholesky").fit(features[rows], cases[rows])
        return model.predict_proba(features)[:, 1]

    final = risks(past)
    unseen = np.where(held, risks(early), final)
    swing = period_swing(month[past], cases[past], unseen[past], weights[past])
    top = np.flatnonzero(~past)[np.argsort(-final[~past])[:LISTED]]
    ratio = truth[top].sum() / final[top].sum()
    found = []
    for allowed in (swing, 0):
        holdout = Holdout(cases[held], unseen[held], weights[held], allowed)
        found.append(holdout.interval(low=final[top].min(), high=1))
    return *(low <= ratio <= high for low, high in found), found[0][1] / found[0][0]


def coverage(rates, trials):
    rng = np.random.default_rng(0)
    return np.mean([trial(rng, RATES[rates](rng)) for _ in range(trials)], axis=0)


if __name__ == "__main__":
    print("Rates      Covered  Without the swing  High over low")
    for name in RATES:
        covered, without, width = coverage(name, int(sys.argv[1]) if sys.argv[1:] else 200)
        print(f"{name:9}  {covered:7.1%}  {without:17.1%}  {width:13.1f}")
