"""A real PostgreSQL server on loopback, for the length of the tests."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import adbc_driver_postgresql.dbapi as driver
from programs import lacking

PASSWORD = "correct-horse-7"


def programs():
    """Debian keeps them off the path."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        lacking("PostgreSQL's server")
    return found[-1].resolve().parent


@contextmanager
def running_server():
    """Yield its URL, which needs PASSWORD."""
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with TemporaryDirectory(prefix="risklist-postgresql-") as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            for path in (folder, f"{folder}/password"):
                shutil.chown(path, user)

        def run(program, *arguments):
            command = [programs() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        options = "-U tester -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        run("initdb", *options.split())
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield f"postgresql://tester@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def execute(url, statements):
    with driver.connect(url, autocommit=True) as con, con.cursor() as cursor:
        cursor.executescript(statements)
