"""Used lists and their outcomes, in the terminal."""

from risklist import wording
from risklist.cli.views.layout import heading, say, table
from risklist.tasks.store.summary import Summary
from risklist.wording import count


def show_lists(summary: Summary) -> None:
    if not summary.lists:
        say("No list is recorded as used. `risklist export` records one.")
        return
    lines = [
        (
            used["list_id"],
            used["campaign"],
            str(used["listed_on"]),
            wording.outcomes_state(used),
            count(used["contacts"]),
            count(used["controls"]),
            "" if used["events"] is None else count(used["events"]),
        )
        for used in summary.lists
    ]
    header = ("List", "Campaign", "Day", "Outcomes", "Contacts", "Controls", "Events")
    table(header, lines, text_columns=4)


def show_findings(summary: Summary) -> None:
    for finding in summary.findings:
        heading(wording.finding_title(finding))
        say(wording.found_events(finding))
        for sentence in wording.did_contact_help(finding, summary.goal):
            say(sentence)
    for pooled in summary.pools:
        heading(f"Effect of {pooled['campaign']}, pooled over {pooled['lists']} lists")
        say(wording.arms(pooled))
        say(pooled["verdict"])
