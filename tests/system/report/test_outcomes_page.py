from datetime import date
from decimal import Decimal

import pytest
from pages import cells, launched, require_rounding, sections, visit
from scored_studies import campaign, command, scored_study
from studies import query

from risklist import flows

browser = pytest.fixture(launched, scope="module", name="browser")


def test_the_page_opens_with_the_new_plan_and_then_the_measured_list(
    prefect_api, tmp_path_factory, browser
):
    """Contact does harm, only the listed are followed up, and a later plan is the current one."""
    trial = campaign("trial", "budget = 600\ncontrol_share = 0.4")
    study = scored_study(tmp_path_factory, trial, campaign("plain"))
    flows.plan(study, as_of=date(2030, 11, 1), use=True)
    members = query(study, "from risklist.list_members")
    members["event"] = members["rank"] % members["arm"].map({"contact": 3, "control": 10}) == 0
    members[["entity_id", "event"]].to_csv(study.parent / "later.csv", index=False)
    flows.outcomes(study, "later.csv")
    flows.plan(study, {"trial": Decimal(900)}, date(2030, 12, 1))
    assert command("report", study) == 0

    file = study.with_name("study-report.html")
    assert sections(file)[:2] == ["decision", "outcomes"]
    page = visit(browser, file, 375)
    assert page.locator("#outcomes h3").first.inner_text() == (
        "List L1 of trial, used on 1 November 2030"
    )
    measured = members.query("campaign == 'trial'")
    found = page.locator("#found-1").inner_text()
    require_rounding(found, measured["event"].sum(), len(measured), measured["event"].mean())
    assert "Lift cannot be measured" in found
    rates = measured.groupby("arm")["event"].mean()
    contacted, held_back, *_ = cells(page, "arms-1")
    require_rounding(contacted[1], rates["contact"])
    require_rounding(held_back[1], rates["control"])
    assert "Did contact help? No." in page.locator("#verdict-1").inner_text()
    assert "Did the last list of trial work? No." in page.locator("#answers").inner_text()
    assert "more events than those held back" in page.locator("#verdict-1").inner_text()
    assert "cannot be measured: the list had no control" in page.locator("#verdict-2").inner_text()
    assert [row[1:3] for row in cells(page, "lists")] == [["2030-11-01", "known"]] * 2
    total, harmful, plain = page.locator("#brings, #brings-1, #brings-2").all_inner_texts()
    assert "overstated" in total
    assert "which is harm" in harmful
    assert ("should prevent about" in harmful, "should prevent about" in plain) == (False, True)
