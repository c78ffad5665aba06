import hashlib
import shutil

import duckdb
import numpy as np
import pytest
from released import read, released_study
from scored_studies import command
from studies import query

import risklist
from risklist import sql
from risklist.settings.loading import load_study
from risklist.tasks.store.results_file import writing

# A released migration never changes: add the next one, and its digest here.
RELEASED = {
    "001_tables.sql": "0486d6359389d359",
    "002_groups.sql": "51d100062cfde6d3",
    "003_lists.sql": "6d018f2d5108f815",
    "004_backtests.sql": "695cf8e69cabc6f3",
    "005_trials.sql": "d17811bc53ed742a",
}
MIGRATIONS = sql.FOLDER / "migrations"
NEWEST = len(list(MIGRATIONS.glob("*.sql")))


@pytest.fixture
def study(tmp_path):
    return released_study(tmp_path)


@pytest.fixture(params=["released", "new"])
def either_study(request, study):
    """The release's file brought up to date, or one that today's code has just made."""
    if request.param == "new":
        study.with_name("results.duckdb").unlink()
    with writing(load_study(study)):
        return study


def columns(study, kind):
    """Each table's or view's columns, in order."""
    found = query(
        study,
        "from duckdb_columns() where schema_name = 'risklist' and table_name in "
        f"(select {kind}_name from duckdb_{kind}s()) order by column_index",
    )
    return {name: list(rows.column_name) for name, rows in found.groupby("table_name")}


def contents(study, layout):
    return {
        name: query(
            study, f"select {', '.join(map(sql.name, names))} from risklist.{name} order by all"
        )
        for name, names in layout.items()
    }


def assert_opens_whole(study, version):
    tables, views = columns(study, "table"), columns(study, "view")
    before = contents(study, tables)
    assert sum(len(table) > 0 for table in before.values()) >= 20

    assert command("show", study, "--all") == 0

    after = contents(study, tables)
    assert list(after.pop("schema_version")["version"]) == list(range(1, version + 1))
    for name, table in after.items():
        assert table.equals(before[name]), name
    views_after = columns(study, "view")
    for name, names in views.items():
        assert set(names) <= set(views_after[name]), name


@pytest.mark.parametrize("migration", RELEASED)
def test_a_released_migration_is_unchanged(migration):
    text = (MIGRATIONS / migration).read_text(encoding="utf-8")
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == RELEASED[migration]


@pytest.mark.parametrize("schema", [1, 5])
def test_a_releases_file_opens_whole(tmp_path, schema):
    assert_opens_whole(study := released_study(tmp_path, schema), NEWEST)
    assert command("report", study, "-o", page := tmp_path / "page.html") == 0
    assert "About this model" in page.read_text(encoding="utf-8")


def test_the_lists_of_schema_5_keep_their_days_members_and_outcomes(tmp_path):
    study = released_study(tmp_path, 5)
    assert command("lists", study) == 0
    lists = query(study, "from risklist.lists order by listed_on")
    days = list(lists.listed_on.dt.strftime("%Y-%m-%d"))
    assert days == ["2024-07-01", "2024-08-05", "2024-10-01"]
    members = query(study, "from risklist.list_members")
    left = read(study, "cancellations.csv")
    for day, list_id in zip(days, lists.list_id, strict=True):
        listed = members[members.list_id == list_id]
        assert set(listed.arm) == {"contact", "control"}
        exported = read(study, f"list-{day}.csv")
        assert set(listed.entity_id[listed.arm == "contact"]) == set(exported.entity_id)
    second = members[members.list_id == lists.list_id[1]]
    in_august = left.member_id[left.cancelled_on.between("2024-08-01", "2024-08-30")]
    assert list(second.is_case) == list(second.entity_id.isin(in_august))
    assert second.is_case.sum() == 3


def test_the_releases_file_comes_through_one_more_migration_whole(tmp_path, monkeypatch, capsys):
    assert command("show", released_study(tmp_path / "today"), "--all") == 0
    shown = capsys.readouterr().out
    shutil.copytree(sql.FOLDER, tmp_path / "sql")
    (tmp_path / f"sql/migrations/{NEWEST + 1:03}_note.sql").write_text(
        "alter table runs add column note varchar; comment on column runs.note is 'A note.';"
    )
    monkeypatch.setattr(sql, "FOLDER", tmp_path / "sql")
    study = released_study(tmp_path / "later")

    assert_opens_whole(study, NEWEST + 1)

    assert capsys.readouterr().out == shown.replace("/today/", "/later/")
    assert "note" in query(study, "from risklist.latest_runs")
    risks = risklist.load_model(study).predict_proba(read(study, "today.csv"))[:, 1]
    np.testing.assert_allclose(risks, read(study, "risks.csv")["logistic"], rtol=1e-12)


@pytest.mark.parametrize("schema", [1, 5])
@pytest.mark.parametrize("name", ["logistic", "boosted_trees"])
def test_a_releases_models_give_the_risks_that_they_gave(tmp_path, schema, name):
    study = released_study(tmp_path, schema)
    models = query(study, "from risklist.models").set_index("name")
    assert command("promote", study, models.model_id[name]) == 0
    model = risklist.load_model(study)
    assert model.name == name
    risks = model.predict_proba(read(study, "today.csv"))[:, 1]
    # Processors differ in the last bit of exp.
    np.testing.assert_allclose(risks, read(study, "risks.csv")[name], rtol=1e-12)


def test_every_table_view_and_column_has_a_comment(either_study):
    for kind in ("tables", "views", "columns"):
        found = query(either_study, f"from duckdb_{kind}() where schema_name = 'risklist'")
        assert len(found) >= 20
        assert found["comment"].notna().all()


def test_the_file_has_the_storage_format_of_duckdb_1(either_study):
    header = either_study.with_name("results.duckdb").read_bytes()[8:20]
    assert (header[:4], int.from_bytes(header[4:], "little")) == (b"DUCK", 64)


def test_the_releases_model_is_explained_although_it_has_no_background(study):
    model, frame = risklist.load_model(study), read(study, "today.csv")
    risks = model.predict_proba(frame)[:, 1]
    constants = np.log(risks / (1 - risks)) - model.explain(frame).sum(axis=1)
    assert np.ptp(constants) < 1e-9


def test_the_timeline_model_of_schema_5_gives_the_reasons_that_it_gave(tmp_path):
    study = released_study(tmp_path, 5)
    reasons = risklist.load_model(study).explain(read(study, "today.csv"))
    np.testing.assert_allclose(reasons, read(study, "reasons.csv"), atol=1e-12)


@pytest.mark.parametrize("schema", [1, 5])
def test_a_users_own_index_and_view_on_the_scores_come_through(tmp_path, schema):
    study = load_study(path := released_study(tmp_path, schema))
    with duckdb.connect(study.results_path) as con:
        con.execute("create index mine on risklist.scores (entity_id)")
        con.execute("create view main.risks as select risk from risklist.scores")
    before = query(path, "from main.risks")
    with writing(study):
        pass
    assert query(path, "from main.risks").equals(before)
    assert list(query(path, "from duckdb_indexes()").index_name) == ["mine"]


def test_results_can_be_copied_to_and_kept_in_a_file_of_the_newest_storage_format(study):
    with writing(settings := load_study(study)):
        pass
    newest, scores = study.with_name("newest.duckdb"), query(study, "from risklist.scores")
    with duckdb.connect(settings.results_path) as con:
        con.execute(f"attach {sql.literal(newest)} as newest (storage_version 'latest')")
        con.execute("copy from database results to newest")
    newest.replace(settings.results_path)
    assert query(study, "from risklist.scores").equals(scores)
