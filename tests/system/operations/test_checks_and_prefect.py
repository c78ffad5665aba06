"""The user's expectations in whole runs, and all that Prefect is told of those runs."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import httpx
import pytest
from prefect.events import emit_event
from prefect.logging.handlers import APILogWorker
from prefect.settings import temporary_settings
from scored_studies import command, latest, population, scored_study
from studies import query
from timelines import made_up, write_timeline

from risklist import CheckError, SettingsError, flows
from risklist.flows.checking import check
from risklist.tasks.runs.connection import using_server
from risklist.tasks.runs.server import flush, starting_server

SECRET = "Zebulon"
EXPECT = """
[[checks.expect]]
type = "expect_column_values_to_be_between"
column = "age"
max_value = 120
severity = "{severity}"

[[checks.expect]]
type = "expect_column_values_to_be_in_set"
column = "smoker"
value_set = ["never", "former", "current"]
on = "population"
severity = "warning"
"""


def with_a_bad_row(tmp_path_factory, severity):
    study, rows = scored_study(tmp_path_factory, EXPECT.format(severity=severity)), population()
    rows.loc[7, ["age", "smoker"]] = [98765, SECRET]
    rows.to_parquet(study.parent / "today.parquet")
    return study


def last_run(study):
    return query(study, "from risklist.runs order by started_at desc").iloc[0]


def told(api, run, what):
    wanted = {what: {"flow_run_id": {"any_": [run["prefect_run_id"]]}}}
    return httpx.post(f"{api}/{what}/filter", json=wanted, trust_env=False).json()


def flow_run(api, run):
    return httpx.get(f"{api}/flow_runs/{run['prefect_run_id']}", trust_env=False).json()


def test_a_warning_is_recorded_and_the_run_is_named_and_shows_progress(
    prefect_api, tmp_path_factory
):
    run_id = flows.score(study := with_a_bad_row(tmp_path_factory, "warning"))
    missed = query(study, f"from risklist.checks where run_id = '{run_id}' and name like 'expect%'")
    assert (
        missed[["passed", "observed", "severity"]].to_numpy().tolist() == [[False, 1, "warn"]] * 2
    )
    shown = flow_run(prefect_api, run := last_run(study))
    assert shown["name"] == f"score-study-{date.today()}"
    assert set(shown["tags"]) == {"risklist", "study", str(date.today())}
    artifacts = told(prefect_api, run, "artifacts")
    assert [artifact["data"] for artifact in artifacts if artifact["type"] == "progress"] == [100]


def test_a_critical_failure_publishes_no_scores(prefect_api, tmp_path_factory):
    study = with_a_bad_row(tmp_path_factory, "critical")
    before = set(latest(study, "scores")["run_id"])
    with pytest.raises(CheckError, match=r"age in population fails .* in 1 of 4,000 rows"):
        flows.score(study)
    assert set(query(study, "from risklist.scores")["run_id"]) == before
    assert "1 of 4,000" in flow_run(prefect_api, last_run(study))["state"]["message"]


def test_check_runs_the_checks_alone_and_its_docs_hold_no_value(
    prefect_api, tmp_path_factory, capsys
):
    study = with_a_bad_row(tmp_path_factory, "critical")
    docs = study.parent / "docs"
    assert command("check", study, "--docs", docs) == 1
    assert "FAILED expect_column_values_to_be_between:population.age" in " ".join(
        capsys.readouterr().out.split()
    )
    run = last_run(study)
    names = set(query(study, f"from risklist.checks where run_id = '{run['run_id']}'")["name"])
    assert {
        "prevalence",
        "population_size",
        "expect_column_values_to_be_between:history.age",
    } <= names
    pages = " ".join(file.read_text(encoding="utf-8") for file in docs.rglob("*.html"))
    assert "The number of cases in history must be at least 50" in pages
    assert "your_population" in pages
    assert SECRET not in pages
    assert "98765" not in pages


def test_an_event_table_is_checked_in_every_row(prefect_api, tmp_path):
    frames = made_up(0, members=300, visits=4000)
    expect = {"type": "expect_column_values_to_be_between", "column": "cost", "min_value": 0}
    checks = {"min_cases": 10, "expect": [expect | {"severity": "warning"}]}
    study = write_timeline(tmp_path, frames, checks=checks)
    run_id = check(study)
    (row,) = query(
        study, f"from risklist.checks where run_id = '{run_id}' and name like 'expect%'"
    ).itertuples()
    assert row.name == "expect_column_values_to_be_between:visits.cost"
    assert row.observed == (frames["visits"]["cost"] < 0).sum()
    assert query(study, "from risklist.models").empty


def test_an_error_that_quotes_a_cell_reaches_the_caller_and_not_prefect(
    prefect_api, tmp_path_factory
):
    study = scored_study(tmp_path_factory)
    rows = population().astype({"age": str})
    rows.loc[7, "age"] = SECRET
    rows.to_parquet(study.parent / "today.parquet")
    with temporary_settings({"logging.to_api.enabled": True}):
        with pytest.raises(SettingsError, match=SECRET):
            flows.refresh(study)
        APILogWorker.drain_all()
    run = last_run(study)
    assert SECRET in run["error"]
    assert "age" in flow_run(prefect_api, run)["state"]["message"]
    assert told(prefect_api, run, "logs")
    for what, order in (("logs", "TIMESTAMP_DESC"), ("flow_runs", "START_TIME_DESC")):
        stored = httpx.post(f"{prefect_api}/{what}/filter", json={"sort": order}, trust_env=False)
        assert SECRET not in json.dumps(stored.raise_for_status().json())


def test_our_own_server_stores_every_event_before_it_ends(monkeypatch):
    """More than one batch, of which the last is not full."""
    monkeypatch.setenv("PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED", "true")
    flush()
    with starting_server(verbose=False) as address, using_server(address()):
        for _ in range(70):
            emit_event("risklist.list.ready", {"prefect.resource.id": "risklist.study.s"})
    with closing(sqlite3.connect(Path(os.environ["PREFECT_HOME"], "prefect.db"))) as con:
        stored = con.execute("select count(*) from events where event = 'risklist.list.ready'")
        assert stored.fetchone() == (70,)
