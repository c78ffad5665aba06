"""What was done about each list, in the terminal."""

from risklist import wording
from risklist.cli.views.layout import heading, say, table
from risklist.tasks.db import Record
from risklist.tasks.store.summary import Summary

SHOWN_LISTS = 12


def show_contacts(summary: Summary) -> None:
    show_funnels(summary, SHOWN_LISTS)
    groups = sorted(summary.tables["reach_audits"], key=lambda row: row["position"])
    if any(row["tried_gap"] or row["reach_gap"] for row in groups):
        heading("Who is reached")
        for sentence in wording.reach_gaps(groups):
            say(sentence)
        lines = [(r["column_name"], r["group_name"], *wording.reach_cells(r)) for r in groups]
        table(("Column", "Group", *wording.REACH_BY_GROUP), lines, text_columns=2)


def show_funnels(summary: Summary, most_lists: int | None = None) -> None:
    if not (ids := list(dict.fromkeys(row["list_id"] for row in summary.funnels))):
        return
    shown = ids[-(most_lists or 0) :]
    rows = [row for row in summary.funnels if row["list_id"] in shown]
    heading("What was done")
    lines = [
        (row["list_id"], str(row["listed_on"]), row["intervention"], *wording.funnel_cells(row))
        for row in rows
        if row["listed"]
    ]
    table(("List", "Day", "Intervention", *wording.FUNNEL), lines, text_columns=3)
    say(wording.FUNNEL_TERMS)
    say(wording.controls_contacted(rows))
    if len(shown) < len(ids):
        say(f"These are the latest of {len(ids):,} lists. `risklist lists` shows them all.")


def show_reach(summary: Summary, campaign: Record) -> None:
    if updates := summary.of_campaign("reach_updates", campaign):
        table(wording.REACH_UPDATES, map(wording.reach_update_cells, updates))
        say(wording.reach_note(updates, summary.of_campaign("budgets", campaign)))
