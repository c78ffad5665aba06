import numpy as np
import pandas as pd
import pytest

from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace, connect
from risklist.tasks.sources.identity import repeated_keys
from risklist.tasks.sources.identity.ids import IdFaults, find_id_faults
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
    source = open_source(workspace, location, id_name="id")
    with connect(workspace) as con:
        found = find_id_faults(con, source, *key)
    assert found == IdFaults(frame["id"].isna().sum(), frame.dropna().duplicated(key).sum())


@pytest.mark.parametrize("kind", ["Int64", "string"])
@pytest.mark.parametrize(
    ("place", "cell", "expected"),
    [
        (0, 0, IdFaults()),
        (1, 0, IdFaults(repeats=1)),
        (0, 5000, IdFaults()),
        (64, 63, IdFaults(repeats=1)),
        (999, 0, IdFaults(repeats=1)),
        (999, 500, IdFaults(repeats=1)),
        (999, None, IdFaults(missing_ids=1)),
    ],
)
def test_one_fault_is_found_among_many_ids(tmp_path, monkeypatch, kind, place, cell, expected):
    monkeypatch.setattr(repeated_keys, "BATCH_DIGESTS", 64)
    monkeypatch.setattr(repeated_keys, "DIGESTS_AT_ONCE", 100)
    if expected == IdFaults():
        monkeypatch.delattr(repeated_keys, "_compare")  # The digests alone must settle it.
    column = pd.Series(range(1000), dtype="Int64")
    column[place] = cell
    pd.DataFrame({"id": column.astype(kind)}).to_parquet(tmp_path / "rows.parquet")
    workspace = Workspace(tmp_path, tmp_path)
    source = open_source(workspace, locate(workspace, "rows.parquet", ReadOptions()), id_name="id")
    with connect(workspace) as con:
        assert source.id_faults(con) == expected
