"""Learns each arm's effect from a trial, no more flexibly than held-out rows bear out."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from risklist.models.data.arrays import Floats, Integers
from risklist.models.data.dataset import Dataset
from risklist.models.data.features import Feature
from risklist.models.trials.evidence import BANDS, HeldOutEffects, Measured, bands_of
from risklist.models.trials.response import (
    RISK,
    SHAPES,
    Pair,
    Response,
    Shape,
    changes_by,
    fit_constant,
    fit_shapes,
)
from risklist.models.trials.traits import binned

CONTROL = -1
# In standard errors. A shape that only fits noise is expected to lose, so few get even this far.
CLEARLY = 1.28
FARTHEST_LOGIT = 30


@dataclass(frozen=True)
class TrialModel:
    """An effect is a change in the event's probability, signed so that help is positive."""

    arms: tuple[str, ...]  # All but the control arm.
    direction: int  # 1 if the event is wanted, and -1 if not.
    features: tuple[Feature, ...]  # Only those that some effect varies with.
    responses: tuple[Response, ...]
    by_effect: HeldOutEffects
    by_risk: HeldOutEffects

    def effects(self, logits: Floats, coded: Floats) -> Floats:
        """A row an arm, from the logits of the risks without contact and the coded `features`."""
        matrix = _beside(logits, coded)
        return self.direction * np.array([response.changes(matrix) for response in self.responses])

    def varies_with(self, arm: int) -> list[str]:
        names = ["risk", *(feature.description for feature in self.features)]
        return [names[column] for column in self.responses[arm].columns]

    def to_json(self) -> str:
        stored = {
            "arms": self.arms,
            "direction": self.direction,
            "features": [asdict(feature) for feature in self.features],
            "responses": [response.to_data() for response in self.responses],
            "by_effect": self.by_effect.to_data(),
            "by_risk": self.by_risk.to_data(),
        }
        return json.dumps(stored, allow_nan=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(
            tuple(stored["arms"]),
            stored["direction"],
            tuple(map(Feature.from_data, stored["features"])),
            tuple(map(Response.from_data, stored["responses"])),
            HeldOutEffects.from_data(stored["by_effect"]),
            HeldOutEffects.from_data(stored["by_risk"]),
        )


@dataclass(frozen=True)
class Learnt:
    model: TrialModel
    log_odds_ratios: list[Measured]  # Each arm's, taken as the same for everyone.


def learn_effects(
    rows: Dataset,
    arms: Integers,
    names: Sequence[str],
    *,
    folds: Integers,
    held_out_logits: Floats,
    final_logits: Floats,
    direction: int,
    seed: int,
) -> Learnt:
    """`arms` has each row's place in `names`, or CONTROL. The logits are of risks without contact.

    In every arm alike, `held_out_logits` must come from a model that did not see the row's fold.
    Risks that are sharper in one arm than in another would look like an effect that varies.
    """
    matrix = _beside(held_out_logits, rows.matrix)
    columns = binned(matrix, [False, *(feature.is_category for feature in rows.features)])
    responses, scores, effects, ratios = [], [], [], []
    for arm in range(len(names)):
        everyone = Pair(matrix, columns, rows.cases, arms == arm, rows.entities)
        is_paired = everyone.is_treated | (arms == CONTROL)
        shifts = {shape: np.empty(len(rows)) for shape in SHAPES}
        for fold in np.unique(folds):
            held = matrix[folds == fold]
            for shape, response in fit_shapes(everyone.take(is_paired & (folds != fold))).items():
                shifts[shape][folds == fold] = response.shifts(held)
        changes = {shape: changes_by(shifts[shape], matrix) for shape in SHAPES}
        scores.append(
            direction * _scores(rows, arms, arm, expit(matrix[:, RISK]), changes["nothing"])
        )
        predicted = {shape: direction * changes[shape] for shape in SHAPES}
        pair = everyone.take(is_paired)
        constant = fit_constant(pair)
        gaps = {shape: (shifts[shape] - shifts["nothing"])[is_paired] for shape in SHAPES}
        pulls, information = constant.pulls(pair)
        shape = choose_shape(
            {s: list_worth(predicted[s], scores[-1], rows.weights, folds, seed) for s in SHAPES},
            {shape: gap * pulls - gap**2 * information / 2 for shape, gap in gaps.items()},
            pair.people,
        )
        responses.append(constant.response if shape == "nothing" else fit_shapes(pair)[shape])
        effects.append(predicted[shape])
        ratios.append(Measured(constant.response.level, constant.last_error))

    final = _beside(final_logits, rows.matrix)
    final_effects = direction * np.array([response.changes(final) for response in responses])

    def evidence(orders: Sequence[Floats], final_order: Floats) -> HeldOutEffects:
        bands = np.array([bands_of(order, rows.weights, folds, seed) for order in orders])
        return HeldOutEffects.gather(
            scores=np.array(scores),
            bands=np.broadcast_to(bands, final_effects.shape),
            weights=rows.weights,
            entities=rows.entities,
            final_order=np.broadcast_to(final_order, final_effects.shape),
            final_effects=final_effects,
        )

    kept = sorted({RISK, *(column for response in responses for column in response.columns)})
    model = TrialModel(
        tuple(names),
        direction,
        tuple(rows.features[column - 1] for column in kept[1:]),
        tuple(response.on_columns(kept) for response in responses),
        by_effect=evidence(effects, final_effects),
        by_risk=evidence([held_out_logits], expit(final[:, RISK])),
    )
    return Learnt(model, ratios)


class Worth(NamedTuple):
    """What lists by some predicted effects earn on held-out rows. None takes the harmed."""

    by_price: float  # Over every price of a contact.
    by_length: float  # Over every length of list: the area under the Qini curve.


def list_worth(
    effects: Floats, scores: Floats, weights: Floats, folds: Integers, seed: int
) -> Worth:
    """At a price t, a list takes those whose predicted effect e is above t, and earns their score s
    less t. Over all prices, each such person earns s·e - e²/2."""
    helped, lists = np.maximum(effects, 0), 1 - bands_of(effects, weights, folds, seed) / BANDS
    return Worth(
        float(np.average(scores * helped - helped**2 / 2, weights=weights)),
        float(np.average(scores * lists * (effects > 0), weights=weights)),
    )


def choose_shape(
    worths: dict[Shape, Worth], fits: dict[Shape, Floats], entities: Integers
) -> Shape:
    """The simplest shape, unless another makes better lists and its lead is no fluke.

    `fits` are what each shape's odds ratios add to each held-out row's log-likelihood. They tell a
    fluke far better than a list's worth does, which rests on the few highest risks.
    """
    best = SHAPES[0]
    for shape in SHAPES[1:]:
        leads = fits[shape] - fits[best]
        spread = np.bincount(entities, leads - leads.mean())
        new, old = worths[shape], worths[best]
        is_better = new.by_price > old.by_price and new.by_length >= old.by_length
        if is_better and leads.sum() > CLEARLY * math.sqrt(spread @ spread):
            best = shape
    return best


def _scores(rows: Dataset, arms: Integers, arm: int, risks: Floats, changes: Floats) -> Floats:
    """Doubly robust scores: in any group, their mean is the arm's change in the event rate.

    Randomisation makes that so whatever the predictions are. Good ones only take out noise.
    """
    scores = changes.copy()
    for side, sign, expected in ((arm, 1, risks + changes), (CONTROL, -1, risks)):
        share = np.average(arms == side, weights=rows.weights)
        scores += sign * (arms == side) * (rows.cases - expected) / share
    return scores


def _beside(logits: Floats, coded: Floats) -> Floats:
    return np.column_stack([logits.clip(-FARTHEST_LOGIT, FARTHEST_LOGIT), coded])
