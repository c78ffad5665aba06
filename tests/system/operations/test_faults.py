import subprocess
import sys
from pathlib import Path
from uuid import UUID

import pytest
from prefect.client.orchestration import get_client
from scored_studies import campaign, command, population, risks, scored_study
from studies import query

from risklist import CheckError, flows
from risklist.errors import TransientError
from risklist.tasks.score import population as population_tasks
from risklist.tasks.score.batches import scheduling

pytestmark = pytest.mark.usefixtures("prefect_api")

FAULT_RUN = Path(__file__).parents[3] / "benchmarks" / "faults.py"


@pytest.mark.skipif(sys.platform != "linux", reason="The fault run needs prlimit and /proc.")
def test_kills_interrupts_and_full_disks_leave_no_partial_or_lost_result(tmp_path):
    faults = ["--kills=2", "--interrupts=1", "--full-disks=1", "--rows=8000", "--seed=1"]
    done = subprocess.run(
        [sys.executable, FAULT_RUN, tmp_path / "work", *faults], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "findings: 0" in done.stdout


def test_a_passing_fault_is_retried(tmp_path_factory, monkeypatch):
    study, score_batch = scored_study(tmp_path_factory), scheduling.score_batch
    before, faults = risks(study), [TransientError("The disk hiccuped.")]

    def flaky(*arguments):
        if faults:
            raise faults.pop()
        score_batch(*arguments)

    monkeypatch.setattr(scheduling, "score_batch", flaky)
    flows.score(study)
    assert not faults
    assert risks(study).equals(before)


def test_a_failed_check_is_not_retried_and_fails_in_prefect_too(tmp_path_factory, monkeypatch):
    study, enforce, tries = scored_study(tmp_path_factory), population_tasks.enforce, []
    population()[:500].to_parquet(study.parent / "today.parquet")
    monkeypatch.setattr(
        population_tasks, "enforce", lambda *args: tries.append(1) or enforce(*args)
    )
    with pytest.raises(CheckError):
        flows.score(study)
    assert len(tries) == 1
    failed = query(study, "from risklist.runs where status = 'failed'")
    with get_client(sync_client=True) as client:
        state = client.read_flow_run(UUID(failed["prefect_run_id"].item())).state
    assert state.is_failed()
    assert "The population has 500 rows" in failed["error"].item()
    assert failed["error"].item() in state.message


def test_prune_keeps_what_a_plan_or_a_pending_outcome_needs(tmp_path_factory, capsys):
    study = scored_study(tmp_path_factory, campaign())
    awaited = flows.score(study)
    flows.plan(study, use=True)
    planned = flows.score(study)
    flows.plan(study)
    flows.score(study)
    newest = flows.score(study)

    def stored():
        return set(query(study, "select distinct run_id from risklist.scores")["run_id"])

    assert len(stored()) == 5
    assert command("prune", study, "--keep", 1) == 0
    assert stored() == {awaited, planned, newest}
    assert "Dropped 8,000 scores of 2 runs" in capsys.readouterr().out

    population().assign(event=lambda frame: frame["age"] > 85).to_csv(study.parent / "later.csv")
    flows.outcomes(study, "later.csv")
    flows.outcomes(study, "later.csv", newest)
    assert command("prune", study, "--keep", 0) == 0
    assert stored() == {planned, newest}
