"""Works out who may be on a campaign's list, before any cut is made."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist import sql
from risklist.errors import RisklistError
from risklist.settings.study import Campaign
from risklist.tasks.db import Connection, connect, define_view, fetch_value, parquet, write_parquet
from risklist.tasks.digests import digest
from risklist.tasks.plan.cooldown import cooling_lists, lists_near, write_members
from risklist.tasks.plan.eligibility import write_eligible
from risklist.tasks.plan.scores import Scores
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.study_sources import copy_id_list, open_population
from risklist.tasks.sources.tables import content_digest
from risklist.tasks.store.lists import UsedList
from risklist.tasks.store.results_file import lookup

NO_ONE = "(select null::varchar as entity_id where false)"


@dataclass(frozen=True)
class Exclusions:
    eligible: Path | None  # The ids that meet the campaign's condition, if it has one.
    excluded: dict[str, Path]  # The ids on each exclusion list.
    cooling: tuple[UsedList, ...]
    fingerprint: str


@step
def read_population(run: Run, scores: Scores) -> Source | None:
    """None if the plan needs nothing but the scores."""
    study = run.study
    if not study.data.carry and not any(campaign.eligible for campaign in study.campaigns):
        return None
    population = open_population(study, run.workspace)
    if not study.data.id and population.fingerprint != scores.source_fingerprint:
        raise RisklistError(
            f"{population.title} may have changed since it was scored, and without data.id "
            "its rows are matched by their numbers. Run `risklist score` again, or set data.id."
        )
    return population


@step
def find_exclusions(
    run: Run,
    campaign: Campaign,
    scores: Scores,
    population: Source | None,
    used: Sequence[UsedList],
    day: date,
) -> Exclusions:
    eligible = None
    if campaign.eligible and population:
        eligible = write_eligible(run, population, campaign.eligible, owner=campaign.name)
    excluded = {text: run.scratch / f"excluded-{digest(text)}.parquet" for text in campaign.exclude}
    for text, file in excluded.items():
        copy_id_list(run.study, run.workspace, text, file)
    cooling = cooling_lists(used, day=day, days=campaign.cooldown_days, scores_run_id=scores.run_id)
    if campaign.cooldown_days:
        _warn_of_idle_cooldown(run, campaign, scores, used, day)
    with connect(run.workspace.without_database()) as con:
        files = filter(None, [eligible, *excluded.values()])
        contents = [content_digest(con, parquet(file)) for file in files]
    return Exclusions(eligible, excluded, tuple(cooling), digest(contents, cooling))


def mark_left_out(
    con: Connection, run: Run, scores: Scores, exclusions: Exclusions, listed: Sequence[Path]
) -> Path:
    """Write every scored entity with the reason to leave it out. `con` is on the results file."""
    for text, file in exclusions.excluded.items():
        define_view(con, "excluded", parquet(file))
        if not fetch_value(con, sql.load("plan/matches"), run_id=scores.run_id):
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
        groups["cooling"] = [
            write_members(con, exclusions.cooling, run.scratch / "cooling.parquet")
        ]
    for name, files in groups.items():
        define_view(con, name, parquet(*files) if files else NO_ONE, entity_id="entity_id")
    file = run.scratch / "left-out.parquet"
    values = {"run_id": scores.run_id, "has_condition": bool(exclusions.eligible)}
    write_parquet(con, sql.load("plan/left_out"), file, **values)
    return file


def _warn_of_idle_cooldown(
    run: Run, campaign: Campaign, scores: Scores, used: Sequence[UsedList], day: date
) -> None:
    names = {other.name for other in run.study.campaigns}
    for other in reversed(lists_near(used, day=day, days=campaign.cooldown_days)):
        # Planning a campaign again on the day of its use is no second round.
        is_past = other.listed_on < day or other.campaign not in names
        if other.scores_run_id == scores.run_id and is_past:
            run.warn(
                f"A list on these same scores was used on {other.listed_on}, and its people can be "
                "listed again. For a new round, run `risklist score` first."
            )
            break
    if not used and any(
        earlier["flow"] == "plan" and earlier["scores_run_id"] not in (None, scores.run_id)
        for earlier in lookup(run.study, sql.load("store/runs"), run_id=None)
    ):
        run.warn(
            "No earlier list is recorded as used, so no one is in cool-down. `risklist export` "
            "records a list's use; if you take lists by SQL, run `risklist plan --use`."
        )
