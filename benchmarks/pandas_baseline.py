"""What `risklist score` is measured against: read with pandas, predict, sort, write back."""

import pickle
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier


def encode(frame, features):
    columns = {}
    for name, categories in features:
        column = frame[name]
        if categories:
            codes = pd.Index(categories).get_indexer(column)
            column = np.where(column.isna(), np.nan, np.where(codes < 0, len(categories), codes))
        columns[name] = column
    return pd.DataFrame(columns).to_numpy(float)


def fit(frame):
    """Five ensembles of 126 trees with 8 leaves, on every case and 20 controls for each."""
    cases = frame[frame["event"]]
    controls = frame[~frame["event"]].sample(20 * len(cases), random_state=0)
    offset = np.log(len(controls) / (len(frame) - len(cases)))
    sample = pd.concat([cases, controls])
    features = [
        (name, () if name.startswith("x") else tuple(sample[name].dropna().unique()))
        for name in frame.columns.drop(["id", "event"])
    ]
    members = [
        HistGradientBoostingClassifier(
            max_iter=126,
            max_leaf_nodes=8,
            l2_regularization=10,
            max_features=0.5,
            early_stopping=False,
            categorical_features=[bool(categories) for _, categories in features],
            random_state=seed,
        ).fit(encode(sample, features), sample["event"])
        for seed in range(5)
    ]
    return members, offset, features


def predict(members, offset, matrix):
    logits = [logit(member.predict_proba(matrix)[:, 1]) for member in members]
    return expit(np.mean(logits, axis=0) + offset)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    members, offset, features = pickle.loads(Path(sys.argv[2]).read_bytes())
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as con:
        frame = con.sql("from people").df()
    risks = predict(members, offset, encode(frame, features))
    scores = pd.DataFrame({"id": frame["id"], "risk": risks}).sort_values("risk", ascending=False)
    with duckdb.connect(folder / "baseline.duckdb") as con:
        con.execute("create or replace table scores as from scores")
