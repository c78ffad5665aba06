"""Ids on exclusion lists and used lists, against the ids as they are scored today."""

from types import SimpleNamespace

import pandas as pd
import pytest
from used_lists import used

from risklist import CheckError
from risklist.settings.loading import settings_of
from risklist.tasks.db import Workspace, connect, fetch_all
from risklist.tasks.lists.opt_outs import (
    check_size,
    copy_exclusion_lists,
    match_exclusion_lists,
    why_no_match,
)
from risklist.tasks.lists.screening import Screening, find_respellings


@pytest.fixture
def con(tmp_path):
    with connect(Workspace(tmp_path)) as con:
        con.execute("""
            create table scores (run_id text, entity_id text);
            create table persons (run_id text, person_id text);
            create table targets (run_id text, campaign text, entity_id text, person_id text);
            alter table targets add column intervention text;
            alter table targets add column arm text;
            create table withheld (run_id text, list_id text, entity_id text);
            create view list_records as select distinct 's' as study, run_id as list_id, campaign,
                run_id as plan_run_id, run_id as scores_run_id, null as listed_on,
                null as id_column, null as person_column, null as cancelled_at from targets;
            create table checks (run_id text, name text, observed double);
            create view runs as select 'r' as run_id, 's' as study, 'succeeded' as status,
                now() as finished_at
        """)
        yield con


def score(con, run_id, ids, listed=()):
    """Each id is an entity's, and with a P in front its person's."""
    con.execute("insert into scores select $1, unnest($2::text[])", [run_id, ids])
    con.execute("insert into persons select $1, 'P' || unnest($2::text[])", [run_id, ids])
    rows = (
        "select $1, 'calls', id, 'P' || id, 'call', 'contact' from unnest($2::text[]) as listed(id)"
    )
    con.execute(f"insert into targets {rows}", [run_id, list(listed)])


def drawn_by(con, tmp_path, person=None):
    study = SimpleNamespace(name="s", data=SimpleNamespace(id="id", person=person))
    lists = [used(n, scores_run_id=f"L{n}", person_column=person) for n in (1, 2, 10)]
    respelt = find_respellings(con, study, lists, "today", tmp_path)
    firsts = Screening(study=study, scores_run_id="today", opt_outs={}, respelt=respelt).first_ids()
    return {row["id"]: row["first_id"] for row in fetch_all(con, f"from {firsts}")}


def test_an_arm_is_drawn_by_the_spelling_on_a_persons_first_list(con, tmp_path):
    score(con, "L2", ["a-1", "a-2", "a3"], listed=["a-1", "a3"])
    score(con, "L10", ["A1", "A2", "A3"], listed=["A1", "A2", "A3"])
    score(con, "today", ["a1", "a2", "a3", "a4"])
    assert drawn_by(con, tmp_path) == {"a1": "a-1", "a2": "A2", "a3": "a3"}
    assert drawn_by(con, tmp_path, "owner") == {"Pa1": "Pa-1", "Pa2": "PA2", "Pa3": "Pa3"}


def test_ids_that_were_scored_together_stay_two_people(con, tmp_path):
    score(con, "L1", ["7", "007", "8.000000000"], listed=["7", "8.000000000"])
    score(con, "today", ["007", "8"])
    assert drawn_by(con, tmp_path) == {"8": "8.000000000"}


def test_an_id_that_lost_digits_is_never_given_to_someone(con, tmp_path):
    score(con, "L1", ["1.23457E+11"], listed=["1.23457E+11"])
    score(con, "today", ["123456789012", "123456789013"])
    assert drawn_by(con, tmp_path) == {}


def test_a_person_who_opted_out_under_another_spelling_stops_the_plan(con, tmp_path):
    score(con, "today", ["1", "2"])
    file = tmp_path / "excluded.parquet"
    pd.DataFrame({"entity_id": ["1", None], "person_id": [None, "p2"]}).to_parquet(file)
    with pytest.raises(CheckError, match=r"1 of the ids in opt_outs\.csv .* 'p2' and 'P2'"):
        match_exclusion_lists(con, {"opt_outs.csv": file}, "today")


@pytest.mark.parametrize(
    ("text", "read", "warnings"),
    [
        ("101\nid\nx102\n", {}, []),
        ("id\n101\nx102\n", {"skip": 2}, []),
        ("id,campaign,entity_id,intervention\n1,c,101,call\n2,c,x102,call\n", {}, []),
        ("id,why\n101,\n,moved\nx102,\n", {}, ["a.csv has no id in 1 of its rows"]),
    ],
)
def test_no_row_of_an_exclusion_list_is_lost_in_silence(con, tmp_path, text, read, warnings):
    score(con, "today", ["1", "2", "101", "x102"])
    (tmp_path / "a.csv").write_text(text)
    keys = {"name": "s", "data": {"history": "h.csv", "id": "id", "label": "y"}, "read": read}
    study = settings_of(keys, tmp_path, origin="study")
    files = copy_exclusion_lists(study, Workspace.of(study, tmp_path), ["a.csv"])
    assert [w.partition(",")[0] for w in match_exclusion_lists(con, files, "today")] == warnings
    assert {*pd.read_parquet(files["a.csv"]).entity_id.dropna()} - {"id"} == {"101", "x102"}


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("id\n", "has no ids"),
        ("phone\n", "has no ids"),
        ("id,why\n", "has no ids"),
        ("0101\n", "leading zeros"),
        ("id,why\n0101,moved\n", "leading zeros"),
    ],
)
def test_a_list_with_only_a_header_is_said_to_be_empty(con, tmp_path, text, why):
    (tmp_path / "a.csv").write_text(text)
    keys = {"name": "s", "data": {"history": "h.csv", "id": "id", "label": "y"}}
    study = settings_of(keys, tmp_path, origin="study")
    files = copy_exclusion_lists(study, Workspace.of(study, tmp_path), ["a.csv"])
    assert why in why_no_match(con, "a.csv", files["a.csv"])


def test_a_number_that_gains_its_country_code_keeps_its_arm(con, tmp_path):
    score(con, "L1", ["07012345678", "07012345679"], listed=["07012345678"])
    score(con, "today", ["+447012345678", "+447012345679"])
    assert drawn_by(con, tmp_path) == {"+447012345678": "07012345678"}


def test_a_number_that_a_workbook_shows_with_a_prefix_keeps_its_arm(con, tmp_path):
    score(con, "L1", ["45", "46"], listed=["45"])
    score(con, "today", ["C-0045", "C-0046"])
    assert drawn_by(con, tmp_path) == {"C-0045": "45"}


@pytest.mark.parametrize(
    ("before", "now", "action", "found"),
    [
        (60, 5, "auto", (False, "fail")),
        (60, 53, "auto", (False, "fail")),
        (60, 54, "auto", (True, "fail")),
        (5, 3, "auto", (True, "fail")),
        (1, 0, "auto", (False, "fail")),
        (60, 5, "warn", (False, "warn")),
        (60, 5, "off", (None, "warn")),
    ],
)
def test_an_exclusion_list_may_lose_only_a_few_ids(con, tmp_path, before, now, action, found):
    con.execute("insert into checks values ('r', 'exclusions:a.csv', $1)", [before])
    ids = ["id", *map(str, range(now))] * 2
    pd.DataFrame({"entity_id": ids}).to_parquet(file := tmp_path / "ids.parquet")
    data, checks = {"history": "h.csv", "id": "id", "label": "y"}, {"drift": {"exclusions": action}}
    study = settings_of({"name": "s", "data": data, "checks": checks}, tmp_path, origin="study")
    check = check_size(con, study, "a.csv", file)
    assert (check.observed, check.passed, check.severity) == (now, *found)
