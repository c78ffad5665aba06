import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from glob import glob

import pytest
from studies import people, query, write_study

from risklist import RisklistError, flows

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
BATCHES = 20


@contextmanager
def cluster(folder):
    from distributed import Client

    file = folder / "scheduler.json"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", file]
        return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    # With no nanny, a killed worker stays dead.
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_risks(prefect_api, tmp_path):
    study = write_study(tmp_path, people(200 * BATCHES), candidates='["boosted_trees"]')
    flows.run(study)
    scores = "select entity_id, risk from risklist.latest_scores order by entity_id"
    local, done_at_kill = query(study, scores), []

    def kill_midway(worker):
        while worker.poll() is None:
            if (done := len(glob("*.staging/*/*/scores/*.parquet", root_dir=tmp_path))) >= 3:
                worker.kill()
                done_at_kill.append(done)
                return
            time.sleep(0.01)

    with cluster(tmp_path) as (address, workers):
        settings = f'\n[scoring]\nbatch_rows = 200\ndask_address = "{address}"'
        study.write_text(study.read_text() + settings)
        threading.Thread(target=kill_midway, args=workers[:1], daemon=True).start()
        run_id = flows.score(study)

    assert done_at_kill[0] < BATCHES
    assert set(query(study, "from risklist.latest_scores")["run_id"]) == {run_id}
    assert query(study, scores).equals(local)

    study.write_text("wait_seconds = 1\n" + study.read_text())
    with pytest.raises(RisklistError, match="No Dask scheduler with a worker answers"):
        flows.score(study)
