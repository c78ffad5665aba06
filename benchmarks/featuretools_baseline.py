"""featuretools' features for given students and days. Prints their number, and CPU seconds.

It needs an older pandas than risklist does, so benchmarks/timeline.py runs it in another Python.
"""

import sys
import time
import warnings
from pathlib import Path

import featuretools as ft
import pandas as pd

warnings.simplefilter("ignore")
folder, wanted = Path(sys.argv[1]), pd.read_parquet(sys.argv[2])
start = time.process_time()
enrolments = pd.read_csv(folder / "enrolments.csv", usecols=["enrolment_id"])
submissions = pd.read_parquet(folder / "submissions.parquet")
tables = ft.EntitySet()
tables.add_dataframe(enrolments, "enrolments", index="enrolment_id")
tables.add_dataframe(submissions, "submissions", "row", make_index=True, time_index="submitted_on")
tables.add_relationship("enrolments", "enrolment_id", "submissions", "enrolment_id")
cutoffs = pd.DataFrame(
    {"enrolment_id": wanted["risklist_id"], "time": pd.to_datetime(wanted.as_of)}
)
features = 0
for window in (None, "30 days", "90 days"):
    matrix, _ = ft.dfs(
        entityset=tables,
        target_dataframe_name="enrolments",
        cutoff_time=cutoffs,
        include_cutoff_time=False,
        training_window=window,
        agg_primitives=["count", "sum", "mean", "min", "max", "time_since_last"],
        trans_primitives=[],
        max_depth=1,
    )
    features += matrix.shape[1]
print(features, time.process_time() - start)
