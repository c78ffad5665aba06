"""Simulates samples from a population whose true lift is known."""

import numpy as np
import pandas as pd
from scipy.special import expit

from reproductions.product import holdout_of_defaults, show
from risklist.models import lift_table, prevalence_weights

TOPS = (0.01, 0.03)
PEOPLE = 2_000_000
# Cases, and controls a case. At 66 the sample has about the population's own rate.
DESIGNS = ((50, 20), (200, 20), (1000, 20), (200, 66))
SAMPLES = 500
COVERAGE = (0.92, 0.98)
RANDOM_STUDIES = 10


def simulate():
    return all([_coverage(), _random_labels()])


def _coverage():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=PEOPLE)
    risk = expit(1.2 * signal - 4.85)
    scores = signal + 0.5 * rng.normal(size=PEOPLE)
    truth = _true_lifts(risk, scores)
    by_case, by_control = (np.cumsum(share) / share.sum() for share in (risk, 1 - risk))
    rows = []
    for cases, ratio in DESIGNS:
        y = np.arange(cases * (ratio + 1)) < cases
        weights = prevalence_weights(y, population_rate=risk.mean())
        covered = []
        for seed in range(SAMPLES):
            draws = rng.random(len(y))
            drawn = np.r_[by_case.searchsorted(draws[y]), by_control.searchsorted(draws[~y])]
            options = {"sample_weight": weights, "random_state": seed}
            table = lift_table(y, scores[drawn], top=TOPS, **options)
            covered.append((table["lift_low"] <= truth) & (truth <= table["lift_high"]))
        rows.append((cases, ratio, *np.mean(covered, axis=0)))
    print(f"Share of {SAMPLES} samples whose 95% interval holds the true lift")
    show(rows, ["cases", "controls a case", "top 1%", "top 3%"], digits=3)
    return all(COVERAGE[0] <= share <= COVERAGE[1] for row in rows for share in row[2:])


def _true_lifts(risk, scores):
    ranked = risk[np.argsort(-scores)]
    return np.array([ranked[: round(top * PEOPLE)].mean() / risk.mean() for top in TOPS])


def _random_labels():
    studies = []
    for seed in range(RANDOM_STUDIES):
        rng = np.random.default_rng(seed)
        history = pd.DataFrame(rng.normal(size=(20_000, 10))).add_prefix("x")
        studies.append(holdout_of_defaults(history.assign(y=rng.random(20_000) < 0.015), "y"))
    strata = pd.concat(studies)
    rows = []
    for top in TOPS:
        stratum = strata[strata["top_fraction"] == top]
        claims = int((stratum["lift_low"] > 1).sum())
        rows.append((f"{top:.0%}", stratum["lift"].mean(), stratum["lift"].sem(), claims))
    skilled = sum(bool(study["has_skill"].any()) for study in studies)
    print(f"The selected model's held-out lift in {RANDOM_STUDIES} studies with random labels")
    show(rows, ["top", "mean lift", "standard error", "intervals above 1"], digits=2)
    print(f"Models said to have skill: {skilled}")
    return not skilled and all(mean < 1 + 2 * error for _, mean, error, _ in rows)
