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


def test_columns_are_counted_alike_together_and_alone(opened, monkeypatch):
    monkeypatch.setattr(shapes, "COLUMNS_AT_ONCE", 2)
    source = opened("id,a,b,c\n1,$2.50,x,1.234\n2,€2.50,x,1.25\n3,€2.50,,1.2345\n")
    with connect(source.workspace) as con:
        together = shapes.take_censuses(con, source, ["c", "b", "a"])
        assert together["b"] == shapes.take_census(con, source, "b")
    assert together["b"] == {"text": shapes.Shape(2, 1, "x", None)}
    assert together["c"]["point"] == shapes.Shape(2, 2, "1.25", None)
    amounts = together["a"]["point"]
    assert (amounts.row_count, amounts.example, {*amounts.currencies}) == (3, "€2.50", {*"$€"})
