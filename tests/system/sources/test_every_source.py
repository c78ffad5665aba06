"""One table as a file, a frame, SQLite and PostgreSQL, and its list on the way back."""

import sqlite3
from contextlib import closing
from pathlib import Path

import adbc_driver_postgresql.dbapi as driver
import nbclient
import nbformat
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from postgresql import PASSWORD, execute
from prefect.client.orchestration import get_client
from studies import people

from risklist import CheckError, SettingsError, Study

pytestmark = pytest.mark.usefixtures("prefect_api")

# A spreadsheet would take these ids for formulas, so a CSV export marks them.
MEMBERS = people(2000).assign(id=lambda frame: "-Ab" + frame.id)
LIST = ["rank", "entity_id", "risk", "arm"]


def study_of(history, name, *, data=None, campaign=None, **top):
    call = {"name": "call", "cost": 1, "efficacy": 0.3}
    terms = {"contacts": 60, "control_share": 0.25, "eligible": "age < 85", "reasons": 0}
    return Study(
        name=name,
        data={"history": history, "id": "id", "label": "event"} | (data or {}),
        model={"candidates": [{"name": "m", "estimator": "logistic", "params": {"C": 1}}]},
        campaigns=[{"name": "calls", "interventions": [call]} | terms | (campaign or {})],
        **top,
    )


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_one_table_gives_one_list_from_anywhere_and_it_goes_back_once(postgresql, tmp_path):
    MEMBERS.to_csv("members.csv", index=False)
    with closing(sqlite3.connect("crm.sqlite")) as con:
        MEMBERS.to_sql("members", con, index=False)
    with driver.connect(postgresql, autocommit=True) as con, con.cursor() as cursor:
        cursor.adbc_ingest("raw", pa.Table.from_pandas(MEMBERS))
    execute(
        postgresql, "create view members as select id, age::numeric, smoker, bmi, event from raw"
    )
    served = study_of("members", "served", database=postgresql)
    studies = [
        study_of("members.csv", "file"),
        study_of(pl.from_pandas(MEMBERS), "frame"),
        study_of("select * from members", "sqlite", database="crm.sqlite"),
        served,
    ]
    first, *others = (study.run().table("targets")[LIST] for study in studies)
    assert (first.arm == "contact").sum() == 60
    for other in others:
        pd.testing.assert_frame_equal(other, first, check_exact=True)
    assert "Contacting 60 people" in served._repr_html_()

    for table in ("members", "public.raw"):
        with pytest.raises(SettingsError, match="The study reads"):
            served.export(to=f"{postgresql}?sslmode=disable", table=table)
    execute(postgresql, "create table narrow (entity_id text)")
    with pytest.raises(SettingsError, match="lacks the list's columns"):
        served.export(to=postgresql, table="narrow")
    assert served.table("lists").empty
    for _ in range(2):
        served.export(to=postgresql, table="contacts")
    with driver.connect(postgresql) as con:
        held = pd.read_sql("select * from contacts order by rank", con)
    assert held.entity_id.tolist() == first.entity_id[first.arm == "contact"].tolist()
    assert held.list_id.unique().tolist() == served.table("lists").list_id.tolist() == ["L1"]

    with get_client(sync_client=True) as client:
        told = str([(run.parameters, run.state) for run in client.read_flow_runs()])
    kept = told + served.report().read_text() + served.table("runs").to_csv()
    assert PASSWORD not in kept
    assert "-Ab0" not in told


def test_ids_match_across_spellings_or_stop_the_plan():
    def plan(*, exclude=(), **options):
        campaign = {"exclude": list(exclude)}
        return study_of(MEMBERS, "s", campaign=campaign).plan(**options).table("targets")

    study = study_of(MEMBERS, "s").run()
    first = study.table("targets")
    contacts = first.entity_id[first.arm == "contact"]
    study.export("list.csv", preview=True)
    assert "'-Ab" in Path("list.csv").read_text()
    assert not plan(exclude=["list.csv"]).entity_id.isin(contacts).any()
    with pytest.raises(CheckError, match=r"60 of the ids in .* such as '-ab\d+' and '-Ab\d+'"):
        plan(exclude=[contacts.str.lower()])

    plan(as_of="2024-01-01", use=True)
    with pytest.raises(CheckError, match="but for how they were saved"):
        study.outcomes(
            MEMBERS.assign(id=MEMBERS.id.where(MEMBERS.index > 9, MEMBERS.id.str.upper()))
        )

    # The ids are corrected at their source. The stored list still cools, and keeps its arms.
    corrected = MEMBERS.assign(id=MEMBERS.id.str.upper())
    later = study_of(corrected, "s", campaign={"cooldown_days": 30}).score()
    listed = first.entity_id.str.upper()
    assert not later.plan(as_of="2024-01-15").table("targets").entity_id.isin(listed).any()
    again = later.plan(as_of="2024-03-01").table("targets")
    assert again.set_index("entity_id").arm[listed[:50]].tolist() == first.arm[:50].tolist()
    measured = later.outcomes(corrected[["id", "event"]], list_id="L1").table("lists")
    assert measured.known_people.item() == len(first)


def test_the_example_notebook_runs(tmp_path):
    book = nbformat.read(Path(__file__).parents[3] / "examples/frames.ipynb", as_version=4)
    nbclient.NotebookClient(book, timeout=600, startup_timeout=300).execute(cwd=tmp_path)
    shown = str([cell.get("outputs") for cell in book.cells])
    assert "Contacting 250 people" in shown
    outputs = [output for cell in book.cells for output in cell.get("outputs", [])]
    pages = [output.get("data", {}).get("text/html", "") for output in outputs]
    (summary,) = [page for page in pages if "Contacting 250 people" in page and 'wrap">' in page]
    assert "Lift on held-out rows" not in summary
    assert "Lift on held-out rows" in shown
    assert "\x1b" not in summary
    assert "image/png" in shown
    assert "Flow run" not in shown
    assert len(pd.read_excel(tmp_path / "contacts.xlsx")) == 250
