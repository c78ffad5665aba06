"""Frames as sources, and settings as Python values."""

from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from readings import cells, read

from risklist import SettingsError
from risklist.settings.python_values import set_frames_aside
from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace
from risklist.tasks.sources.files.frames import write_frame
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.tables import fix_rows

COLUMNS = {"id": ["007", "8"], "x": [1.5, None], "town": ["Bodø", None]}


@pytest.fixture
def table_of(tmp_path):
    def table_of_(frame):
        write_frame(frame, "the frame x", tmp_path)
        workspace = Workspace(tmp_path, tmp_path, frames=tmp_path)
        return fix_rows(workspace, locate(workspace, "the frame x", ReadOptions()))

    return table_of_


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_each_librarys_table_is_read_alike(table_of, kind):
    table = table_of(kind(COLUMNS))
    assert {"id": cells(table, "id")} | read(table) == COLUMNS
    assert table.fingerprint == table_of(pa.table(COLUMNS)).fingerprint
    assert table.fingerprint != table_of(pa.table(COLUMNS | {"x": [1.5, 2]})).fingerprint
    assert list(table_of(kind(COLUMNS)[:0]).location.types) == list(COLUMNS)


@pytest.mark.parametrize("ids", [pd.Series([3, 4], index=[9, 8]), pl.Series([3, 4])])
def test_a_series_is_a_list_of_ids(table_of, ids):
    assert cells(table_of(ids), "entity_id") == [3, 4]


def test_what_only_pandas_has_is_read_as_a_file_would_hold_it(table_of):
    frame = pd.DataFrame(
        {
            "id": [5, 6],
            "mixed": [1, "a"],
            "band": pd.cut([1, np.nan], [0, 2]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            7: pd.array([True, None]),
        }
    )
    table = table_of(frame.set_index("id"))
    assert cells(table, "id") == [5, 6]
    assert read(table) == {
        "mixed": ["1", "a"],
        "band": ["(0, 2]", None],
        "month": [datetime(2024, 1, 1), datetime(2024, 2, 1)],
        "7": [True, None],
    }
    assert list(table_of(frame.iloc[::-1, :1]).location.types) == ["id"]
    with pytest.raises(SettingsError, match="two columns named 'id'"):
        table_of(frame[["id", "id"]])


def test_settings_may_be_python_values():
    frame = pd.DataFrame(COLUMNS)
    data = {"history": frame, "ignore": frame.columns[1:], "holdout_from": date(2024, 1, 31)}
    campaign = {"name": "calls", "budget": np.int64(5), "exclude": [Path("a.csv"), frame.id]}
    keys, frames = set_frames_aside({"data": data | {"time": None}, "campaigns": [campaign]})
    history, ids = frames
    assert (history, ids) == ("the frame data.history", "the frame campaigns.calls.exclude[2]")
    assert keys == {
        "data": {"history": history, "ignore": ["x", "town"], "holdout_from": "2024-01-31"},
        "campaigns": [{"name": "calls", "budget": 5, "exclude": ["a.csv", ids]}],
    }
    with pytest.raises(SettingsError, match=r"^data.history is a ndarray; expected a path"):
        set_frames_aside({"data": {"history": frame.to_numpy()}})
