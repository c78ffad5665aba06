"""Works out who may be on a campaign's list, before any cut is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from risklist import limits, sql
from risklist.models.campaigns.forecasting import Effects
from risklist.settings.campaigns import Campaign
from risklist.tasks.db import Connection, connect, exactly, fetch_value, parquet, write_parquet
from risklist.tasks.digests import digest
from risklist.tasks.lists.cooldown import arm_draw, cooling_a_plan
from risklist.tasks.lists.opt_outs import why_no_match
from risklist.tasks.lists.screening import NO_ONE, Screening, screen
from risklist.tasks.past.past import Past
from risklist.tasks.plan.eligibility import write_eligible
from risklist.tasks.plan.scores import Scores
from risklist.tasks.plan.tailoring import Particulars, read_particulars
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.sources.tables import content_digest
from risklist.tasks.store.lists import UsedList, redrawn_arms, scoring_runs, used_lists
from risklist.tasks.store.results_file import lookup, reading


@dataclass(frozen=True, kw_only=True)
class Exclusions:
    screening: Screening
    eligible: Path | None  # The ids that meet the campaign's condition, if it has one.
    exclusion_lists: Sequence[str]
    cooling: Sequence[UsedList]
    day: date
    arm_draw: int
    particulars: Particulars | None  # If more than their risks sets people apart.
    wrong_details: Path | None  # Those with wrong details for every intervention.
    barred: Mapping[int, Path]  # By an intervention's place: others, who may only have another.
    fingerprint: str


@step
def screen_people(run: Run, past: Past, scores: Scores, day: date) -> Screening:
    study = run.study
    scoring = next(one for one in scoring_runs(study) if one.run_id == scores.run_id)
    names = [text for campaign in study.campaigns for text in campaign.exclude]
    screening = screen(past, scoring, day, names, run.warn, run.record_checks)
    with reading(study, run.scratch) as con:
        for text, file in screening.opt_outs.items():
            matches = f"entity_id in (from {screening.opted_out([text])})"
            query = f"select count(*) from scores where run_id = $run_id and {matches}"
            if not fetch_value(con, query, run_id=scores.run_id):
                run.warn(why_no_match(con, text, file))
    if not screening.history and any(campaign.cooldown_days for campaign in study.campaigns):
        _warn_of_idle_cooldown(run, scores)
    return screening


@step
def find_exclusions(
    run: Run, effects: Effects, screening: Screening, population: Source | None, day: date
) -> Exclusions:
    campaign, study, workspace = effects.campaign, run.study, run.workspace
    eligible, particulars = None, None
    if campaign.eligible and population:
        condition = campaign.eligible
        eligible = write_eligible(workspace, study, population, condition, owner=campaign.name)
    if (campaign.is_tailored or effects.trial) and population:
        particulars = read_particulars(workspace, study, effects, population, eligible)
        eligible = particulars.ids
    own, cooling = used_lists(study), cooling_a_plan(screening.history, study.name, campaign, day)
    first = lookup(study, sql.load("plan/first_plan"), campaign=campaign.name)[0]
    draw = arm_draw(own, campaign, day=day, first_planned_for=first["planned_for"] or day)
    if redrawn := redrawn_arms(study, campaign, own):
        run.warn(redrawn)
    received = 0
    if any(used.has_statuses for used in screening.history):
        with reading(study) as con:
            received = fetch_value(con, "select count(*) from contacts")
    wrong_details, barred = _find_wrong_details(run, campaign, screening, bool(particulars))
    with connect(workspace.without_database()) as con:
        files = filter(None, [eligible, *screening.files])
        contents = [content_digest(con, parquet(file)) for file in files]
    return Exclusions(
        screening=screening,
        eligible=eligible,
        exclusion_lists=campaign.exclude,
        cooling=cooling,
        day=day,
        arm_draw=draw,
        particulars=particulars,
        wrong_details=wrong_details,
        barred=barred,
        fingerprint=digest(
            contents, cooling, draw, particulars and particulars.fingerprint, received
        ),
    )


def _find_wrong_details(
    run: Run, campaign: Campaign, screening: Screening, is_tailored: bool
) -> tuple[Path | None, dict[int, Path]]:
    if not any(used.redraws_arms for used in screening.history):
        return None, {}
    stem = run.scratch / f"wrong-details-{digest(campaign.name)}"
    files = {j: stem.with_suffix(f".{j}") for j in range(len(campaign.interventions))}
    with reading(run.study, run.scratch) as con:
        for option, file in zip(campaign.interventions, files.values(), strict=True):
            write_parquet(con, f"from {screening.with_wrong_details(option.name)}", file)
        query = "select count(*) from scores where run_id = $run_id"
        offers = len(files) * fetch_value(con, query, run_id=screening.scores_run_id)
        # Where there are too many to weigh one by one, a bar on one intervention bars all.
        joined = " intersect " if is_tailored or offers <= limits.OFFERS else " union "
        write_parquet(con, joined.join(f"(from {parquet(f)})" for f in files.values()), stem)
        others = f"where entity_id not in (from {parquet(stem)}) limit 1"
        return stem, {
            j: file
            for j, file in files.items()
            if fetch_value(con, f"select true from {parquet(file)} {others}")
        }


def mark_left_out(
    con: Connection, exclusions: Exclusions, known_cases: str, taken: Sequence[Path], scratch: Path
) -> Path:
    """Write every scored entity with the reason to leave it out. `con` is on the results file.

    `taken` are the lists of the plan's earlier campaigns.
    """
    screening, eligible, file = exclusions.screening, exclusions.eligible, scratch / "left-out"
    query = sql.load(
        "plan/left_out",
        known_cases=known_cases,
        gone=screening.gone(),
        eligible=parquet(eligible) if eligible else NO_ONE,
        excluded=screening.opted_out(exclusions.exclusion_lists),
        erased=screening.erased(),
        refused=screening.refused(),
        wrong_details=parquet(exclusions.wrong_details) if exclusions.wrong_details else NO_ONE,
        cooling=screening.on_lists(exclusions.cooling),
        listed=screening.in_files(taken),
    )
    run_id, by_person = screening.scores_run_id, scratch / "left-out-by-person"
    write_parquet(con, query, file, run_id=run_id, has_condition=bool(eligible))
    if not screening.study.data.person:
        return file
    query = sql.load("plan/one_row_a_person")
    write_parquet(con, query, by_person, file=exactly(file), run_id=run_id)
    return by_person


def _warn_of_idle_cooldown(run: Run, scores: Scores) -> None:
    if any(
        earlier["flow"] == "plan" and earlier["scores_run_id"] not in (None, scores.run_id)
        for earlier in lookup(run.study, sql.load("store/runs"), run_id=None)
    ):
        run.warn(
            "No earlier list is recorded as used, so no one is in cool-down. `risklist export` "
            "records a list's use; if you take lists by SQL, run `risklist plan --use`."
        )
