import hashlib
import json
import shutil

import duckdb
import pytest
from scored_studies import campaign, command, configure, population
from studies import people, query

import risklist
from risklist import flows, sql

# A released migration never changes: add the next one, and its digest here.
RELEASED = {"migrations/001_tables": "0486d6359389d359"}
TABLES = "from duckdb_tables() where schema_name = 'risklist'"


@pytest.fixture(scope="module")
def version_1(prefect_api, tmp_path_factory):
    """A results file with rows in every table."""
    study = tmp_path_factory.mktemp("version-1") / "study.toml"
    configure(study, campaign(settings="budget = 200\ncontrol_share = 0.2"), data='carry = "bmi"')
    study.write_text(study.read_text().replace('"logistic"', '"logistic", "boosted_trees"'))
    population().to_parquet(study.parent / "today.parquet")
    people(seed=1).to_parquet(study.parent / "later.parquet")
    flows.run(study)
    flows.plan(study, use=True)
    flows.outcomes(study, "later.parquet")
    return study


@pytest.fixture
def study(version_1, tmp_path):
    shutil.copytree(version_1.parent, tmp_path, dirs_exist_ok=True)
    return tmp_path / "study.toml"


def contents(study):
    names = query(study, TABLES)["table_name"]
    return {name: query(study, f"from risklist.{name} order by all") for name in names}


@pytest.mark.parametrize("migration", RELEASED)
def test_a_released_migration_is_unchanged(migration):
    assert hashlib.sha256(sql.load(migration).encode()).hexdigest()[:16] == RELEASED[migration]


def test_a_version_1_file_comes_through_a_migration_whole(study, tmp_path, monkeypatch, capsys):
    before, risks = contents(study), risklist.load_model(study).predict_proba(people())
    assert all(len(table) for table in before.values())
    assert command("show", study) == 0
    shown = capsys.readouterr().out

    shutil.copytree(sql.FOLDER, tmp_path / "sql")
    (tmp_path / "sql/migrations/002_note.sql").write_text(
        "alter table runs add column note varchar; comment on column runs.note is 'A note.';"
    )
    monkeypatch.setattr(sql, "FOLDER", tmp_path / "sql")
    assert command("show", study) == 0

    assert capsys.readouterr().out == shown
    after = contents(study)
    assert list(after.pop("schema_version")["version"]) == [1, 2]
    assert "note" in query(study, "from risklist.latest_runs")
    for name, table in after.items():
        assert table[before[name].columns].equals(before[name])
    assert (risklist.load_model(study).predict_proba(people()) == risks).all()


def test_a_newer_file_is_refused_and_left_alone(study, capsys):
    with duckdb.connect(study.with_name("results.duckdb")) as con:
        con.execute("insert into risklist.schema_version values (99, now())")
    before = study.with_name("results.duckdb").read_bytes()
    for name in ("show", "score"):
        assert command(name, study) == 1
        assert "from a newer release" in capsys.readouterr().err
    assert study.with_name("results.duckdb").read_bytes() == before


def test_every_table_view_and_column_has_a_comment(study):
    for kind in ("tables", "views", "columns"):
        comments = query(study, f"from duckdb_{kind}() where schema_name = 'risklist'")["comment"]
        assert len(comments) >= 20
        assert comments.notna().all()


def test_the_file_has_the_storage_format_of_duckdb_1(study):
    header = study.with_name("results.duckdb").read_bytes()[8:20]
    assert (header[:4], int.from_bytes(header[4:], "little")) == (b"DUCK", 64)


def test_built_in_models_are_plain_data(study):
    for text in query(study, "from risklist.models")["model"]:
        assert json.loads(text)
        assert "skops" not in text
