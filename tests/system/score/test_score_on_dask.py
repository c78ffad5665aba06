import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from glob import glob

import pandas as pd
import pytest
from studies import people, query, write_study

from risklist import CheckError, RisklistError, flows
from risklist.tasks.score import population_scans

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


def test_a_cluster_that_loses_a_worker_gives_the_local_risks(prefect_api, tmp_path, monkeypatch):
    monkeypatch.setattr(population_scans, "SCANNED_ROWS", 1000)
    study = write_study(tmp_path, people(200 * BATCHES), candidates='["boosted_trees"]')
    flows.run(study)
    scores = "select entity_id, risk from risklist.latest_scores order by entity_id"
    local, done_at_kill = query(study, scores), []
    latest = "run_id = (select any_value(run_id) from risklist.latest_scores)"
    strata = f"select people, min_risk, events from risklist.lift_strata where {latest} order by 1"
    checks = f"""select name, observed from risklist.checks
        where {latest} and name != 'population_size' order by name"""
    local_strata, local_checks = query(study, strata), query(study, checks)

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
        settled = study.read_text()
        rows = people(200 * BATCHES)
        pd.concat([rows, rows[:3]]).to_parquet(tmp_path / "repeats.parquet")
        study.write_text(settled.replace("[data]", '[data]\npopulation = "repeats.parquet"'))
        with pytest.raises(CheckError, match="3 rows of population repeat"):
            flows.score(study)
        study.write_text(settled)

    assert done_at_kill[0] < BATCHES
    assert set(query(study, "from risklist.latest_scores")["run_id"]) == {run_id}
    assert query(study, scores).equals(local)
    pd.testing.assert_frame_equal(query(study, strata), local_strata, rtol=1e-12, atol=0)
    pd.testing.assert_frame_equal(query(study, checks), local_checks, rtol=1e-9, atol=1e-12)

    study.write_text("wait_seconds = 1\n" + study.read_text())
    with pytest.raises(RisklistError, match="No Dask scheduler with a worker answers"):
        flows.score(study)
