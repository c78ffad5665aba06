import re
import sqlite3

import duckdb
import openpyxl
import pandas as pd
import pytest
from plain_flows import call, without_prefect
from scored_studies import command
from teams import BY_PERSON, CALL, Team, day, filled, members, scored_team

from risklist import RisklistError, flows
from risklist.settings.contacts import STATUSES
from risklist.tasks.lists.export import Order, export_list
from risklist.tasks.lists.ledger import cancel_list
from risklist.tasks.lists.list_tables import export_to_table

WORKED = {"took_part": 35, "reached": 20, "refused": 15, "wrong_details": 20, "not_reached": 30}
TRIAL = "contacts = 200\ncooldown_days = 90\ncontrol_share = 0.3"


@pytest.fixture(scope="module", autouse=True)
def _plain():
    with without_prefect():
        yield


def having(sheet, *statuses):
    return set(sheet.entity_id[sheet.status.isin(statuses)])


def test_the_next_plan_follows_what_the_team_did(tmp_path_factory, capsys):
    team = scored_team(tmp_path_factory)
    sheet = filled(team.use(0), **WORKED, not_tried=80)
    for part in (sheet[:150], sheet[100:], sheet):
        team.send(part)
    assert len(team.rows("from contacts")) == 200
    funnel = team.rows("from list_funnels").iloc[0]
    assert list(funnel[["listed", "tried", "reached", "took_part"]]) == [200, 120, 70, 35]

    assert set(team.plan(1).entity_id) & set(sheet.entity_id) == having(sheet, "not tried")
    budget = team.rows("from latest_budgets").iloc[0]
    assert budget.reach == pytest.approx((10 * 0.5 + 70) / (10 + 120))
    assert budget.participation == pytest.approx((10 * 0.4 + 35) / (10 + 70))
    effect = budget.reach * budget.participation * 0.3
    assert budget.events_prevented == pytest.approx(budget.expected_events * effect)
    assert "longer than the team can work" in team.warnings("plan")
    assert "capacity = 120" in team.warnings("plan")
    assert command("show", team.file, "--all") == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "call 200 120 (60%) 70 (35%) 35 (18%) 15 20 0" in shown
    assert "call 50% 58% 58% 40% 50% 49%" in shown
    assert command("report", team.file) == 0
    page = (team.folder / "study-report.html").read_text()
    assert "57.7% of those tried are reached, 48.8% of those take part" in page
    assert "figures from the study file" not in page

    barred = having(sheet, "refused", "wrong details")
    assert set(sheet.entity_id) - set(team.plan(100).entity_id) == barred
    left_out = team.rows("from latest_exclusions").set_index("reason").people
    assert (left_out["refused"], left_out["wrong_details"]) == (15, 20)
    assert set(sheet.entity_id) - set(team.export(list_id="L1").entity_id) == barred


def test_wrong_details_bar_that_intervention_alone(tmp_path_factory):
    text = '{ name = "text", cost = 0.1, efficacy = 0.01 }'
    team = scored_team(tmp_path_factory)
    sheet = filled(team.use(0), wrong_details=20)
    team.send(sheet)
    team.configure(campaign="contacts = 2000", interventions=f"{CALL}, {text}")
    given = team.plan(100).set_index("entity_id").intervention
    assert len(given) == 2000
    assert set(given.index[given == "text"]) == having(sheet, "wrong details")


def test_the_furthest_status_stands_and_only_a_later_day_lifts_a_bar(tmp_path_factory):
    team = scored_team(tmp_path_factory)
    ids = list(team.use(0).entity_id)
    # What is sent, in order; the status that stands; and whether the person may be listed again.
    cases = [
        ([("took part", None), ("not reached", 5), (None, 6)], "took part", True),
        ([("refused", None), ("took part", None)], "refused", False),
        ([("reached", 4), ("refused", None)], "refused", False),
        ([("refused", None), ("reached", 4)], "reached", True),
        ([("refused", 3), ("reached", 3)], "refused", False),
        ([("reached", 4), ("refused", 3)], "reached", True),
        ([("refused", 3), ("took part", 4), ("refused", 5)], "refused", False),
        ([("refused", 3), ("not reached", 4)], "refused", False),
        ([("wrong details", None), ("reached", None)], "reached", False),
        ([("wrong details", 1), ("reached", 2)], "reached", True),
    ]
    rows = [
        (step, ids[place], status, on and day(on))
        for place, (sent, _, _) in enumerate(cases)
        for step, (status, on) in enumerate(sent)
    ]
    for _, part in pd.DataFrame(rows, columns=["step", "id", "status", "day"]).groupby("step"):
        team.send(part)
    stands = team.rows("from list_members").set_index("entity_id").status
    again = set(team.plan(100).entity_id)
    assert [(stands[i], i in again) for i in ids[: len(cases)]] == [case[1:] for case in cases]


def test_a_refusal_holds_for_a_persons_rows_in_every_study_and_outlasts_its_list(tmp_path_factory):
    team = scored_team(tmp_path_factory, BY_PERSON)
    sheet = filled(team.use(0), refused=5, not_reached=100)
    other = Team(team.folder, "other", data='person = "household"', campaign="contacts = 2000")
    before = other.score().plan(1)
    team.send(sheet)
    cancel_list(team.study, "L1")
    homes = members(1).set_index("id").household
    refusing = set(homes[list(having(sheet, "refused"))])
    assert set(before.person_id) - set(homes[other.export().entity_id]) == refusing
    assert set(homes) - set(other.plan(200).person_id) == refusing
    team.send(sheet)
    with pytest.raises(RisklistError, match="L1, which was cancelled"):
        team.send(sheet.assign(status="reached"))


def test_statuses_that_follow_a_plan_cannot_thin_its_contact_arm_alone(tmp_path_factory):
    team = scored_team(tmp_path_factory, campaign="contacts = 200\ncontrol_share = 0.3")
    sheet = filled(team.use(0), refused=15, wrong_details=20)
    team.plan(30)
    team.send(sheet)
    with pytest.raises(RisklistError, match=r"35 people .* all in its contact arm"):
        team.export()
    again = team.use(30)
    assert len(again) == 200
    assert not set(again.entity_id) & having(sheet, "refused", "wrong details")


def test_a_refused_file_records_nothing(tmp_path_factory):
    team = scored_team(tmp_path_factory, campaign="contacts = 200")
    sheet = team.use(0).assign(status="reached")
    team.use(30)
    stranger = min(set(members(1).id) - set(sheet.entity_id))
    first = sheet.entity_id[0]
    faults = {
        r"'Voicemail', which is not a status.*not tried, .*\[contacts\].*not_reached": sheet.assign(
            status=["Voicemail"] + ["reached"] * 199
        ),
        "but for how they were saved": sheet.replace(first, first.lower()),
        f"1 person not on L1, such as '{stranger}'": sheet.replace(first, stranger),
        "a status but no id in 1 ": sheet.replace(first, ""),
        "200 people on more than one list": sheet[["entity_id", "status"]],
        "no used list 'L7'": sheet.assign(list_id="L7"),
        "a list L1 of 2030-02-02, but": sheet.assign(listed_on="2030-02-02"),
        "no column status": sheet.drop(columns="status"),
    }
    for message, frame in faults.items():
        with pytest.raises(RisklistError, match=message):
            team.send(frame)
    with pytest.raises(RisklistError, match="statuses for L1, but --list names L2"):
        team.send(sheet, list_id="L2")
    assert team.rows("from contacts").empty

    team.configure(rest='[contacts]\nstatus = "result"\nnot_reached = ["No answer", 7]')
    words = [" NO  ANSWER", "7", "Took Part ", "not_tried"]
    team.send(
        pd.DataFrame({"ID": sheet.entity_id[:4], "Result": words, "list_id": 9}), list_id="l2"
    )
    stands = team.rows("from list_members where status is not null order by rank")
    assert list(stands.status) == ["not reached", "not reached", "took part", "not tried"]
    assert set(stands.list_id) == {"L2"}


def test_the_workbook_offers_the_statuses_and_comes_back(tmp_path_factory):
    team = scored_team(tmp_path_factory)
    team.plan(0)
    export_list(team.study, file := team.folder / "list.xlsx", Order())
    book = openpyxl.load_workbook(file)
    page, (choices,) = book.active, book.active.data_validations.dataValidation
    last = page.cell(1, page.max_column)
    assert (last.value, choices.formula1) == ("status", f'"{",".join(STATUSES)}"')
    assert str(choices.sqref) == f"{last.column_letter}2:{last.column_letter}201"
    for row, status in enumerate(STATUSES, start=2):
        page.cell(row, last.column, status)
    book.create_sheet("Notes", 0).append(["Call before noon"])
    book.save(file)
    team.configure(rest='[read]\nsheet = "Members"\nskip = 2\ndelimiter = ";"')
    call(flows.contacts, team.file, "list.xlsx")
    assert tuple(team.rows("from list_members order by rank").status.dropna()) == STATUSES


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_filled_in_list_is_not_overwritten_until_it_is_recorded(tmp_path_factory, suffix):
    team = scored_team(tmp_path_factory)
    sheet, file = filled(team.use(0), reached=3), team.folder / f"list{suffix}"
    file.write_text("")
    for _ in range(2):
        export_list(team.study, file, Order())
    for given in (sheet.replace("reached", "Voicemail"), sheet):
        (given.to_csv if suffix == ".csv" else given.to_excel)(file, index=False)
        saved = file.read_bytes()
        with pytest.raises(RisklistError, match="statuses that are not recorded"):
            export_list(team.study, file, Order())
        assert file.read_bytes() == saved
    call(flows.contacts, team.file, file.name)
    export_list(team.study, file, Order())
    assert file.read_bytes() != saved


def test_a_table_keeps_its_own_shape_and_a_new_one_comes_back(tmp_path_factory):
    team = scored_team(tmp_path_factory)
    columns = ", ".join(f'"{name}"' for name in [*team.use(0).columns[:-1], "study"])
    with sqlite3.connect(crm := team.folder / "crm.sqlite") as con:
        con.execute(f"create table old ({columns})")
        con.execute(f"create table own ({columns}, status not null default 'new')")
    for table in ("old", "own"):
        assert export_to_table(team.study, str(crm), table, Order())[1] == 200
    assert con.execute("select distinct status from own").fetchall() == [("new",)]
    con.close()

    export_to_table(team.study, str(file := team.folder / "crm.duckdb"), "calls", Order())
    with duckdb.connect(file) as con:
        con.execute("update calls set status = 'reached' where rank <= 30")
        con.execute("insert into calls select * replace ('b' as study, 'x' as status) from calls")
    team.file.write_text('database = "crm.duckdb"' + team.file.read_text())
    call(flows.contacts, team.file, "calls")
    assert list(team.rows("from contacts").status) == ["reached"] * 30


def test_a_trial_reports_the_effect_on_those_reached_and_counts_reach_once(
    tmp_path_factory, capsys
):
    team = scored_team(tmp_path_factory, BY_PERSON, campaign=f"{TRIAL}\nlearn = true")
    sheet = filled(team.use(0), **WORKED, not_tried=80)
    arms = team.rows("from list_members order by rank")
    controls = list(arms.entity_id[arms.arm == "control"])
    called = pd.DataFrame(
        {"entity_id": controls[:3], "status": ["reached", "reached", "not tried"]}
    )
    team.send(pd.concat([sheet, called]))
    assert "2 people in a control arm" in team.warnings("contacts")
    cases = [*sheet.entity_id[:20], *controls[:20]]
    members(1)[["id"]].assign(event=lambda rows: rows.id.isin(cases).astype(int)).to_csv(
        team.folder / "events.csv", index=False
    )
    call(flows.outcomes, team.file, "events.csv")

    again = team.plan(1)
    assert not set(again.entity_id) & set(controls)
    returned = again[again.entity_id.isin(sheet.entity_id)]
    assert 0.15 < (returned.arm == "control").mean() < 0.45
    budget, update = (team.rows(f"from latest_{t}").iloc[0] for t in ("budgets", "effect_updates"))
    assert budget.events_prevented == pytest.approx(budget.expected_events * update.used)

    smokers = members(1).set_index("id").smoker[sheet.entity_id].to_numpy()
    reached = sheet.status.isin(["reached", "took part", "refused"]).groupby(smokers).sum()
    audit = team.rows("from latest_reach_audits").set_index("group_name").reached
    assert (audit["current"], audit.sum()) == (reached["current"], 70)

    drop = (20 / len(controls) - 20 / 200) / (70 / 200 - 2 / len(controls))
    assert command("show", team.file, "--all") == command("report", team.file) == 0
    page = (team.folder / "study-report.html").read_text()
    for text in (capsys.readouterr().out, page):
        shown = re.search(r"Prevented per 1,000 people reached: (\d+) \(95%", text)
        assert int(shown[1]) == pytest.approx(1000 * drop, abs=5)
        for words in ("credits the whole effect to", "Who is reached", "dilutes"):
            assert words in text
