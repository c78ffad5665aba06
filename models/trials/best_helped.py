"""Says whom an arm helps most, in the columns that its effect varies with."""

import numpy as np

from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.reasons.conditions import best_condition
from risklist.models.trials.learning import TrialModel
from risklist.models.trials.response import RISK

# A second column is named if it matters at least this much, beside the first.
RUNNER_UP = 0.5


def works_best_where(model: TrialModel, rows: Dataset, logits: Floats) -> list[str | None]:
    """For each arm. `logits` are those of the rows' risks without contact."""
    coded = rows.matrix[:, [rows.features.index(feature) for feature in model.features]]
    said: list[str | None] = []
    for response, effects in zip(model.responses, model.effects(logits, coded), strict=True):
        pulls = (effects - np.average(effects, weights=rows.weights)) * rows.weights
        places = [column - 1 for column in response.columns if column != RISK]
        found = [best_condition(model.features[j], coded[:, j], pulls) for j in places]
        found.sort(key=lambda condition: -condition.strength)
        named = [one.text for one in found[:2] if one.strength > RUNNER_UP * found[0].strength]
        said.append(", and where ".join(named) or None)
    return said
