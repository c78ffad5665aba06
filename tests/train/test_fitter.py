"""Which rows and how many folds each fit gets, and which fits are shared."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from timelines import made_up, write_timeline

from risklist.models.data.dataset import Dataset
from risklist.models.data.features import Feature
from risklist.settings.loading import load_study
from risklist.settings.model import Candidate
from risklist.tasks.train import fitter
from risklist.tasks.train.sampling import Sample

LOGISTIC, FEATURES = Candidate(name="logistic"), (Feature("x", "number"),)
DAYS = np.datetime64("2023-01-01") + np.arange(600) // 2
# With a horizon of 30 days, the first 402 rows have their outcomes by then.
HOLDOUT_FROM, EARLIER = date(2023, 8, 19), 402
CASES = np.arange(600) % 6 == 0
X = np.random.default_rng(0).normal(size=(600, 1)) + CASES[:, None]
ROWS = Dataset(FEATURES, X, CASES, np.where(CASES, 1.0, 9.0), np.arange(600))


@pytest.fixture
def fitter_of(tmp_path, monkeypatch):
    study = load_study(write_timeline(tmp_path, made_up(0)))
    monkeypatch.setattr(Sample, "days", lambda sample: DAYS)

    def make(holdout_from, rows=ROWS):
        monkeypatch.setattr(Sample, "load", lambda sample, features: rows)
        sample = Sample(None, None, None, {}, FEATURES, {}, 100, 500, 100, 1 / 46, holdout_from)
        return fitter.Fitter(study, sample)

    return make


@pytest.mark.parametrize(
    ("holdout_from", "plenty", "folds"),
    [(None, 10, [5]), (HOLDOUT_FROM, 67, [3, 3]), (HOLDOUT_FROM, 68, [5, 3])],
)
def test_three_folds_are_for_a_held_out_period_with_plenty_of_cases(
    fitter_of, monkeypatch, holdout_from, plenty, folds
):
    counts, real = [], fitter.cross_fit

    def counted(*given, count, **options):
        counts.append(count)
        return real(*given, count=count, **options)

    monkeypatch.setattr(fitter, "PLENTY_OF_CASES", plenty)
    monkeypatch.setattr(fitter, "cross_fit", counted)
    fits = fitter_of(holdout_from)
    fits.measured(LOGISTIC), fits.final(LOGISTIC)
    assert counts == folds


def test_the_measured_fit_knows_nothing_of_later_rows(fitter_of):
    is_later = np.arange(600) >= EARLIER
    other = replace(ROWS, matrix=np.where(is_later[:, None], -50 * X, X), cases=CASES ^ is_later)
    fit = fitter_of(HOLDOUT_FROM).measured(LOGISTIC)
    assert len(fit.risks) == EARLIER
    assert fitter_of(HOLDOUT_FROM, other).measured(LOGISTIC).model == fit.model


def test_a_candidates_fit_does_not_depend_on_what_was_fitted_before(fitter_of):
    candidates = [
        LOGISTIC,
        Candidate(name="logistic", params={"C": 0.002}),
        Candidate(name="logistic", params={"class_weight": "balanced"}),
        Candidate(name="logistic", correction="none"),
        Candidate(name="blend", correction="weights"),
    ]
    shared = fitter_of(HOLDOUT_FROM)
    models = [shared.final(one).model.to_json() for one in candidates]
    assert models == [fitter_of(HOLDOUT_FROM).final(one).model.to_json() for one in candidates]
    assert len(set(models)) == len(candidates)
    assert shared.final(Candidate(name="again", estimator="logistic")) is shared.final(LOGISTIC)
