"""Folders and globs, and files that a query names."""

from datetime import date

import pandas as pd
import pytest
from readings import cells, read

from risklist import RisklistError, SettingsError


def write(file, **columns):
    file.parent.mkdir(parents=True, exist_ok=True)
    frame = pd.DataFrame(columns)
    frame.to_csv(file, index=False) if file.suffix == ".csv" else frame.to_parquet(file)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_odd_part_is_named(opened, tmp_path, suffix):
    write(tmp_path / f"out/a.{suffix}", member_id=[1])
    for name in "bc":
        write(tmp_path / f"out/{name}.{suffix}", id=[2])
    with pytest.raises(SettingsError, match=rf"a.{suffix} has the column 'member_id' and lacks"):
        opened(None, f"out/*.{suffix}")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_folder_is_read_without_its_markers_and_with_its_partitions(opened, tmp_path, suffix):
    write(tmp_path / f"out/zip=00123/town=A%20B/part-0.{suffix}", id=[1], x=[0.5])
    write(tmp_path / f"out/zip=20000/town=__HIVE_DEFAULT_PARTITION__/p.{suffix}", x=[1.5], id=[2])
    write(tmp_path / f"out/_temporary/part-0.{suffix}", id=[3], x=[0])
    (tmp_path / "out/.part-0.crc").write_text("crc")
    (tmp_path / "out/_SUCCESS").touch()
    (tmp_path / f"out/part-1.{suffix}").touch()
    found = read(opened(None, "out"))
    assert found == {"x": [0.5, 1.5], "zip": ["00123", "20000"], "town": ["A B", None]}


def test_only_folders_below_the_source_are_partitions(opened, tmp_path):
    study = tmp_path / "region=north"
    write(study / "kind=a/day=2024-01-31/p.parquet", id=[1, 2], region=["north", "south"])
    source = opened(None, "kind=a/*/*.parquet", folder=study)
    assert list(source.location.types) == ["id", "region", "day"]
    assert cells(source, "region") == ["north", "south"]
    assert cells(source, "day") == [date(2024, 1, 31)] * 2
    with pytest.raises(SettingsError, match="hive_partitioning = false"):
        opened(None, "select * from 'kind=a/*/*.parquet'", folder=study)


def test_a_delta_table_is_not_read_as_its_files(opened, tmp_path):
    write(tmp_path / "out/a.parquet", id=[1])
    (tmp_path / "out/_delta_log").mkdir()
    with pytest.raises(SettingsError, match="Delta table"):
        opened(None, "out")


@pytest.mark.parametrize(
    "query",
    [
        "select id, 'é m.csv' as x from 'm.csv' where 'm.csv' = 'm' || '.csv';",
        "select id from m.csv",
        "with own as (from read_csv(['m*.csv'], header = true)) from own -- all",
    ],
)
def test_a_query_reads_the_studys_file_wherever_it_is_run(opened, tmp_path, monkeypatch, query):
    study = tmp_path / "Acme, Inc [old]"
    write(study / "m.csv", id=[1])
    write(tmp_path / "m.csv", id=[2])
    monkeypatch.chdir(tmp_path)
    assert cells(opened(None, query, folder=study), "id") == [1]


def test_a_file_that_is_cut_short_during_a_run_is_said_to_have_changed(opened, tmp_path):
    write(tmp_path / "m.parquet", id=range(1000))
    source = opened(None, "m.parquet")
    (tmp_path / "m.parquet").write_bytes((tmp_path / "m.parquet").read_bytes()[:100])
    with pytest.raises(RisklistError, match=r"^m.parquet changed while it was being read"):
        cells(source, "id")
