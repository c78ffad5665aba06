"""What `risklist score` is measured against: read with pandas, predict, sort, write back."""

import pickle
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from scipy.special import expit, logit


def encode(frame, features):
    columns = {}
    for name, categories in features:
        column = frame[name]
        if categories:
            codes = pd.Index(categories).get_indexer(column)
            column = np.where(column.isna(), np.nan, np.where(codes < 0, len(categories), codes))
        columns[name] = column
    return pd.DataFrame(columns).to_numpy(float)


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
