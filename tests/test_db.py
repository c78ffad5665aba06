"""DuckDB has no types for some causes, so tasks/db.py reads its text. Each is provoked here."""

import errno
import logging
import subprocess
import sys
from dataclasses import replace

import duckdb
import pytest

from risklist import RisklistError, sql
from risklist.errors import TransientError
from risklist.tasks import db
from risklist.tasks.runs.redaction import public_message

HOLD = "import sys, duckdb; con = duckdb.connect(sys.argv[1]); print(flush=True); input()"


@pytest.fixture
def workspace(tmp_path):
    return db.Workspace(tmp_path, tmp_path)


def test_a_file_that_another_process_holds_is_told_by_its_pid(workspace, tmp_path):
    file = tmp_path / "held.duckdb"
    with subprocess.Popen([sys.executable, "-c", HOLD, file], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        with db.connect(workspace) as con, pytest.raises(db.LockedError, match=f"PID {holder.pid}"):
            db.attach(con, file, "held")
        holder.communicate(b"\n")


def test_a_file_that_is_no_database_is_not_a_passing_fault(workspace, tmp_path):
    (tmp_path / "text.duckdb").write_text("no database" * 1000)
    with (
        pytest.raises(RisklistError, match="not a valid DuckDB") as refusal,
        db.connect(workspace) as con,
    ):
        db.attach(con, tmp_path / "text.duckdb", "text")
    assert type(refusal.value) is RisklistError


def test_a_full_disk_is_an_os_error(workspace, tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match="No space") as refusal, db.connect(workspace) as con:
            db.write_plain_parquet(con, "from range(100000)", tmp_path / "large.parquet")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert refusal.value.errno == errno.ENOSPC


def read_to_the_end(workspace, query, midway=lambda con: None):
    with db.connect(workspace, threads=1) as con, db.stream(con, query, 2048) as reader:
        reader.read_next_batch()
        midway(con)
        reader.read_all()


@pytest.mark.parametrize("cell", ["'Zed'::int", "error('Zed')", "strptime('Zed', '%Y')"])
def test_a_cell_that_fails_late_in_a_stream_is_kept_from_prefect(workspace, cell):
    late = cell.replace("'Zed'", "('Zed' || range)")
    query = f"select if(range < 290000, null, {late}) from range(300000)"
    with pytest.raises(RisklistError, match="Zed") as refusal:
        read_to_the_end(workspace, query)
    assert "may quote the data" in public_message(refusal.value)


def test_a_stream_that_runs_out_of_memory_names_the_setting(workspace):
    query = "select list_sort(range(if(range = 290000, 30000000, 1)))[1] from range(300000)"
    with pytest.raises(RisklistError, match=r"Raise scoring\.memory_limit"):
        read_to_the_end(replace(workspace, memory_limit="20MB"), query)


def test_a_file_that_is_lost_during_a_stream_is_a_passing_fault(workspace, tmp_path):
    files = [tmp_path / f"{number}.parquet" for number in range(2)]
    for file in files:
        duckdb.sql("from range(500000)").to_parquet(str(file))
    with pytest.raises(TransientError):
        read_to_the_end(workspace, f"from {db.parquet(*files)}", lambda con: files[1].unlink())


def test_an_interrupted_stream_is_an_interrupt(workspace):
    with pytest.raises(KeyboardInterrupt):
        read_to_the_end(workspace, "from range(10000000)", lambda con: con.interrupt())


def test_an_unknown_column_is_named():
    with pytest.raises(db.SQL_MISTAKES) as mistake:
        duckdb.sql("select agee from (select 1 as age)")
    assert db.unknown_column(mistake.value) == "agee"


def test_a_query_is_logged_by_its_name_and_never_by_its_values(workspace, caplog):
    with caplog.at_level(logging.DEBUG, "risklist"), db.connect(workspace) as con:
        cells = db.select_from("range(3)", cell="'secret'")
        assert db.fetch_value(con, sql.load("sources/column_summary", cells=cells)) == 3
    assert "Query sources/column_summary took" in caplog.text
    assert "secret" not in caplog.text
