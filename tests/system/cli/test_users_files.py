"""From a user's own file to a result, through the commands."""

import tomllib

import duckdb
import numpy as np
import pytest
from studies import people, query, write_study

from risklist import flows
from risklist.cli import execute

pytestmark = pytest.mark.usefixtures("prefect_api")

HISTORY = people().assign(sex=np.random.default_rng(0).choice(["F", "M"], 4000))


def risks(study):
    return query(study, "from risklist.latest_scores").set_index("entity_id")["risk"].sort_index()


def test_init_writes_a_study_that_runs_and_overwrites_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = HISTORY.rename(columns={"id": "member no"})
    rows = rows.assign(email=rows["member no"] + "@example.org", country="NO")
    rows.assign(event=rows["event"].map({0: "no", 1: "yes"})).to_csv("my file.csv", index=False)
    assert execute(["init", "my file.csv", "--label", "Event"]) == 0
    text = (tmp_path / "study.toml").read_text()
    study, rate = tomllib.loads(text), HISTORY["event"].mean()
    assert study["data"] == {
        "history": "my file.csv",
        "id": "member no",
        "label": "event",
        "ignore": ["email", "country"],
    }
    assert study["checks"]["prevalence"] == pytest.approx([rate / 2, rate * 2], rel=0.05)
    assert f"'yes' ({HISTORY['event'].sum()})" in text
    assert '"country",  # it has only one value' in text

    assert execute(["init", "my file.csv", "--label", "event"]) == 2
    assert "init overwrites nothing" in capsys.readouterr().err
    assert (tmp_path / "study.toml").read_text() == text
    assert execute(["run", "study.toml"]) == 0
    assert "Contacting 100 people" in capsys.readouterr().out
    assert list(risks(tmp_path / "study.toml").index) == list(HISTORY["id"])


@pytest.mark.parametrize("names", [("stay", "churn"), ("1", "2")])
def test_labels_that_could_go_either_way_are_listed_and_refused(tmp_path, capsys, names):
    study = write_study(tmp_path, HISTORY.assign(event=np.array(names)[HISTORY["event"]]))
    counts = HISTORY["event"].value_counts()
    init = ["init", str(tmp_path / "history.parquet"), "--label=event", f"-o{tmp_path}/new.toml"]
    for arguments, status in ((init, 2), (["train", str(study)], 1)):
        assert execute(arguments) == status
        said = capsys.readouterr().err
        assert f"'{names[0]}' ({counts[0]:,}), '{names[1]}' ({counts[1]:,})" in said
        assert "positive" in said


@pytest.mark.parametrize("candidate", ["logistic", "boosted_trees"])
def test_a_population_is_read_by_the_models_schema(tmp_path, candidate):
    def score(name, rows):
        rows.to_csv(tmp_path / name, index=False)
        flows.score(
            write_study(tmp_path, HISTORY, data=f'population = "{name}"'), accept_drift=True
        )
        return risks(study)

    flows.train(study := write_study(tmp_path, HISTORY, candidates=f'["{candidate}"]'))
    everyone = score("everyone.csv", HISTORY)
    parts = {
        "women.csv": HISTORY.query("sex == 'F'"),
        "unweighed.csv": HISTORY[HISTORY["bmi"].isna()],
        "reordered.csv": HISTORY.iloc[:, ::-1].rename(columns=str.upper),
    }
    for name, rows in parts.items():
        assert score(name, rows).equals(everyone[rows.iloc[:, 0 if "id" in rows else -1]])


def test_odd_names_work(tmp_path):
    folder = tmp_path / "år's [2024] {x}"
    folder.mkdir()
    names = {"id": "order", "age": 'âge "now"', "smoker": "it's {source}", "event": "select *"}
    HISTORY.rename(columns=names).to_csv(folder / "l'été; from.csv", index=False)
    study = folder / "my 'study'.toml"
    study.write_text(
        '[data]\nhistory = "l\'été; from.csv"\nid = "order"\nlabel = "select *"\n'
        '[model]\ncandidates = ["logistic"]\n'
        '[[campaigns]]\nname = "drop table; --"\ncontacts = 5\neligible = \'"âge ""now""" < 80\'\n'
        'interventions = [{ name = "it\'s", cost = 1, efficacy = 0.1 }]',
        encoding="utf-8",
    )
    assert execute(["run", str(study)]) == 0
    flows.run(plain := write_study(tmp_path, HISTORY))
    assert risks(study).to_numpy() == pytest.approx(risks(plain))
    listed = query(study, "from risklist.latest_targets")
    assert set(listed["study"]) == {"my 'study'"}
    assert HISTORY.set_index("id")["age"][listed["entity_id"]].lt(80).tolist() == [True] * 5


TYPED = """
create table members as select
    (10::hugeint ** 30)::hugeint + id::int as id,
    age::decimal(5, 2) as age,
    smoker::enum('never', 'former', 'current') as smoker,
    case id::int % 50 when 0 then 'nan'::double when 1 then 'inf'::double else bmi end as bmi,
    md5(sex)::uuid as clinic,
    age::hugeint as claims,
    timestamptz '2024-01-01 00:00+02' + to_days(id::int % 90) as joined,
    [age] as a_list, {'a': age} as a_struct, sex::blob as a_blob,
    event
from history
"""


def test_duckdbs_types_work_or_are_left_out_with_a_warning(tmp_path, capsys):
    study = write_study(tmp_path, top='database = "warehouse.duckdb"')
    study.write_text(study.read_text().replace("history.parquet", "members"))
    with duckdb.connect(tmp_path / "warehouse.duckdb") as con:
        con.register("history", HISTORY).execute(TYPED)
        ids = con.sql("select id::varchar as id from members").df()["id"]
    assert execute(["run", str(study)]) == 0
    said = capsys.readouterr().err
    assert all(f"{name} is left out" in said for name in ("a_list", "a_struct", "a_blob"))
    used = set(query(study, "from risklist.importances")["feature"])
    assert used == {"age", "smoker", "bmi", "clinic", "claims", "joined"}
    assert list(risks(study).index) == sorted(ids)
    assert risks(study).mean() == pytest.approx(HISTORY["event"].mean(), rel=0.1)
