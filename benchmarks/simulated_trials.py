"""Trials with a known truth: how good the list is, whether its interval holds, what is claimed.

    python benchmarks/simulated_trials.py [--trials 100] [--rows 80000]

Half of each trial is treated. The list takes up to 30% of 50,000 new people. To keep it quick, the
risk model is a plain logistic regression; the rest is what `train` and `plan` run.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.data.features import Feature
from risklist.models.trials.balance import worst_imbalance
from risklist.models.trials.learning import CONTROL, learn_effects

FEATURES = tuple(Feature(f"x{j}", "number") for j in range(8))
SLOPES = np.array([0.8, -0.5, 0.4, 0.3, 0, 0, 0, 0])
NEW_PEOPLE, TOP, CONTROLS_A_CASE = 50_000, 0.3, 5
# Each gives the arm's log odds ratio.
TRUTHS: dict[str, Callable[[Floats], Floats]] = {
    "no effect": lambda x: np.zeros(len(x)),
    "constant odds ratio": lambda x: np.full(len(x), np.log(0.7)),
    "help and harm, by a step": lambda x: np.where(x[:, 4] > 0.3, 0.4, -0.6),
    "help and harm, by degrees": lambda x: -0.1 + 0.4 * x[:, 4] - 0.3 * x[:, 1],
}


def one_trial(truth: Callable[[Floats], Floats], size: int, seed: int) -> list[float]:
    rng = np.random.default_rng(seed)
    x, is_treated = rng.normal(size=(size, len(FEATURES))), rng.random(size) < 0.5
    cases = rng.random(size) < expit(x @ SLOPES - 3.3 + is_treated * truth(x))
    share = min(CONTROLS_A_CASE * cases.sum() / (~cases).sum(), 1)
    drawn = cases | (rng.random(size) < share)
    rows = Dataset(FEATURES, x, cases, np.where(cases, 1, 1 / share), np.arange(size)).take(drawn)
    arms, folds = np.where(is_treated[drawn], 0, CONTROL), rows.folds(5, seed)

    held_out, members = np.empty(len(rows)), []
    for fold in range(5):
        seen = rows.take((arms == CONTROL) & (folds != fold))
        fit = LogisticRegression(solver="newton-cholesky").fit(seen.matrix, seen.cases)
        members.append(np.r_[fit.coef_[0], fit.intercept_ + np.log(share)])
        held_out[folds == fold] = rows.matrix[folds == fold] @ members[-1][:-1] + members[-1][-1]
    *slopes, intercept = np.mean(members, axis=0)
    model = learn_effects(
        rows,
        arms,
        ["call"],
        folds=folds,
        held_out_logits=held_out,
        final_logits=rows.matrix @ slopes + intercept,
        direction=-1,
        seed=seed,
    ).model

    new = rng.normal(size=(NEW_PEOPLE, len(FEATURES)))
    real = expit(new @ SLOPES - 3.3) - expit(new @ SLOPES - 3.3 + truth(new))
    used = [FEATURES.index(feature) for feature in model.features]
    (effects,) = model.effects(new @ slopes + intercept, new[:, used])
    listed = np.argsort(-effects)[: int(TOP * NEW_PEOPLE)]
    listed = listed[effects[listed] > 0]
    best = np.sort(real.clip(0))[-int(TOP * NEW_PEOPLE) :].sum()
    claim, gained = model.by_effect.claim({0: (effects[listed],) * 2}), real[listed].sum()
    worst = worst_imbalance(rows, arms)
    return [
        gained / best if best else np.nan,
        claim.low <= gained <= claim.high if listed.size else np.nan,
        claim.value / gained if best and gained else np.nan,
        model.responses[0].shape != "nothing",
        worst.errors > worst.allowed,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--rows", type=int, default=80_000)
    args = parser.parse_args()
    print("| Truth | Of the best | Worst | Covered | Claim/truth | Varying | Refused | CPU-s |")
    for place, (name, truth) in enumerate(TRUTHS.items()):
        start, seeds = time.process_time(), range(place * 10**6, place * 10**6 + args.trials)
        found = np.ma.masked_invalid([one_trial(truth, args.rows, seed) for seed in seeds])
        share, *rest = found.mean(axis=0).filled(np.nan)
        shown = " | ".join(f"{v:.1%}" for v in (share, found[:, 0].filled(np.nan).min(), *rest))
        print(f"| {name} | {shown} | {time.process_time() - start:.0f} |", flush=True)


if __name__ == "__main__":
    main()
