"""The tutorial's gym writes over no one's files."""

import pandas as pd

from risklist.cli import execute


def test_tables_are_not_written_over_a_users_own(tmp_path, capsys):
    (own := tmp_path / "members.csv").write_text("mine")
    assert execute(["demo", "--tables", str(tmp_path)]) == 2
    assert "Name an empty folder" in capsys.readouterr().err
    assert own.read_text() == "mine"


def test_a_month_needs_the_tutorials_tables_and_its_list(tmp_path, capsys):
    for name in ("members.csv", "cancellations.csv"):
        (tmp_path / name).write_text("mine")
    visit = {"member_id": ["M1"], "arrived_at": [pd.Timestamp("2024-06-30 18:00")]}
    pd.DataFrame(visit).to_parquet(tmp_path / "visits.parquet")
    assert execute(["demo", "--next-month", str(tmp_path)]) == 2
    assert "does not hold the tutorial's tables" in capsys.readouterr().err

    pd.DataFrame(visit).assign(activity="gym", minutes=50).to_parquet(tmp_path / "visits.parquet")
    assert execute(["demo", "--next-month", str(tmp_path)]) == 2
    assert "list-2024-07-01.csv first" in capsys.readouterr().err
    assert (tmp_path / "members.csv").read_text() == "mine"
