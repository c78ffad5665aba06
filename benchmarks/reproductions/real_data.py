"""The default study against scikit-learn's default models, on rows that none of them saw."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from reproductions.product import run_defaults, show

SPLITS = 5


def compare(data):
    stroke = pd.read_csv(data / "stroke.csv").drop(columns="id").rename(columns={"stroke": "y"})
    # A call's duration is known only after the call.
    bank = pd.read_csv(data / "bank.csv", sep=";").drop(columns="duration")
    bank["y"] = (bank["y"] == "yes").astype(int)
    rows = []
    for name, frame in (("stroke", stroke), ("bank", bank)):
        splits = StratifiedKFold(SPLITS, shuffle=True, random_state=0).split(frame, frame["y"])
        losses = np.array([_losses(frame, train, test) for train, test in splits])
        wins = (losses[:, :1] < losses[:, 1:]).sum(axis=0)
        rows.append((name, *losses.mean(axis=0), *(f"{won} of {SPLITS}" for won in wins)))
    print(f"Mean test log-loss over {SPLITS} outer folds")
    show(rows, ["data", "risklist", "logistic", "boosting", "beats logistic", "beats boosting"])
    return all(row[1] < min(row[2:4]) for row in rows)


def _losses(frame, train, test):
    X, y = frame.drop(columns="y"), frame["y"]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    risks = [run_defaults(frame.iloc[train], frame.iloc[test], "y")[0]]
    for model in (_logistic(), HistGradientBoostingClassifier(random_state=0)):
        risks.append(model.fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test])[:, 1])
    return [log_loss(y.iloc[test], risk) for risk in risks]


def _logistic():
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(columns, LogisticRegression(max_iter=1000))
