"""What faults.py demands of a results file. It looks with DuckDB alone, as an analyst would."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

# These differ between two runs on the same data. All else must be the same.
VARYING_TABLES = ("runs", "checks", "promotions")
CONTENTS = """
select table_name, list(
    case when data_type = 'DOUBLE' then format('"{}"::float', column_name)
    else format('"{}"', column_name) end
) filter (where not regexp_matches(column_name, '(run|model)_id$'))
from duckdb_columns()
where database_name = 'results' and schema_name = 'risklist'
group by table_name
having bool_or(column_name = 'run_id')
"""


def open_results(folder: Path) -> duckdb.DuckDBPyConnection:
    con = duckdb.connect(config={"threads": 1})
    path = str(folder / "results.duckdb").replace("'", "''")
    con.execute(f"attach '{path}' as results (read_only); use results.risklist")
    return con


def contents(con: duckdb.DuckDBPyConnection, *, views: bool) -> dict[str, dict[str, tuple]]:
    """For each run, the count and a hash of its rows in each table, or each latest_ view."""
    found = {}
    for table, columns in con.sql(CONTENTS).fetchall():
        if table.startswith("latest_") == views and not table.endswith(VARYING_TABLES):
            query = f"select run_id, count(*), sum(hash({', '.join(columns)})) from {table}"
            for run_id, *digest in con.sql(f"{query} group by run_id").fetchall():
                found.setdefault(run_id, {})[table] = tuple(digest)
    return found


class Audit:
    """Holds every run against the first of its flow, which met no fault."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.source = folder, self._source_digest(folder)
        self.whole, self.begun, self.published = {}, set(), set()
        self.findings, self.looks = [], 0

    @staticmethod
    def _source_digest(folder: Path) -> list[str]:
        return [hashlib.sha256(f.read_bytes()).hexdigest() for f in folder.glob("warehouse.*")]

    def require(self, holds: object, finding: str) -> None:
        if not holds and finding not in self.findings:
            self.findings.append(finding)

    def note(self, run_id: str, *, finished: bool) -> None:
        self.begun.add(run_id)
        if finished:
            self.published.add(run_id)

    def _succeeded(self, con: duckdb.DuckDBPyConnection) -> dict[str, str]:
        query = "select run_id, flow from runs where status = 'succeeded' order by finished_at"
        return dict(con.sql(query).fetchall())

    def _compare(self, con: duckdb.DuckDBPyConnection, runs: dict[str, str], views: bool) -> None:
        found = contents(con, views=views)
        self.require(found.keys() <= runs.keys(), f"Stray rows of {found.keys() - runs.keys()}.")
        for run_id, flow in runs.items():
            whole = self.whole.setdefault((flow, views), found.get(run_id))
            self.require(whole and found.get(run_id) == whole, f"{flow} {run_id} is partial.")

    def look(self, con: duckdb.DuckDBPyConnection) -> dict[str, str]:
        """The latest_ views must hold each flow's last successful run, whole, and nothing else."""
        last = {flow: run_id for run_id, flow in self._succeeded(con).items()}
        self._compare(con, {run_id: flow for flow, run_id in last.items()}, views=True)
        self.looks += 1
        return last

    def check(self) -> None:
        with open_results(self.folder) as con:
            succeeded = self._succeeded(con)
            self.look(con)
            self._compare(con, succeeded, views=False)
            promoted = [run_id for (run_id,) in con.sql("select run_id from promotions").fetchall()]
        trained = [run_id for run_id, flow in succeeded.items() if flow == "train"]
        self.require(sorted(promoted) == sorted(trained), "Promotions and models disagree.")
        self.require(self.published <= {*succeeded}, f"Lost: {self.published - {*succeeded}}.")
        self.require(self._source_digest(self.folder) == self.source, "The source changed.")
        self.published |= {*succeeded}

    def check_recovery(self) -> None:
        """After a run that met no fault, every earlier one has exactly one final row."""
        closed = "status = 'succeeded' or (status = 'failed' and error is not null)"
        with open_results(self.folder) as con:
            runs = con.sql(f"select run_id, {closed} from runs").fetchall()
        expected = [(run_id, True) for run_id in self.begun]
        self.require(sorted(runs) == sorted(expected), f"Not closed: {set(expected) ^ set(runs)}.")

    def check_tidy(self) -> None:
        staged = (self.folder / "results.duckdb.staging").rglob("*")
        left = [file for file in staged if file.is_file() and file.suffix not in (".lock", ".txt")]
        self.require(not left, f"Left in staging: {left}.")


@contextmanager
def idle_reader(audit: Audit) -> Iterator[None]:
    """Holds the file throughout, and must keep the snapshot that it opened."""
    with open_results(audit.folder) as con:
        opened = con.sql("from runs order by run_id").fetchall()
        yield
        audit.look(con)
        audit.require(con.sql("from runs order by run_id").fetchall() == opened, "Snapshot moved.")


@contextmanager
def polling_reader(audit: Audit) -> Iterator[None]:
    """Opens, looks and closes, again and again, as a dashboard does."""
    stop = threading.Event()

    def poll() -> None:
        while not stop.wait(0.7):
            try:
                with open_results(audit.folder) as con:
                    audit.look(con)
            except duckdb.Error as error:
                audit.require("Could not set lock" in str(error), f"A reader met: {error}")

    thread = threading.Thread(target=poll, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
