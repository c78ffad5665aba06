import subprocess
import sys
import textwrap

import pytest
from scored_studies import campaign, command, scored_study
from studies import query

from risklist import flows
from risklist.cli import execute
from risklist.cli.demos.health_plan import QUERY, build_demo

HEAVY = {"prefect", "great_expectations", "sklearn"}


def spawned(*arguments, cwd, flags=()):
    command = [sys.executable, *flags, "-m", "risklist", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300)


def imported(done):
    lines = [line for line in done.stderr.splitlines() if line.startswith("import time:")]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


@pytest.fixture(scope="module")
def planned(prefect_api, tmp_path_factory):
    study = scored_study(tmp_path_factory, campaign())
    flows.plan(study)
    return study


@pytest.mark.parametrize("words", ["--help", "show study.toml", "export study.toml -o list.csv"])
def test_light_commands_import_nothing_heavy(planned, words):
    done = spawned(*words.split(), cwd=planned.parent, flags=["-X", "importtime"])
    assert done.returncode == 0
    assert "risklist" in imported(done)
    assert not HEAVY & imported(done)


def test_a_misspelt_column_is_refused_before_prefect_loads(planned):
    planned.with_name("wrong.toml").write_text(planned.read_text().replace('"event"', '"evnt"'))
    done = spawned("run", "wrong.toml", cwd=planned.parent, flags=["-X", "importtime"])
    assert done.returncode == 2
    assert "Did you mean 'event'?" in done.stderr
    assert not HEAVY & imported(done)


def test_show_says_when_a_plan_is_a_what_if_or_stale(prefect_api, tmp_path_factory, capsys):
    study = scored_study(tmp_path_factory, campaign())
    assert command("plan", study, "--budget", "50") == 0
    said = capsys.readouterr().out
    assert "Contacting 25 people costs 50" in said
    assert "The plan is a what-if" in said
    flows.score(study)
    assert command("show", study) == 0
    said = capsys.readouterr().out
    assert "The plan is stale: there are newer scores" in said
    assert "planned less than an hour ago" in said


def test_the_demo_finds_the_true_risks(prefect_api, tmp_path, capsys):
    """.ci/check-wheel runs it at full size and with no server, and requires it to be quiet."""
    study = build_demo(tmp_path / "demo", count=40_000)
    assert execute(["demo", str(study.parent)]) == 0
    said = capsys.readouterr().out
    screen = said[: said.index("Try this")].splitlines()
    assert sum(len(textwrap.wrap(line, 80)) or 1 for line in screen) <= 30
    assert "Is the model working?" in said
    assert f"risklist export {study} -o list-" in said
    assert str(study.with_name("admissions-report.html")) in said
    assert QUERY in said
    assert len(query(study, QUERY)) == 3
    assert (query(study, "from risklist.latest_budgets")["contacted"] > 0).sum() > 1
    risks = query(study, "from risklist.latest_scores order by entity_id")["risk"]
    truth = query(study, "from members_today order by member_id", "warehouse.duckdb")["true_risk"]
    rate = query(study, "from members_last_year", "warehouse.duckdb")["admitted"].mean()
    assert risks.mean() == pytest.approx(rate, rel=0.1)
    assert risks.corr(truth, method="spearman") > 0.8
