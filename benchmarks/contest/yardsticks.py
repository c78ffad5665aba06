"""CatBoost and LightGBM with their defaults, bagged over five folds and shifted as risklist is."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.model_selection import StratifiedKFold

FOLDS = 5
PATIENCE = 50


def catboost(trial):
    from catboost import CatBoostClassifier

    text = _text(trial)
    sample, test = (own.fillna(dict.fromkeys(text, "")) for own in (trial.sample, trial.test))

    def fit(X, y, stopping):
        model = CatBoostClassifier(
            cat_features=text, thread_count=1, verbose=False, allow_writing_files=False
        )
        model.fit(X, y, eval_set=stopping, early_stopping_rounds=PATIENCE)
        return lambda rows: model.predict(rows, "RawFormulaVal", thread_count=1)

    return _bagged(fit, sample, test, trial.population_rate)


def lightgbm(trial):
    import lightgbm as lgb

    both = pd.concat([trial.sample, trial.test]).astype(dict.fromkeys(_text(trial), "category"))

    def fit(X, y, stopping):
        model = lgb.train(
            {"objective": "binary", "num_threads": 1, "verbose": -1},
            lgb.Dataset(X, y),
            num_boost_round=1000,
            valid_sets=[lgb.Dataset(*stopping)],
            callbacks=[lgb.early_stopping(PATIENCE, verbose=False)],
        )
        return lambda rows: model.predict(rows, raw_score=True, num_threads=1)

    size = len(trial.sample)
    return _bagged(fit, both.iloc[:size], both.iloc[size:], trial.population_rate)


def _text(trial):
    return list(trial.sample.select_dtypes("str").columns)


def _bagged(fit, sample, test, population_rate):
    """Fit now, and return a function that gives the test rows' risks."""
    X, y = sample.drop(columns="y"), sample["y"].astype(int)
    members = [
        fit(X.iloc[train], y.iloc[train], (X.iloc[held], y.iloc[held]))
        for train, held in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y)
    ]
    offset, rows = logit(population_rate) - logit(y.mean()), test.drop(columns="y")
    return lambda: np.mean([expit(member(rows) + offset) for member in members], axis=0)
