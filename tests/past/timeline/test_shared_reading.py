"""The flows of one `run` read a timeline's tables once, unless something has changed."""

from datetime import date

import pytest
from timelines import made_up, rows_of, write_timeline

from risklist.settings.loading import load_study
from risklist.tasks.db import Workspace, fetch_all, keep_rows
from risklist.tasks.lists.erasing import _clear_staging
from risklist.tasks.past.opening import open_past, reading_once
from risklist.tasks.past.timeline.shards import each_range, ranges_at_once, shard_ranges
from risklist.tasks.runs.lock import clear_dead_scratch, lasting_scratch, study_folder

AS_OF = date(2023, 7, 12)


def test_the_tables_and_the_population_are_built_once(tmp_path):
    study = load_study(write_timeline(tmp_path, made_up(0)))
    with lasting_scratch(study) as scratch, reading_once(scratch):
        first = open_past(study, tmp_path).population(AS_OF)
        assert open_past(study, tmp_path).population(AS_OF).relation == first.relation
        later = open_past(study, tmp_path).population(date(2023, 7, 13))
        assert later.relation != first.relation
    assert open_past(study, tmp_path).population(AS_OF).relation != first.relation
    assert list(study_folder(study).iterdir()) == []


def test_a_table_that_is_read_in_place_or_a_study_that_has_changed_is_read_again(tmp_path):
    frames = made_up(0)
    frames["visits"].to_parquet(file := tmp_path / "visits.parquet")
    study = load_study(write_timeline(tmp_path, frames, events={"visits": {"source": file.name}}))
    with reading_once(tmp_path):
        before = rows_of(open_past(study, tmp_path).whole_population(AS_OF, ()))
        frames["visits"][::2].to_parquet(file)
        after = rows_of((past := open_past(study, tmp_path)).whole_population(AS_OF, ()))
        assert after["visits_count"].sum() < 0.6 * before["visits_count"].sum()
        other = load_study(write_timeline(tmp_path / "other", frames, data={"horizon_days": 9}))
        assert open_past(study, tmp_path) is past
        assert open_past(other, tmp_path).study == other


def test_only_a_dead_runs_shared_work_is_cleared(tmp_path):
    study = load_study(write_timeline(tmp_path, made_up(0)))
    with lasting_scratch(study) as alive:
        (dead := alive.with_name("shared-dead")).mkdir()
        clear_dead_scratch(study)
        assert (alive.exists(), dead.exists()) == (True, False)


def test_the_tables_are_read_again_after_a_person_is_erased_between_two_flows(tmp_path):
    study = load_study(write_timeline(tmp_path, made_up(0)))
    with lasting_scratch(study) as scratch, reading_once(scratch):
        before = rows_of(open_past(study, tmp_path).population(AS_OF))
        _clear_staging(study, ["m0001"])
        assert not scratch.exists()
        assert rows_of(open_past(study, tmp_path).population(AS_OF)).equals(before)
    assert list(study_folder(study).iterdir()) == []


@pytest.mark.parametrize(
    ("threads", "allowed", "at_once"), [(1, 9, 1), (2, 9, 2), (2, 2, 1), (3, 9, 2), (16, 16, 8)]
)
def test_ranges_run_side_by_side_only_where_there_is_room(threads, allowed, at_once):
    assert ranges_at_once(threads, allowed) == at_once


def test_ranges_that_run_side_by_side_keep_their_order_and_their_own_tables(tmp_path):
    def work(con, shards):
        rows = keep_rows(con, "wanted", "select $low as low, $high as high", **shards)
        return fetch_all(con, f"from {rows}")[0]

    ranges = shard_ranges(narrow_rows=0, at_least=40)
    assert each_range(Workspace(tmp_path, threads=4), ranges, work, "Ranges") == ranges
