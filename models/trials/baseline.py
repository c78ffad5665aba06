"""Risks without contact for the rows of every arm, from models that did not see their fold."""

import numpy as np

from risklist.models.correction import logit_offset
from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.data.dataset import Dataset
from risklist.models.estimators.blending import fit_shares
from risklist.models.estimators.cross_fitting import BLENDED, Learner
from risklist.models.estimators.threads import sharing_cores
from risklist.models.evaluation.metrics import offset_to_reach
from risklist.settings.study import Candidate


def held_out_logits(
    candidate: Candidate, rows: Dataset, is_control: Flags, folds: Integers, seed: int
) -> Floats:
    """Each fold's model learns from the control arm's rows in the other folds."""
    control = rows.take(is_control)
    parts = [Candidate(name=n) for n in BLENDED] if candidate.estimator == "blend" else [candidate]
    logits = np.empty((len(rows), len(parts)))
    for j, part in enumerate(parts):
        with sharing_cores(control) as each:
            learner = Learner(part, "shift", part.params, seed)
            members, _ = learner.fit_folds(control, folds[is_control], each)
        for fold, member in enumerate(members):
            logits[folds == fold, j] = member.logits(rows.matrix[folds == fold])
    if len(parts) == 1:
        return logits[:, 0]
    shift = logit_offset(sample_rate=control.sample_rate, population_rate=control.population_rate)
    shares, _ = fit_shares(logits[is_control] - shift, control.cases)
    blended, events = logits @ shares, float(control.weights @ control.cases)
    return np.asarray(blended + offset_to_reach(events, blended[is_control], control.weights))


def trial_folds(rows: Dataset, is_control: Flags, count: int, seed: int) -> Integers:
    """The control arm's cases are dealt out evenly, as the risk model needs some in each fold."""
    dealt = Dataset(
        rows.features, rows.matrix, rows.cases & is_control, rows.weights, rows.entities
    )
    return dealt.folds(count, seed)
