"""Replacing a file never widens who can read it, nor strands one of its other users."""

import os
import struct
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest
from studies import query, write_study

from risklist.errors import RisklistError
from risklist.settings.loading import load_study
from risklist.tasks.db import LockedError
from risklist.tasks.store.access import ACL, put_in_place
from risklist.tasks.store.results_file import compact, staging_folder, writing

# The owner reads and writes, user 1234 reads, and the group and others get nothing.
ENTRIES = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
ONE_READER = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in ENTRIES)
HOLD = "import duckdb, sys; c = duckdb.connect(sys.argv[1], True); print(flush=True); input()"


@pytest.fixture
def file(tmp_path):
    return write_study(tmp_path, top="wait_seconds = 0.5\n")


@pytest.fixture
def study(file):
    with writing(study := load_study(file)):
        return study


@contextmanager
def reader(study):
    command = [sys.executable, "-c", HOLD, study.results_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        try:
            yield
        finally:
            process.communicate(b"\n")


def publish(study):
    with writing(study) as con:
        con.execute("insert into scores select 'a', range, random(), 1 from range(300_000)")


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_a_file_that_is_written_over_keeps_its_mode_and_its_links(tmp_path, link):
    real, new, name = tmp_path / "real", tmp_path / "new", tmp_path / ("name" if link else "real")
    real.touch(0o600)
    new.write_text("list")
    if link:
        link(real, name)
    put_in_place(new, name)
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("list", 0o600)
    assert name.samefile(real)


def test_publishing_around_a_reader_keeps_the_acl_and_says_so(study, file, caplog):
    try:
        os.setxattr(study.results_path, ACL, ONE_READER)
    except (OSError, AttributeError):
        pytest.skip("This file system has no ACLs.")
    with reader(study):
        publish(study)
    assert os.getxattr(study.results_path, ACL) == ONE_READER
    assert staging_folder(study).stat().st_mode & 0o077 == 0
    assert "will see the old results" in caplog.text
    assert len(query(file, "from risklist.scores")) == 300_000


def test_a_file_with_a_hard_link_is_not_replaced(study, tmp_path):
    os.link(study.results_path, other := tmp_path / "other.duckdb")
    with reader(study), pytest.raises(LockedError, match="hard links"):
        publish(study)
    assert other.samefile(study.results_path)


def test_a_file_that_may_be_a_source_is_not_replaced(study):
    with duckdb.connect(study.results_path) as con:
        con.execute("create table members as select 1 as id")
    with reader(study), pytest.raises(LockedError, match="may be a source"):
        publish(study)
    assert "may be a source" in compact(study)


def test_a_colleagues_staging_folder_is_explained(study, monkeypatch):
    # Permissions do not bind the superuser, who runs the tests in a container.
    monkeypatch.setattr(os, "access", lambda path, mode: path != staging_folder(study))
    with pytest.raises(RisklistError, match="Another user's run made it"):
        publish(study)


def test_compacting_gives_space_back_and_changes_nothing_else(study, file):
    publish(study)
    with writing(study) as con:
        con.execute("delete from scores where entity_id::int >= 10")
    study.results_path.chmod(0o600)
    queries = [
        "from risklist.scores",
        "from risklist.latest_scores",
        "select table_name, column_name, comment, is_nullable from duckdb_columns() order by all",
        "select view_name, comment from duckdb_views() order by all",
        "select table_name, comment from duckdb_tables() order by all",
        "select tags::varchar from duckdb_databases() where database_name = 'results'",
    ]
    before, size = (
        [query(file, statement) for statement in queries],
        study.results_path.stat().st_size,
    )
    assert compact(study) is None
    assert study.results_path.stat().st_size < size / 2
    assert study.results_path.stat().st_mode & 0o777 == 0o600
    for statement, rows in zip(queries, before, strict=True):
        assert query(file, statement).equals(rows), statement
