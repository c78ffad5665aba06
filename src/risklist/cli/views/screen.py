"""A study on one screen: what to do, what it should bring, whether it works, and what is next."""

import shlex
from pathlib import Path

from risklist import wording
from risklist.cli.views.layout import command, heading, say
from risklist.cli.views.next_step import next_steps
from risklist.cli.views.strata_views import solid_strata, strata_table
from risklist.settings.study import Settings
from risklist.tasks.store.backtests import Backtest
from risklist.tasks.store.summary import Summary, plan_opening
from risklist.wording import backtest_sentences

MOST_STRATA = 6


def show_screen(summary: Summary, backtest: Backtest | None, file: Path | str) -> None:
    # A name that is only the file's says nothing to whoever has just typed it.
    name = "" if summary.study == Path(file).stem else summary.study
    if summary.campaigns:
        _decision(summary, name)
    else:
        _ranking(summary, name)
    print()
    show_answers(summary)
    if backtest:
        answer = backtest_sentences.would_it_have_worked(backtest.total, backtest.gains)
        say(answer, question="Would it have worked in the past?")
    say(summary.audit_line, question="Is any group worse served?")


def show_answers(summary: Summary) -> None:
    lines = summary.result_lines
    if not lines and any(not used["cancelled_at"] for used in summary.lists):
        lines = {"": "Too early to tell: no list's outcomes are in yet."}
    for campaign, line in lines.items():
        which = f" of {campaign}" * (
            len(lines) > 1 or (len(summary.campaigns) > 1 and bool(campaign))
        )
        say(line, question=f"Did the last list{which} work?")
    say(summary.health_line, question="Is the model working?")


def show_ending(summary: Summary, study: Settings, file: Path | str) -> None:
    """What needs attention, and what to type next. Every command's results end with these."""
    print()
    for notice in summary.notices:
        say(notice, question="Take note:")
    for step in next_steps(summary, study, str(file)):
        command(*step)


def show_where_the_rest_is(file: Path | str) -> None:
    command("For all the figures", shlex.join(["risklist", "show", str(file), "--all"]))


def _title(name: str, text: str) -> None:
    heading(f"{name}: {text[0].lower()}{text[1:]}" if name else text)


def _decision(summary: Summary, name: str) -> None:
    campaigns, (title, state) = summary.campaigns, plan_opening(summary)
    _title(name, title)
    say(state)
    if len(campaigns) == 1:
        say(wording.what_to_do(campaigns[0]))
        say(wording.what_it_brings(campaigns[0]))
        say(wording.left_out(summary.of_campaign("exclusions", campaigns[0]), campaigns[0]["goal"]))
        return
    for campaign in campaigns:
        said = f"{wording.what_to_do(campaign)} {wording.what_it_brings(campaign)}"
        say(said, question=f"{campaign['campaign']}:")


def _ranking(summary: Summary, name: str) -> None:
    """With no plan, the answer is how well the model sorts people."""
    model, scored = summary.models[0], summary.run("score")
    _title(name, f"How well {model['name']} ranks people")
    if held_out := solid_strata(summary, "holdout"):
        top = wording.nearest(held_out, summary.headline_top)
        named = wording.event_words({"event": summary.event_of("train")})
        say(
            f"In testing, the top {wording.percent(top['top_fraction'], 6)} had "
            f"{wording.proportion(top['recall'])} of all {named.full}: "
            f"{wording.estimated(top, 'lift').value} times as many as a random list of that size."
        )
    for arm in summary.trial_arms[1:]:
        say(wording.arm_finding(arm))
    strata = solid_strata(summary, basis := "expected" if scored else "holdout")
    if scored:
        say(f"Among the {wording.people(scored['people'])} scored, the model expects:")
    strata_table(strata[:: -(-len(strata) // MOST_STRATA) or 1], basis, summary.goal)
