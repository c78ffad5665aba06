"""Works out who may be on a campaign's list, before any cut is made."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.models.campaigns.forecasting import Effects
from risklist.tasks.db import (
    Connection,
    fetch_value,
    parquet,
    select_from,
    write_parquet,
)
from risklist.tasks.digests import digest
from risklist.tasks.plan.left_out.cooldown import arm_draw, cooling_lists, write_members
from risklist.tasks.plan.left_out.eligibility import write_eligible
from risklist.tasks.plan.left_out.opt_outs import (
    NO_ONE,
    copy_exclusion_lists,
    find_respellings,
    match_exclusion_lists,
    respellings,
)
from risklist.tasks.plan.left_out.persons import one_row_a_person, whole_persons
from risklist.tasks.plan.scores import Scores
from risklist.tasks.plan.tailoring import Particulars, read_particulars
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.tables import content_digest
from risklist.tasks.store.lists import UsedList, redrawn_arms
from risklist.tasks.store.results_file import lookup, reading


@dataclass(frozen=True)
class Exclusions:
    eligible: Path | None  # The ids that meet the campaign's condition, if it has one.
    excluded: dict[str, Path]  # The ids on each exclusion list.
    cooling: tuple[UsedList, ...]
    respelt: tuple[Path, ...]  # The ids on used lists that have been corrected since.
    day: date
    arm_draw: int
    particulars: Particulars | None  # If more than their risks sets people apart.
    fingerprint: str


@step
def find_exclusions(
    run: Run,
    effects: Effects,
    scores: Scores,
    population: Source | None,
    used: Sequence[UsedList],
    day: date,
) -> Exclusions:
    campaign, eligible, study = effects.campaign, None, run.study
    if campaign.eligible and population:
        eligible = write_eligible(
            run.workspace, study, population, campaign.eligible, owner=campaign.name
        )
    particulars = None
    if (campaign.is_tailored or effects.trial) and population:
        particulars = read_particulars(run.workspace, study, effects, population, eligible)
        eligible = particulars.ids
    excluded = copy_exclusion_lists(run.study, run.workspace, campaign.exclude)
    cooling = cooling_lists(used, campaign, day=day, scores_run_id=scores.run_id)
    if campaign.cooldown_days and not used:
        _warn_of_idle_cooldown(run, scores)
    first = lookup(run.study, sql.load("plan/first_plan"), campaign=campaign.name)[0]
    draw = arm_draw(used, campaign, day=day, first_planned_for=first["planned_for"] or day)
    if redrawn := redrawn_arms(run.study, campaign, used):
        run.warn(redrawn)
    respelt: tuple[Path, ...] = ()
    with reading(run.study, run.scratch) as con:
        for warning in match_exclusion_lists(con, excluded, scores.run_id):
            run.warn(warning)
        if cooling or (used and campaign.control_share):
            respelt = find_respellings(con, run.study, scores.run_id, run.scratch)
        files = filter(None, [eligible, *excluded.values(), *respelt])
        contents = [content_digest(con, parquet(file)) for file in files]
    fingerprint = digest(contents, cooling, draw, particulars and particulars.fingerprint)
    return Exclusions(
        eligible, excluded, tuple(cooling), respelt, day, draw, particulars, fingerprint
    )


def mark_left_out(
    con: Connection, run: Run, scores: Scores, exclusions: Exclusions, listed: Sequence[Path]
) -> Path:
    """Write every scored entity with the reason to leave it out. `con` is on the results file."""

    def ids(files: Sequence[Path]) -> str:
        return select_from(parquet(*files), entity_id="entity_id") if files else NO_ONE

    def widened(files: Sequence[Path], name: str) -> list[Path]:
        to = run.scratch / f"{name}-persons.parquet"
        return whole_persons(con, run.study, scores.run_id, files, to)

    for text, file in exclusions.excluded.items():
        query = sql.load("plan/matches", excluded=ids(widened([file], "excluded")))
        if not fetch_value(con, query, run_id=scores.run_id):
            run.warn(
                f"The exclusion list {text} matches no scored id. Check its leading zeros and "
                "its column."
            )
    groups = {
        "eligible": [exclusions.eligible] if exclusions.eligible else [],
        "excluded": list(exclusions.excluded.values()),
        "cooling": [],
        "listed": list(listed),
    }
    if exclusions.cooling:
        members = run.scratch / "cooling.parquet"
        respelt = respellings(exclusions.respelt)
        groups["cooling"] = [
            write_members(con, run.study.name, exclusions.cooling, respelt, members)
        ]
    slots = {
        name: ids(files if name == "eligible" else widened(files, name))
        for name, files in groups.items()
    }
    file = run.scratch / "left-out.parquet"
    values = {"run_id": scores.run_id, "has_condition": bool(exclusions.eligible)}
    write_parquet(con, sql.load("plan/left_out", **slots), file, **values)
    return one_row_a_person(con, file, scores.run_id) if run.study.data.person else file


def _warn_of_idle_cooldown(run: Run, scores: Scores) -> None:
    if any(
        earlier["flow"] == "plan" and earlier["scores_run_id"] not in (None, scores.run_id)
        for earlier in lookup(run.study, sql.load("store/runs"), run_id=None)
    ):
        run.warn(
            "No earlier list is recorded as used, so no one is in cool-down. `risklist export` "
            "records a list's use; if you take lists by SQL, run `risklist plan --use`."
        )
