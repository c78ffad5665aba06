import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import duckdb
import pytest
from scored_studies import campaign, command, latest, scored_study
from studies import people, query, write_study

from risklist import RisklistError, flows
from risklist.settings.loading import load_study
from risklist.tasks.runs.lock import study_lock
from risklist.tasks.score.batches import scheduling
from risklist.tasks.store import publishing
from risklist.tasks.train import fitter

pytestmark = pytest.mark.usefixtures("prefect_api")

HOLDER = """
import sys, duckdb
con = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "reader")
print("holding", flush=True)
for line in sys.stdin:
    print(con.execute(line).fetchall()[0][0], flush=True)
"""
SCORING_RUN = "select run_id from risklist.latest_runs where flow = 'score'"


@contextmanager
def held(study, role):
    arguments = [sys.executable, "-c", HOLDER, study.with_name("results.duckdb"), role]
    with subprocess.Popen(arguments, stdin=-1, stdout=-1, text=True) as holder:
        assert holder.stdout.readline() == "holding\n"
        yield holder


def test_a_reader_blocks_no_run_and_keeps_its_snapshot(tmp_path_factory):
    study = scored_study(tmp_path_factory, top="wait_seconds = 1")
    before = query(study, SCORING_RUN)["run_id"].item()
    with held(study, "reader") as reader:
        after = flows.score(study)
        assert query(study, SCORING_RUN)["run_id"].item() == after
        assert reader.communicate(SCORING_RUN)[0].strip() == before


@pytest.mark.parametrize(
    ("flow", "module", "work"),
    [("score", scheduling, "score_batch"), ("train", fitter, "cross_fit")],
)
def test_a_writer_is_named_and_the_next_attempt_recomputes_nothing(
    tmp_path_factory, monkeypatch, flow, module, work
):
    study = scored_study(tmp_path_factory, top="wait_seconds = 0.5")
    writers = []

    def publish_while_held(*arguments, **options):
        if arguments[2] != "succeeded":
            return publishing.publish_run(*arguments, **options)
        with held(study, "writer") as writer:
            writers.append(writer.pid)
            publishing.publish_run(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr("risklist.tasks.runs.lifecycle.publish_run", publish_while_held)
        with pytest.raises(RisklistError, match="The work is kept") as refusal:
            getattr(flows, flow)(study)
    assert f"PID {writers[0]}" in str(refusal.value)

    monkeypatch.delattr(module, work)
    run_id = getattr(flows, flow)(study)
    assert latest(study, "runs").set_index("flow")["run_id"][flow] == run_id
    statuses = query(study, f"from risklist.runs where flow = '{flow}' order by started_at")
    assert list(statuses["status"]) == ["succeeded", "failed", "succeeded"]


def test_no_lock_is_held_while_a_run_works(tmp_path_factory, monkeypatch):
    study, score_batch, seen = scored_study(tmp_path_factory), scheduling.score_batch, []

    def look_then_score(*arguments):
        with held(study, "writer") as writer:
            seen.append(writer.communicate("select max(status = 'running') from risklist.runs")[0])
        score_batch(*arguments)

    monkeypatch.setattr(scheduling, "score_batch", look_then_score)
    flows.score(study)
    assert seen == ["True\n"]


@pytest.mark.parametrize("words", ["show", "report", "export -o list.csv"])
def test_reading_commands_wait_for_a_writer(tmp_path_factory, monkeypatch, words):
    study = scored_study(tmp_path_factory, campaign())
    flows.plan(study)
    monkeypatch.chdir(study.parent)
    name, *flags = words.split()
    with held(study, "writer") as writer:
        threading.Timer(1, writer.stdin.close).start()
        assert command(name, study, *flags) == 0


def test_a_second_run_of_a_study_is_refused_once_the_wait_is_up(tmp_path_factory, capsys):
    study = scored_study(tmp_path_factory, top="wait_seconds = 0.3")
    with study_lock(load_study(study)):
        assert command("score", study) == 1
    assert "is still running" in capsys.readouterr().err


def test_studies_that_share_a_file_run_at_once_and_stay_apart(tmp_path):
    sizes = {"one": 3000, "two": 4000}
    studies = [
        write_study(tmp_path / name, people(size), top=f'name = "{name}"\nresults = "../r.duckdb"')
        for name, size in sizes.items()
    ]
    for study in studies:
        flows.train(study)
    with ThreadPoolExecutor() as pool:
        commands = [[sys.executable, "-m", "risklist", "score", study] for study in studies]
        for done in pool.map(
            lambda command: subprocess.run(command, capture_output=True), commands
        ):
            assert done.returncode == 0, done.stderr
    counts = query(
        studies[0], "select study, count(*) from risklist.latest_scores group by 1", "../r.duckdb"
    )
    assert dict(counts.values) == sizes


def test_results_can_live_in_the_source_database(tmp_path):
    study = write_study(tmp_path, top='database = "results.duckdb"')
    study.write_text(study.read_text().replace("history.parquet", "members"))
    with duckdb.connect(tmp_path / "results.duckdb") as con:
        con.from_df(people()).create("members")
    flows.run(study)
    joined = query(study, "from members inner join risklist.latest_scores on id = entity_id")
    assert len(joined) == len(people())
