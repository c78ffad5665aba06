"""Audits a model's held-out rows, or a scoring run's people, by the groups that were kept."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from risklist import sql
from risklist.models.data.dataset import Dataset
from risklist.models.evaluation.audits import audit, audit_held_out
from risklist.tasks.db import Connection, fetch_frame


def audit_people(
    con: Connection, people: str, scores_run_id: str, columns: Sequence[str]
) -> pd.DataFrame:
    """`people` has entity_id, risk, event and is_listed. The audit may have no rows."""
    query = sql.load("store/audit_tally", people=people)
    tally = fetch_frame(con, query, run_id=scores_run_id, columns=list(columns))
    return audit(tally) if len(tally) else pd.DataFrame({"column_name": []})


def audit_model(con: Connection, model_id: str, columns: Sequence[str], top: float) -> pd.DataFrame:
    """Of those columns that the model was trained with. May have no rows."""
    held = fetch_frame(con, sql.load("store/holdout_groups"), model_id=model_id)
    places, distinct = pd.factorize(held["audit_groups"])
    groups = pd.DataFrame(map(json.loads, distinct)).filter(list(columns)).take(places)
    if groups.empty:
        return pd.DataFrame({"column_name": []})
    cases, weights = held["is_case"].to_numpy(), held["weight"].to_numpy()
    rows = Dataset((), np.empty((len(held), 0)), cases, weights, np.arange(len(held)))
    return audit_held_out(rows, held["risk"].to_numpy(), groups, top)
