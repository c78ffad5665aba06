import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from prefect.deployments import run_deployment
from scored_studies import SIZE, campaign, latest, scored_study

from risklist.settings.loading import load_study
from risklist.tasks.store.results_file import lookup

PREFECT_YAML = Path(__file__).parents[3] / "prefect.yaml"
PREFECT = [sys.executable, "-m", "prefect", "--no-prompt"]
PLANS = "from latest_runs where study = $study and flow = 'plan'"


@pytest.fixture
def study(prefect_api, tmp_path_factory):
    return scored_study(tmp_path_factory, campaign())


@pytest.fixture
def env(tmp_path):
    """No server is configured, and schedules are looked at every second."""
    return {key: own for key, own in os.environ.items() if not key.startswith("PREFECT_API")} | {
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
        "PREFECT_WORKER_QUERY_SECONDS": "1",
        "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "1",
    }


@contextmanager
def running(command, env, log):
    with log.open("w") as text:
        process = subprocess.Popen(command, env=env, cwd=log.parent, stdout=text, stderr=text)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()


def eventually(look, log):
    deadline = time.monotonic() + 240
    while not (found := look()):
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.5)
    return found


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def test_a_served_schedule_fires_by_itself(study, env, tmp_path):
    log = tmp_path / "serve.log"
    # The sixth field is seconds.
    flags = ["--flow", "plan", "--cron", "* * * * * */10"]
    with running([sys.executable, "-m", "risklist", "serve", study, *flags], env, log):
        (plan,) = eventually(lambda: lookup(load_study(study), PLANS), log)
        ui = re.search(r"Prefect UI: (http://127\.0\.0\.1:\d+)", log.read_text())[1]
        assert answers(ui)
        assert answers(f"{ui}/api/flow_runs/{plan['prefect_run_id']}")
    assert not answers(f"{ui}/api/health")
    assert len(latest(study, "targets")) == 100


def test_the_deployment_file_runs_on_a_process_worker(prefect_api, study, env, tmp_path):
    before, log = set(latest(study, "scores")["run_id"]), tmp_path / "worker.log"
    env |= {"PREFECT_API_URL": prefect_api, "RISKLIST_STUDY": str(study)}
    worker = ["worker", "start", "--pool=local", "--type=process", "--install-policy=never"]
    with running([*PREFECT, *worker], env, log):
        eventually(lambda: answers(f"{prefect_api}/work_pools/local"), log)
        deploy = [*PREFECT, "deploy", "--all", "--prefect-file", PREFECT_YAML]
        done = subprocess.run(deploy, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert answers(f"{prefect_api}/deployments/name/risklist-train/monthly")
        run_deployment("risklist-refresh/nightly", timeout=0)
        eventually(lambda: lookup(load_study(study), PLANS), log)
    scores = latest(study, "scores")
    assert len(scores) == SIZE
    assert before.isdisjoint(scores["run_id"])
    assert len(latest(study, "targets")) == 100
