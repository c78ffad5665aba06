"""Changes the results so that nothing of what was removed is left in the file."""

from collections.abc import Iterator
from contextlib import contextmanager

from risklist.errors import RisklistError
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, LockedError, Workspace, attach, connect
from risklist.tasks.store import schema
from risklist.tasks.store.access import take_access
from risklist.tasks.store.results_file import NEW_FILE, swap, turn_to_publish


@contextmanager
def rewriting(study: Settings) -> Iterator[Connection]:
    """A connection to a copy. If the block ends well, a copy of its live rows becomes the file.

    DuckDB only marks a row as deleted. Readers are waited for, and not copied around as in
    `writing`, since they would keep the old file and all that it holds.
    """
    path = study.results_path
    with (
        turn_to_publish(study, study.wait_seconds) as scratch,
        # One thread keeps the rows' order without buffering them.
        connect(Workspace.of(study, scratch).without_database(), threads=1) as con,
    ):
        (probe := scratch / "probe").touch()
        if not take_access(probe, of=path):
            raise RisklistError(
                f"{path.name} cannot be rewritten: it has hard links, or a group that you cannot "
                "give to a file. Nothing was changed."
            )
        try:
            attach(con, path, "held", wait_seconds=study.wait_seconds, options="read_write")
        except LockedError as error:
            raise LockedError(f"{error} Nothing was changed.") from None
        # This takes in, and removes, the log of a writer that was killed.
        con.execute("checkpoint held")
        attach(con, scratch / "draft.duckdb", "draft", options=NEW_FILE)
        con.execute("copy from database held to draft")
        schema.enter(con)
        yield con
        attach(con, copy := scratch / "copy.duckdb", "results", options=NEW_FILE)
        con.execute("copy from database draft to results")
        con.execute("checkpoint results; use memory; detach results; detach draft")
        swap(copy, path)
