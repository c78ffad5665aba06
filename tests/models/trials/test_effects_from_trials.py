from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from risklist.models.data.dataset import Dataset
from risklist.models.data.features import Feature
from risklist.models.trials.balance import worst_imbalance
from risklist.models.trials.evidence import BANDS, Measured
from risklist.models.trials.learning import CONTROL, TrialModel, learn_effects
from risklist.models.trials.response import Pair, fit_constant

FEATURES = (Feature("a", "number"), Feature("b", "number"), Feature("c", "category", ("u", "v")))


def trial(*truths, size=30_000, seed=0, shares=None, kept=1.0):
    """Each truth gives an arm's log odds ratio. `kept` is the share of controls that is sampled."""
    rng = np.random.default_rng(seed)
    x = np.c_[rng.normal(size=(size, 2)), rng.integers(0, 3, size)]
    logits, arms = x[:, 0] - 2.5, rng.choice(len(truths) + 1, size, p=shares) - 1
    shifts = sum((arms == arm) * truth(x) for arm, truth in enumerate(truths))
    cases = rng.random(size) < expit(logits + shifts)
    drawn = cases | (rng.random(size) < kept)
    rows = Dataset(FEATURES, x, cases, np.where(cases, 1, 1 / kept), np.arange(size))
    return rows.take(drawn), arms[drawn], logits[drawn]


def learn(rows, arms, logits, direction=-1):
    names, folds = [f"arm{j}" for j in range(arms.max() + 1)], rows.folds(5, 0)
    both = {"held_out_logits": logits, "final_logits": logits}
    return learn_effects(rows, arms, names, folds=folds, direction=direction, seed=0, **both)


def test_unequal_arms_of_a_case_control_sample_keep_their_odds_ratios_and_rates():
    rows, arms, logits = trial(
        lambda x: -0.7, lambda x: 0.4, size=80_000, shares=[0.2, 0.7, 0.1], kept=0.2
    )
    learnt = learn(rows, arms, logits)
    for arm, shift in enumerate((-0.7, 0.4)):
        ratio, effect = learnt.log_odds_ratios[arm], learnt.model.by_effect.top(arm, BANDS)
        real = np.average(expit(logits) - expit(logits + shift), weights=rows.weights)
        assert abs(ratio.value - shift) < 3 * ratio.error < 0.2
        assert abs(effect.value - real) < 3 * effect.error < 0.025
        assert learnt.model.responses[arm].shape == "nothing"


def test_those_who_are_harmed_get_a_negative_effect_also_once_stored():
    rows, arms, logits = trial(lambda x: np.where(x[:, 2] == 1, 0.6, -0.8))
    model = TrialModel.from_json(learn(rows, arms, logits).model.to_json())
    assert model.varies_with(0) == ["c"]
    (effects,) = model.effects(logits, rows.matrix[:, [2]])
    assert ((effects < 0) == (rows.matrix[:, 2] == 1)).all()
    assert model.by_effect.top(0, 6).low > model.by_risk.top(0, 6).value


def test_an_odds_ratio_that_varies_with_risk_is_found():
    rows, arms, logits = trial(lambda x: -0.5 * x[:, 0])
    assert learn(rows, arms, logits).model.responses[0].shape == "risk"


def test_an_error_in_the_risks_does_not_pass_for_an_effect_that_varies():
    rows, arms, logits = trial(lambda x: -0.3)
    wrong = logits + 0.7 * rows.matrix[:, 1]
    assert learn(rows, arms, wrong).model.responses[0].shape == "nothing"


def test_the_goal_only_turns_the_sign():
    rows, arms, logits = trial(lambda x: 0.5, size=8000)
    prevent, cause = (learn(rows, arms, logits, d).model.by_risk.top(0, 4) for d in (-1, 1))
    assert cause.value == pytest.approx(-prevent.value)
    assert cause.low > 0


def test_a_claim_for_everyone_is_the_difference_of_the_arms_rates():
    rows, arms, _ = trial(lambda x: -0.5)
    flat = np.full(len(rows), -2.0)
    model = learn(rows, arms, flat).model
    (effects,) = model.effects(flat, np.empty((len(rows), 0)))
    claim = model.by_effect.claim({0: (effects, effects)})
    sides = rows.cases[arms == CONTROL], rows.cases[arms == 0]
    error = np.sqrt(sum(side.var() / len(side) for side in sides))
    assert claim.value / len(rows) == pytest.approx(sides[0].mean() - sides[1].mean(), rel=0.02)
    assert claim.error / len(rows) == pytest.approx(error, rel=0.02)


def test_copies_of_a_person_do_not_narrow_the_interval():
    rows, arms, logits = trial(lambda x: -0.5, size=8000)
    twice = np.tile(np.arange(len(rows)), 2)
    once, again = learn(rows, arms, logits), learn(rows.take(twice), arms[twice], logits[twice])
    errors = [(one.model.by_effect.top(0, BANDS), one.log_odds_ratios[0]) for one in (once, again)]
    for before, after in zip(*errors, strict=True):
        assert after.error == pytest.approx(before.error, rel=0.03)


@pytest.mark.parametrize(("rows_each", "kept"), [(20, 1), (20, 0.3), (1, 1)])
def test_the_odds_ratios_interval_covers_where_people_were_drawn(rows_each, kept):
    """Contact does nothing, and people differ in a way that the risks do not know."""
    rng, size, covered = np.random.default_rng(0), 6000, []
    people = np.arange(size) // rows_each
    for _ in range(300):
        x, frailty = rng.normal(size=size), rng.normal(0, 2.5, size)[people]
        cases = rng.random(size) < expit(x + frailty - 4)
        pair = Pair(x[:, None], [], cases, (rng.random(size) < 0.5)[people], people)
        fit = fit_constant(pair.take(cases | (rng.random(size) < kept)))
        ratio = Measured(fit.response.level, fit.last_error)
        covered.append(ratio.low < 0 < ratio.high)
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize("seed", range(5))
def test_a_sampled_trial_with_a_strong_effect_looks_randomised(seed):
    rows, arms, _ = trial(lambda x: -2.0, seed=seed, kept=0.1, shares=[0.1, 0.9])
    worst = worst_imbalance(rows, arms)
    assert worst.errors < worst.allowed


@pytest.mark.parametrize("is_missing", [False, True])
def test_arms_that_follow_a_column_do_not(is_missing):
    rows, arms, _ = trial(lambda x: 0.0)
    matrix, is_moved = rows.matrix.copy(), (arms == 0) & (np.arange(len(arms)) % 10 == 0)
    matrix[is_moved, 1] += np.nan if is_missing else 1
    worst = worst_imbalance(replace(rows, matrix=matrix), arms)
    assert worst.column == 1
    assert worst.errors > worst.allowed
