import json
import re
import subprocess
import sys

import duckdb
import pandas as pd
import pytest
from plain_flows import call, without_prefect
from scored_studies import command
from studies import query
from teams import BY_PERSON, Team, filled, members, scored_team

from risklist import RisklistError, flows
from risklist.tasks.lists import erasing
from risklist.tasks.lists.erasing import erase_person, mention
from risklist.tasks.lists.person_files import read_person
from risklist.tasks.store.results_file import staging_folder

HOMES = members(1).set_index("id").household
HOLD = "import duckdb, sys; con = duckdb.connect(sys.argv[1], read_only=True); print(); input()"


@pytest.fixture(scope="module", autouse=True)
def _plain():
    with without_prefect():
        yield


def tables(team):
    """Every table in the schema, whatever it is called."""
    with duckdb.connect(team.study.results_path, read_only=True) as con:
        names = con.sql("select table_name from duckdb_tables() where schema_name = 'risklist'")
        return {name: con.sql(f"from risklist.{name}").df() for (name,) in names.fetchall()}


def naming(found, ids):
    pattern = "|".join(ids)
    return {
        name for name, rows in found.items() if re.search(pattern, rows.to_csv(), re.IGNORECASE)
    }


def files_naming(team, ids):
    files = [*team.folder.glob("results.duckdb*"), *staging_folder(team.study).rglob("*")]
    pattern = "|".join(ids).encode()
    return [f.name for f in files if f.is_file() and re.search(pattern, f.read_bytes())]


def test_a_person_is_shown_and_then_erased_from_every_table_and_byte(tmp_path_factory, capsys):
    team = scored_team(tmp_path_factory, BY_PERSON, campaign="contacts = 200\ncontrol_share = 0.2")
    sheet = filled(team.use(0), took_part=50, not_reached=100)
    sampled = set(team.rows("from samples").entity_id)
    them = next(
        one for one in sheet.entity_id[:50] if one in sampled and one in set(sheet.referrer)
    )
    ids = [HOMES[them], *HOMES.index[HOMES[them] == HOMES]]
    team.send(sheet)
    members(1).to_csv(team.folder / "events.csv", index=False)
    call(flows.outcomes, team.file, "events.csv")
    with pytest.raises(RisklistError, match="how they were saved"):
        team.send(sheet.replace(them, them.lower()))
    other = Team(team.folder, "other", data='person = "household"').score()
    other.plan(200)
    (other_stage := staging_folder(team.study) / "study-0" / "stage-plan").mkdir(parents=True)
    (other_stage / "targets.parquet").write_text(them)
    (record := other_stage.with_name("run-1.json")).write_text(json.dumps({"error": f"{them!r}"}))
    # A table of a later release, in the clear, and dropped rows that are still in the file.
    with duckdb.connect(team.study.results_path) as con:
        con.execute("set force_compression = 'uncompressed'")
        con.execute("create table risklist.later as select run_id, entity_id from risklist.targets")
        con.execute("create table gone as from risklist.persons; checkpoint; drop table gone")
        con.execute(
            "insert into risklist.withheld select run_id, 'x', $1, 'L9' from risklist.campaigns",
            [them],
        )

    assert command("person", team.file, ids[0]) == 0
    shown, row = capsys.readouterr().out, sheet.set_index("entity_id").loc[them]
    for words in (*ids, "List L1 of calls", row.reason_1, row.referrer, "team: took part", "other"):
        assert words in shown
    before, funnels = tables(team), team.rows("from list_funnels")
    of_people = {name for name, rows in before.items() if {"entity_id", "person_id"} & set(rows)}
    assert naming(before, ids) == of_people | {"runs"}
    assert set(read_person(team.study, them).rows) == of_people
    assert "results.duckdb" in files_naming(team, ids)

    assert command("person", team.file, them, "--erase") == 0
    assert "cannot reach your sources" in capsys.readouterr().out
    after = tables(team)
    assert not naming(after, ids)
    assert not files_naming(team, ids)
    for name in set(before) - of_people - {"runs", "erasures", "erased_places"}:
        assert after[name].equals(before[name]), name
    for name in of_people - {"samples"}:
        assert list(after[name].entity_id) == [i for i in before[name].entity_id if i not in ids]
    assert list(after["samples"].is_case) == list(before["samples"].is_case)
    assert team.rows("from list_funnels").equals(funnels)
    assert json.loads(record.read_text()) == {"error": "'(erased)'"}
    record.unlink()

    team.send(sheet)
    assert "still has erased people" in team.warnings("contacts")
    assert command("person", team.file, them, "--erase") == 0
    for study in (team, other):
        study.configure(campaign="contacts = 2000")
        call(flows.score, study.file)
        assert set(HOMES) - set(study.plan(400).person_id) == {ids[0]}


def test_an_erasure_that_cannot_complete_changes_nothing(tmp_path_factory, monkeypatch):
    team = scored_team(tmp_path_factory)
    team.file.write_text("wait_seconds = 0.3" + team.file.read_text())
    file, them = team.study.results_path, HOMES.index[0]
    before = file.read_bytes()
    slips = dict.fromkeys(("nobody", "logistic", "succeeded"), "holds nothing")
    for given, message in (slips | {them.lower(): f"Did you mean '{them}'"}).items():
        with pytest.raises(RisklistError, match=message):
            erase_person(team.study, given)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, file], **pipes) as reader:
        reader.stdout.readline()
        with pytest.raises(RisklistError, match=r"is held by .* Nothing was changed"):
            erase_person(team.study, them)
        reader.communicate(b"\n")
    monkeypatch.setattr(erasing, "_clear_staging", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        erase_person(team.study, them)
    assert file.read_bytes() == before
    assert not list(staging_folder(team.study).rglob("*.duckdb"))


def test_a_killed_writers_log_is_cleared_and_the_users_tables_are_kept(tmp_path_factory):
    team, them = scored_team(tmp_path_factory), HOMES.index[0]
    with duckdb.connect(team.study.results_path) as con:
        con.execute("pragma disable_checkpoint_on_shutdown; create table own as select 7 as n")
        con.execute("insert into risklist.scores from risklist.scores where entity_id = ?", [them])
    assert "results.duckdb.wal" in files_naming(team, [them])
    assert read_person(team.study, them).rows["scores"] == 2
    assert erase_person(team.study, them).rows["scores"] == 2
    assert not files_naming(team, [them])
    assert list(query(team.file, "from own").n) == [7]


def test_ids_that_are_alike_are_one_person_unless_they_were_scored_together(tmp_path_factory):
    team = scored_team(tmp_path_factory, campaign="contacts = 2000")

    def score(*ids):
        today = members(1).drop(columns="event")
        today.loc[: len(ids) - 1, "id"] = pd.Series(ids)
        today.to_parquet(team.folder / "today.parquet")
        call(flows.score, team.file)

    score("0042", "007", "7")
    score("42", "007", "7")
    assert erase_person(team.study, "42").ids == ["0042", "42"]
    assert erase_person(team.study, "007").ids == ["007"]
    score("000042", "007", "7")
    assert {"000042", "007", "7"} & set(team.plan(0).entity_id) == {"7"}


def test_an_id_that_could_be_two_peoples_needs_its_column(tmp_path_factory):
    team = scored_team(tmp_path_factory, BY_PERSON)
    today = members(1).drop(columns="event")
    today.loc[0, "id"] = home = today.household[9]
    today.to_parquet(team.folder / "today.parquet")
    call(flows.score, team.file)
    with pytest.raises(RisklistError, match="`--by id` or `--by household`"):
        erase_person(team.study, home)
    assert read_person(team.study, home, "household").ids["id"] == sorted(today.id[8:10])
    assert read_person(team.study, home, "id").ids["household"] == [today.household[0]]


@pytest.mark.parametrize(
    ("one", "text", "blanked"),
    [
        ("42", "42 ids, such as '42' and '142'", "42 ids, such as 'X' and '142'"),
        ("12345678", '[1, 12345678, 0.12345678, "12345678"]', '[1, 12345678, 0.12345678, "X"]'),
        ("zoë+1@x.org", json.dumps(["zoë+1@x.org", "azoë+1@x.org"]), r'["X", "azo\u00eb+1@x.org"]'),
        ("AB-123", "referrer is AB-123, not AB-1234", "referrer is X, not AB-1234"),
    ],
)
def test_only_a_whole_id_is_a_mention(one, text, blanked):
    assert re.sub(mention(one), r"\1X\2", text) == blanked
    replaced = duckdb.execute(r"select regexp_replace(?, ?, '\1X\2', 'g')", [text, mention(one)])
    assert replaced.fetchall() == [(blanked,)]
