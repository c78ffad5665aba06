import csv
from datetime import date

import openpyxl
import pandas as pd
import pytest
from scored_studies import campaign, command, configure, latest, population, scored_study, targets

from risklist import flows
from risklist.settings.loading import load_study
from risklist.tasks.runs.lock import study_lock

pytestmark = pytest.mark.usefixtures("prefect_api", "plain_flows")

NOTES = ["=1+1", "+cmd|' /C calc'!A0", "@SUM(A1)", "-2+3", "a;=1+1", "+4712345678", 'say "é"']
IN_CSV = ["'=1+1", "'+cmd|' /C calc'!A0", "'@SUM(A1)", "'-2+3", "a;'=1+1", *NOTES[5:]]
COLUMNS = ["campaign", "rank", "entity_id", "risk", "intervention", "note"]
REASONS = ["reason_1", "reason_2", "reason_3"]
USE = ["list_id", "listed_on", "status"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    trial = campaign(settings="budget = 200\ncontrol_share = 0.2")
    study = scored_study(tmp_path_factory, trial, data='carry = ["note"]')
    today = population()
    today["note"] = [NOTES[number % len(NOTES)] for number in range(len(today))]
    today.to_parquet(study.parent / "today.parquet")
    flows.plan(study)
    return study


def exported(study, file):
    assert command("export", study, "-o", file, "--preview") == 0
    return file


def expected(study, notes):
    contacts = targets(study).query("arm == 'contact'")
    return [
        ["outreach", row.rank, row.entity_id, row.risk, "call", notes[int(row.entity_id) % 7]]
        for row in contacts.itertuples()
    ]


def test_parquet_holds_the_contact_arm_in_order(study, tmp_path):
    written = pd.read_parquet(exported(study, tmp_path / "list.parquet"))
    assert list(written.columns) == COLUMNS + REASONS + USE
    assert written[USE].isna().all(axis=None)
    assert written[COLUMNS].to_numpy().tolist() == expected(study, NOTES)
    assert len(written) == 100


def test_csv_keeps_leading_zeros_and_defuses_formulas(study, tmp_path):
    with exported(study, tmp_path / "list.csv").open(encoding="utf-8", newline="") as text:
        lines = list(csv.reader(text))
    assert lines[0] == COLUMNS + REASONS + USE
    assert [line[:6] + line[9:] for line in lines[1:]] == [
        [*map(str, row), "", "", ""] for row in expected(study, IN_CSV)
    ]
    assert all(line[6].startswith("age is ") for line in lines[1:])


def test_a_workbook_holds_text_as_text(study, tmp_path):
    _, *lines = openpyxl.load_workbook(exported(study, tmp_path / "list.xlsx")).active.rows
    assert [(line[2].value, line[5].value) for line in lines] == [
        (row[2], row[5]) for row in expected(study, NOTES)
    ]
    assert {line[place].data_type for line in lines for place in (2, 5)} == {"s"}


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("list.json", [], "unknown extension"),
        ("today.parquet", [], "one of the study's own files"),
        ("list.csv", ["--campaign", "outrech"], "Did you mean 'outreach'"),
    ],
)
def test_a_wrong_export_writes_nothing(study, capsys, name, flags, message):
    before = {file: file.read_bytes() for file in study.parent.glob("*.*") if file.is_file()}
    assert command("export", study, "-o", study.parent / name, *flags) == 2
    assert message in capsys.readouterr().err
    assert before == {
        file: file.read_bytes() for file in study.parent.glob("*.*") if file.is_file()
    }


def test_only_a_real_export_starts_the_cool_down(tmp_path_factory, tmp_path, capsys):
    study = scored_study(tmp_path_factory, campaign(settings="budget = 200\ncooldown_days = 30"))
    file = tmp_path / "list.csv"
    flows.plan(study, as_of=date(2030, 2, 20))
    exported(study, file)
    assert latest(study, "used_lists").empty
    assert command("export", study, "-o", file, "--on", "2030-03-01") == 0
    assert list(latest(study, "used_lists")["used_on"]) == [pd.Timestamp("2030-03-01")]
    flows.score(study)
    assert command("plan", study, "--as-of", "2030-04-01") == 0
    assert command("export", study, "-o", file, "--on", "2030-03-15") == 1
    assert "100 people on the list of outreach are still in cool-down" in capsys.readouterr().err
    assert command("plan", study, "--as-of", "2030-04-01", "--use") == 0
    assert "recorded as used on 2030-04-01, as L2." in capsys.readouterr().out


def test_an_export_waits_its_turn_and_honours_a_list_named_after_the_plan(
    tmp_path_factory, tmp_path, capsys
):
    settings = {"data": 'carry = ["list_id"]', "top": "wait_seconds = 0"}
    study = scored_study(tmp_path_factory, campaign(), **settings)
    population().assign(list_id="theirs").to_parquet(study.parent / "today.parquet")
    flows.plan(study)
    planned, file = list(targets(study).entity_id), tmp_path / "list.csv"
    (study.parent / "out.csv").write_text("\n".join(["id", *planned[:50]]))
    configure(study, campaign(settings='budget = 200\nexclude = "out.csv"'), **settings)
    with study_lock(load_study(study)):
        assert command("export", study, "-o", file) == 1
    assert "is still running" in capsys.readouterr().err
    assert not file.exists()
    assert command("export", study, "-o", file) == 0
    assert "50 of the people planned for outreach" in capsys.readouterr().err
    written = pd.read_csv(file, dtype=str)
    assert list(written.entity_id) == planned[50:]
    assert (set(written.list_id), set(written.risklist_list_id)) == ({"theirs"}, {"L1"})
