import pandas as pd
import pytest
from scored_studies import command
from studies import write_study

from risklist import CheckError, flows
from risklist.settings.loading import load_study
from risklist.tasks.db import connect, fetch_frame
from risklist.tasks.past.opening import open_past

MONTHS = pd.date_range("2030-01-01", periods=6, freq="MS")


def snapshots():
    """Person n is there from month n % 3, for 2 + n % 5 months."""
    return pd.DataFrame(
        {"id": f"p{n}", "day": day, "age": n, "event": int(n % 7 == 0)}
        for n in range(300)
        for day in MONTHS[n % 3 : n % 3 + 2 + n % 5]
    )


def population(folder, history, as_of=None):
    study = load_study(write_study(folder, history, data='time = "day"'))
    found = open_past(study, folder).population(as_of)
    with connect(found.workspace) as con:
        ids = fetch_frame(con, f"select {found.entity_id} as id from {found.relation}")["id"]
    return sorted(ids), " ".join([*found.warnings, *(found.thinning or ())[1:]])


@pytest.mark.parametrize("as_of", [None, MONTHS[3].date()])
def test_the_population_of_snapshots_is_the_last_one(tmp_path, as_of):
    history = snapshots()
    there = history["id"][history["day"] == pd.Timestamp(as_of or MONTHS[-1])]
    assert population(tmp_path, history, as_of=as_of) == (sorted(there), "")


def test_a_last_snapshot_that_is_half_loaded_stops_scoring(plain_flows, tmp_path):
    history = snapshots().query("day < '2030-06-01' or age < 80")
    flows.train(study := write_study(tmp_path, history, data='time = "day"'))
    with pytest.raises(CheckError, match="under half the people"):
        flows.score(study)
    flows.score(study, accept_drift=True)


def test_other_dated_rows_are_all_scored_and_their_age_is_told(tmp_path):
    history = snapshots().groupby("id").head(1)
    history = history.assign(day=MONTHS[0] + pd.to_timedelta(history["age"], "D"))
    ids, warning = population(tmp_path, history)
    assert len(ids) == 300
    assert "209 of 300 are more than 90 days older" in warning


@pytest.mark.parametrize("extra", [{}, {"row_id": lambda rows: rows.index}])
def test_init_writes_the_id_and_time_of_snapshots(tmp_path, extra):
    snapshots().assign(**extra).to_csv(tmp_path / "rows.csv", index=False)
    assert (
        command("init", tmp_path / "rows.csv", "--label", "event", "-o", tmp_path / "s.toml") == 0
    )
    data = load_study(tmp_path / "s.toml").data
    assert (data.id, data.time, data.ignore) == ("id", "day", tuple(extra))


def test_a_stray_last_day_is_found_though_the_sample_misses_it(tmp_path, monkeypatch):
    monkeypatch.setattr("risklist.tasks.past.snapshot_days.SAMPLED_ROWS", 100)
    stray = pd.DataFrame([{"id": "p1", "day": pd.Timestamp("2031-01-01"), "age": 1, "event": 0}])
    ids, warning = population(tmp_path, pd.concat([snapshots(), stray]))
    assert ids == ["p1"]
    assert "of 2031-01-01, has under half the people of the one before, of 2030-06-01" in warning
