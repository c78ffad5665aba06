import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

from risklist.errors import RisklistError
from risklist.host import allowed_threads
from risklist.tasks.runs.connection import where_set, without_password
from risklist.tasks.runs.server import bypass_proxy, starting_server

V1 = "4:cpu,cpuacct:/docker/a\n3:memory:/docker/a"


@pytest.mark.parametrize(
    ("groups", "files", "threads"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, math.inf),
        ("0::/", {"cpu.max": "150000 100000", "memory.max": "max"}, 2),
        ("0::/", {"cpu.max": "max 100000", "memory.max": 2 * 2**30}, 5),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "800000 100000"}, 3),
        (V1, {"cpu,cpuacct/cpu.cfs_quota_us": 50000, "cpu,cpuacct/cpu.cfs_period_us": 100000}, 1),
        (
            V1,
            {"cpu,cpuacct/cpu.cfs_quota_us": -1, "cpu,cpuacct/cpu.cfs_period_us": 100000},
            math.inf,
        ),
        (V1, {"memory/memory.limit_in_bytes": 2**28}, 1),
    ],
)
def test_threads_follow_the_containers_quota(tmp_path, groups, files, threads):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (named | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert allowed_threads(tmp_path) == threads


def test_loops_compile_where_numba_can_keep_no_cache():
    # Code given with -c has no file, so numba finds no place for its cache.
    code = "from risklist.models.compiling import compiled; print(compiled(lambda x: x + 1)(1))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2\n"


def test_no_loop_insists_on_a_cache():
    modules = (Path(__file__).parents[2] / "models").rglob("*.py")
    assert [file.name for file in modules if "njit" in file.read_text()] == ["compiling.py"]


def test_only_this_machine_is_added_to_the_hosts_that_skip_the_proxy(monkeypatch):
    monkeypatch.setattr(os, "environ", {"HTTP_PROXY": "http://proxy", "NO_PROXY": "intranet"})
    bypass_proxy()
    bypass_proxy()
    assert os.environ["NO_PROXY"] == "intranet,127.0.0.1,localhost"


def test_a_home_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "file" / "home"))
    with (
        starting_server(verbose=False) as address,
        pytest.raises(RisklistError, match="Set PREFECT_HOME"),
    ):
        address()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "PREFECT_API_URL={}"),
        ("prefect.toml", 'api.url = "{}"'),
        ("pyproject.toml", '[tool.prefect]\napi.url = "{}"'),
    ],
)
def test_the_file_that_sets_the_server_is_named(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(text.format(url := "http://me:secret@prefect.invalid/api"))
    assert where_set(url).endswith(str(tmp_path / name))
    assert without_password(url) == "http://prefect.invalid/api"
