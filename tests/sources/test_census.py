import pandas as pd
import pytest

from risklist.settings.study import ReadOptions
from risklist.tasks.db import Workspace, connect
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.source import open_source
from risklist.tasks.sources.types import shapes


@pytest.mark.parametrize("many_rows", [0, 100])
@pytest.mark.parametrize("word", ["ill", "ill" * 100])
def test_cells_are_counted_alike_in_small_and_large_tables(tmp_path, monkeypatch, many_rows, word):
    monkeypatch.setattr(shapes, "MANY_ROWS", many_rows)
    cells = ["1", " 1", "1", "2", "NA", "", None, "-999", word, word]
    pd.DataFrame({"cell": cells}).to_parquet(tmp_path / "rows.parquet")
    workspace = Workspace(tmp_path, tmp_path)
    source = open_source(
        workspace, locate(workspace, "rows.parquet", ReadOptions(missing=["-999"]))
    )
    with connect(workspace) as con:
        census = shapes.take_census(con, source, "cell")
    found = {name: (shape.row_count, shape.distinct_count) for name, shape in census.items()}
    assert found == {"whole": (4, 2), "mark": (1, 1), "text": (2, 1)}
