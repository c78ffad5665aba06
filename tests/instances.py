"""Lends out DuckDB instances again, emptied. Starting one costs more than most tests' queries."""

from collections import defaultdict
from contextlib import contextmanager, suppress

import duckdb
import pytest

from risklist import sql
from risklist.tasks import db

ATTACHED = "select database_name from duckdb_databases() where not internal"
# The settings that outlive a connection, and that risklist does not set on every one.
RESET = (
    "set temp_directory = ''; reset preserve_insertion_order; reset disabled_compression_methods"
)


class Lender:
    """Stands in for the module duckdb."""

    def __init__(self):
        self.idle = defaultdict(list)

    def __getattr__(self, name):
        return getattr(duckdb, name)

    @contextmanager
    def connect(self, config):
        settings = dict(config)
        spill = sql.literal(settings.pop("temp_directory", ""))
        idle, is_kept = self.idle[tuple(settings.items())], False
        try:
            instance = idle.pop()
        except IndexError:
            instance = duckdb.connect(config=settings)
        try:
            with instance.cursor() as con:
                con.execute(f"set temp_directory = {spill}")
                yield con
            # One that has met an error, or has spilled, is not lent again.
            with suppress(duckdb.Error):
                _empty(instance)
                idle.append(instance)
                is_kept = True
        finally:
            if not is_kept:
                instance.close()


def _empty(instance):
    names = [sql.name(name) for (name,) in instance.execute(ATTACHED).fetchall()]
    detaching = "".join(f"detach {name}; " for name in names)
    instance.execute(
        f"{RESET}; attach ':memory:' as spare; use spare; {detaching}"
        "attach ':memory:' as memory; use memory; detach spare"
    )


@contextmanager
def reusing_instances():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(db, "duckdb", lender := Lender())
        yield
    for idle in lender.idle.values():
        for instance in idle:
            instance.close()


@contextmanager
def opened(file):
    """A database file, read-only, as an analyst would open it."""
    with db.duckdb.connect(config={}) as con:
        con.execute(f"attach {sql.literal(file)} as looked_at (read_only); use looked_at")
        yield con
