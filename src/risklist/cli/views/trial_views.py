"""What a trial or a campaign's control arms have taught, in the terminal."""

from risklist import wording
from risklist.cli.views.layout import heading, say, table
from risklist.tasks.db import Record
from risklist.tasks.store.summary import Summary
from risklist.wording import count, estimated, percent


def show_trial(summary: Summary) -> None:
    if not summary.trial_arms:
        return
    control, *arms = summary.trial_arms
    heading(
        f"The trial: events {wording.verbs(control['goal']).prevented} per 1,000 in the top "
        f"{percent(wording.TRIAL_TOP)} of held-out rows"
    )
    lines = []
    for arm in arms:
        gains = wording.top_gains(summary.tables["trial_gains"], arm)
        found = [estimated(arm, "odds_ratio"), *(estimated(g, "effect", 1000) for g in gains)]
        lines.append((arm["arm"], count(arm["people"]), *(one.value for one in found)))
        lines.append(("  95% interval", "", *(one.interval for one in found)))
    table(("Arm", "People", "Odds ratio", *wording.RANKINGS.values()), lines)
    for arm in arms:
        say(wording.arm_finding(arm))
    say(wording.risk_without_contact(control))


def show_updates(summary: Summary, campaign: Record) -> None:
    if updates := summary.of_campaign("effect_updates", campaign):
        table(wording.UPDATES, [wording.update_cells(row) for row in updates])
        say(wording.updates_note(campaign, updates))
