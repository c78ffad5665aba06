"""Did contact help? Each list's arms are compared, and pooled with the campaign's other lists."""

import math
from pathlib import Path

from risklist import sql
from risklist.models.campaigns.arm_comparison import ArmCounts, effect_record, intention_to_treat
from risklist.tasks.db import Connection, Record, define_view, fetch_all, parquet
from risklist.tasks.outcomes.rounds import Round
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.lists import fetch_lists
from risklist.tasks.store.results_file import reading
from risklist.wording import percent

UNEVEN_ARMS = 0.02
MANY_RETURNED = 0.1


@step
def measure_effects(run: Run, known: Path, found: Round, lists: list[Record]) -> tuple[Path, ...]:
    effects, goal = list[Record](), run.study.data.goal
    with reading(run.study, run.scratch) as con:
        define_view(con, "known", parquet(known))
        trials = [row for row in lists if row["controls"] and row["contacted"]]
        trials += _unused_trials(con, run, found)
        for trial in trials:
            _warn_of_uneven_arms(run, trial)
            effects.append(effect_record([trial], scope="run", goal=goal))
        for name in dict.fromkeys(trial["campaign"] for trial in trials):
            measured = [trial for trial in trials if trial["campaign"] == name]
            pool = _pool(con, run, found, measured)
            effects.append(effect_record(pool, scope="pooled", goal=goal))
    return run.stage_tables({"effects": effects})


def _unused_trials(con: Connection, run: Run, found: Round) -> list[Record]:
    """The last plan stands in for a list, but only of a campaign that has never recorded one."""
    used, trials = fetch_lists(con, run.study.name), []
    query = sql.load("outcomes/unused_trials")
    for trial in fetch_all(con, query, scores_run_id=found.scoring.run_id):
        scores = {other.scores_run_id for other in used if other.campaign == trial["campaign"]}
        unused = f"No list of {trial['campaign']} on these scores is recorded as used"
        if not scores:
            run.warn(f"{unused}, so the last one is taken.")
            trials.append(trial)
        elif found.scoring.run_id not in scores:
            # A list that was never worked has no effect, and would dilute that of the others.
            run.warn(f"{unused}, so no effect is measured.")
    return trials


def _pool(con: Connection, run: Run, found: Round, measured: list[Record]) -> list[Record]:
    """Every measured list of a campaign, but for those made again from the same scores and day."""
    campaign = {"study": run.study.name, "campaign": measured[0]["campaign"]}
    earlier = fetch_all(con, sql.load("outcomes/earlier_trials"), **campaign)
    if not measured[0]["list_id"]:
        return [row for row in earlier if row["scores_run_id"] != found.scoring.run_id] + measured
    pool = {row["list_id"]: row for row in [*earlier, *measured] if row["list_id"]}
    overlaps = fetch_all(con, sql.load("outcomes/overlaps"), list_ids=list(pool), **campaign)
    for pair in overlaps:
        if pair["has_same_scores"] and not pair["days"]:
            pool.pop(pair["earlier_id"], None)
    for trial in measured:
        near = [
            pair
            for pair in overlaps
            if trial["list_id"] in (ids := {pair["earlier_id"], pair["later_id"]})
            and ids <= pool.keys()
            and pair["days"] < (run.study.data.horizon_days or math.inf)
        ]
        _warn_of_shared_events(run, trial, near)
    return list(pool.values())


def _warn_of_shared_events(run: Run, trial: Record, overlaps: list[Record]) -> None:
    """Pooling takes the lists to be independent, which they are not if they count one event."""
    people = max((pair["people"] for pair in overlaps), default=0)
    if people > MANY_RETURNED * (trial["contacted"] + trial["controls"]):
        run.warn(
            f"{people:,} people on list {trial['list_id']} of {trial['campaign']} are on another "
            f"of its lists, as little as {min(pair['days'] for pair in overlaps):,} days apart. If "
            "outcomes cover more days than that, their events count twice and the pooled interval "
            "is too narrow."
        )


def _warn_of_uneven_arms(run: Run, trial: Record) -> None:
    """Unknown outcomes do no harm only if they fall on both arms alike."""
    known = ArmCounts(
        contact_people=trial["contacted"],
        contact_events=trial["contact_people"],
        control_people=trial["controls"],
        control_events=trial["control_people"],
    )
    gap = intention_to_treat([known])
    if gap and (gap.low > UNEVEN_ARMS or gap.high < -UNEVEN_ARMS):
        run.warn(
            f"Outcomes are known for {percent(known.contact_events / known.contact_people)} of the "
            f"contact arm of {trial['campaign']} but "
            f"{percent(known.control_events / known.control_people)} of its control arm, so the "
            "effect may be biased."
        )
