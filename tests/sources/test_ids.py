import numpy as np
import pandas as pd
import pytest

from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace, connect
from risklist.tasks.sources.ids import IdFaults
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.source import open_source


@pytest.mark.parametrize("key", [["id"], ["id", "day"]])
def test_missing_and_repeated_ids_are_counted_exactly(tmp_path, key):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": rng.integers(0, 3000, 2000).astype(str)}).mask(
        rng.random((2000, 1)) < 0.01
    )
    frame["day"] = pd.to_datetime(rng.integers(0, 3, 2000), unit="D")
    frame.to_parquet(tmp_path / "rows.parquet")
    workspace = Workspace(tmp_path, tmp_path)
    location = locate(workspace, "rows.parquet", ReadOptions())
    source = open_source(
        workspace, location, id_name="id", time_name="day" if "day" in key else None
    )
    with connect(workspace) as con:
        found = source.id_faults(con)
    assert found == IdFaults(frame["id"].isna().sum(), frame.dropna().duplicated(key).sum())
