"""The command that comes next in a study's month."""

import shlex
from datetime import date, timedelta
from typing import NamedTuple

from risklist.settings.study import Settings
from risklist.tasks.db import Record
from risklist.tasks.store.summary import Summary, day_of_plan, exported_lists
from risklist.wording import day_in_words, listing


class Step(NamedTuple):
    purpose: str
    command: str


def next_steps(summary: Summary, study: Settings, file: str) -> list[Step]:
    """What is still to be done, and never what has been. `file` is the study's, as it was typed."""

    def step(purpose: str, name: str, *more: str) -> Step:
        return Step(purpose, shlex.join(["risklist", name, file, *more]))

    scored = summary.run("score")
    if not scored or scored["model_id"] != summary.models[0]["model_id"]:
        return [step("Next, score everyone", "score")]
    if not study.campaigns:
        return [step("For a list, add a budget under [[campaigns]], then", "plan")]
    if not (planned := summary.run("plan")) or planned["scores_run_id"] != scored["run_id"]:
        return [step("Next, draw the list", "plan")]
    day, exported = day_of_plan(summary), exported_lists(summary)

    def outcomes_of(used: Record, purpose: str) -> Step:
        source = () if study.data.outcomes else ("--outcomes", "FILE")
        return step(purpose, "outcomes", *source, "--list", str(used["listed_on"]))

    # A timeline reads its own outcomes.
    overdue = [] if study.timeline or not day else _overdue(summary, day)
    steps = [outcomes_of(used, f"To learn whether {used['list_id']} worked") for used in overdue]
    wanted = {row["campaign"] for row in summary.campaigns if row["contacted"]}
    if wanted - {used["campaign"] for used in exported}:
        if summary.stale_plan:
            return [*steps, step("Next, bring the plan up to date", "plan")]
        return [step("Next, export the list", "export", "-o", f"list-{day}.csv"), *steps]
    if not (awaited := [used for used in exported if not used["outcomes_run_id"]]):
        return [*steps, step("With new data, for the next list", "run")]
    if unworked := [used["list_id"] for used in awaited if not used["has_statuses"]]:
        purpose = f"After the contacts of {listing(unworked)}, record their statuses"
        steps.append(step(purpose, "contacts", "FILE"))
    ends = [used["window_ends_on"] for used in awaited if used["window_ends_on"]]
    when = f"From {day_in_words(max(ends) + timedelta(days=1))}" if ends else "Once they are known"
    if study.timeline:
        return [*steps, step(f"{when}, for the outcomes and a new list", "run")]
    return [*steps, outcomes_of(awaited[0], f"{when}, record the outcomes")]


def _overdue(summary: Summary, day: date) -> list[Record]:
    """The newest list whose outcomes should be known by `day`, unless they are on record."""
    ended = [
        used
        for used in summary.lists
        if not used["cancelled_at"] and (used["window_ends_on"] or used["listed_on"]) < day
    ]
    return [used for used in ended[-1:] if not used["outcomes_run_id"]]
