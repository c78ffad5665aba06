import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from prefect.deployments import run_deployment
from scored_studies import SIZE, campaign, latest, scored_study
from studies import write_study

from risklist.flows.deploying import describe_study
from risklist.settings.loading import load_study
from risklist.tasks.runs.lock import study_folder, study_lock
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
    return {
        key: value for key, value in os.environ.items() if not key.startswith("PREFECT_API")
    } | {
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


def serving(study, env, log):
    # The sixth field is seconds.
    flags = ["--flow", "refresh", "--cron", "* * * * * */10"]
    return running([sys.executable, "-m", "risklist", "serve", study, *flags], env, log)


def api_of(log):
    ui = eventually(
        lambda: re.search(r"Prefect UI: (http://127\.0\.0\.1:\d+)", log.read_text()), log
    )
    return httpx.Client(base_url=f"{ui[1]}/api", trust_env=False, timeout=60)


def test_a_schedule_that_is_killed_during_a_run_goes_on_after_a_restart(study, env, tmp_path):
    log, settings = tmp_path / "serve.log", load_study(study)
    study.write_text("wait_seconds = 600\n" + study.read_text())
    env |= {
        f"PREFECT_SERVER_SERVICES_{name}_ENABLED": "true"
        for name in ("TRIGGERS", "EVENT_PERSISTER")
    }
    with socket.socket() as dead:
        # A proxy that answers no one, which the server on this machine must not need.
        dead.bind(("127.0.0.1", 0))
        env = {key: value for key, value in env.items() if not key.lower().endswith("_proxy")}
        env["HTTP_PROXY"] = f"http://127.0.0.1:{dead.getsockname()[1]}"
        # While the study is locked, its run stays under way.
        with study_lock(settings), serving(study, env, log) as serve, api_of(log) as api:
            mark, *_ = eventually(lambda: list(study_folder(settings).glob("*.started")), log)
            skipped = {"flow_runs": {"state": {"name": {"any_": ["Skipped"]}}}}
            eventually(lambda: api.post("/flow_runs/filter", json=skipped).json(), log)
            api.post("/automations/", json=automation(api)).raise_for_status()
            for process in [parent := psutil.Process(serve.pid), *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

        with serving(study, env, log), api_of(log) as api:
            killed = api.get(f"/flow_runs/{mark.stem.removeprefix('flow-')}").json()
            assert killed["state_type"] == "CRASHED"
            (plan,) = eventually(lambda: lookup(settings, PLANS), log)
            path = f"/flow_runs/{plan['prefect_run_id']}"
            eventually(lambda: api.get(path).json()["state_type"] == "COMPLETED", log)
            ui = str(api.base_url).removesuffix("api/")
            assert answers(ui)
            fired = {"flows": {"name": {"any_": ["send-list"]}}}
            sent = eventually(lambda: api.post("/flow_runs/filter", json=fired).json(), log)
            assert sent[0]["parameters"] == {"campaign": "outreach"}
    assert not answers(f"{ui}api/health")
    assert len(latest(study, "targets")) == 100


def automation(api):
    """The one in the docs, for a deployment of the user's own."""
    flow = api.post("/flows/", json={"name": "send-list"}).json()
    deployment = api.post("/deployments/", json={"name": "crm", "flow_id": flow["id"]}).json()
    page = (PREFECT_YAML.parent / "docs/tasks/scheduling.md").read_text(encoding="utf-8")
    shown = re.search(r"```json\n(.*?)```", page, re.DOTALL)[1]
    return json.loads(shown.replace("DEPLOYMENT_ID", deployment["id"]))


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
        other = write_study(tmp_path / "other")
        suffixes = [describe_study(str(file))["suffix"] for file in (study, other)]
        assert suffixes[0] == ""
        assert suffixes[1].startswith("-study-")
        run_deployment("risklist-refresh/nightly", timeout=0)
        eventually(lambda: lookup(load_study(study), PLANS), log)
    scores = latest(study, "scores")
    assert len(scores) == SIZE
    assert before.isdisjoint(scores["run_id"])
    assert len(latest(study, "targets")) == 100
