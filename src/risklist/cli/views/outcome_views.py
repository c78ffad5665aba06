"""Used lists and their outcomes, in the terminal."""

from risklist import wording
from risklist.cli.views.contact_views import show_funnels
from risklist.cli.views.layout import heading, say, table
from risklist.tasks.db import Record
from risklist.tasks.store.summary import Summary
from risklist.wording import count


def show_lists(summary: Summary) -> None:
    if not summary.lists:
        say("No list is recorded as used. `risklist export` records one.")
        return
    has_several_events = len({used["event"] for used in summary.lists}) > 1
    lines = [
        (
            used["list_id"],
            used["campaign"],
            str(used["listed_on"]),
            wording.outcomes_state(used),
            *[wording.event_of_list(used)] * has_several_events,
            count(used["contacts"]),
            count(used["controls"]),
            count(used["events"]) if used["is_counted"] and used["events"] is not None else "",
        )
        for used in summary.lists
    ]
    texts = ("List", "Campaign", "Day", "Outcomes", *["Made to"] * has_several_events)
    table((*texts, "Listed", "Held back", "Events in both"), lines, text_columns=len(texts))
    say(wording.miscounted(summary.lists))
    show_funnels(summary)


def show_findings(summary: Summary, findings: list[Record], *, in_full: bool = False) -> None:
    """The pools come first, as they say the most."""
    pools = [summary.pool_of(finding) for finding in findings]
    for pooled in (pool for pool in summary.pools if pool in pools):
        heading(f"Effect of {pooled['campaign']}, pooled over {pooled['lists']} lists")
        say(f"{wording.help_verdict(pooled)} {wording.arms(pooled)}", question="Did contact help?")
        say(wording.per_person_reached(summary.on_reached(pooled)))
    for finding, pool in zip(findings, pools, strict=True):
        heading(wording.finding_title(finding))
        named = wording.event_words(finding).short
        say(wording.found_events(finding), question=f"Did the list find the {named}?")
        say(wording.did_contact_help(finding, with_need=not pool), question="Did contact help?")
        if in_full or not pool:
            say(wording.per_person_reached(summary.on_reached(finding)))
