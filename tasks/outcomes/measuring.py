"""Sets outcomes that arrived later against an earlier run's risks and lists."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from risklist import sql
from risklist.models.campaigns.effects import Trial, effect_records, intention_to_treat
from risklist.models.evaluation.observed import observed_calibration, observed_strata
from risklist.tasks.checks.expectations import Check, enforce
from risklist.tasks.db import Connection, Record, exactly, fetch_all, fetch_frame
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.lists import used_lists
from risklist.tasks.store.results_file import reading
from risklist.wording import percent

UNEVEN_KNOWLEDGE = 0.1
UNEVEN_ARMS = 0.02
MANY_RETURNED = 0.1


@dataclass(frozen=True)
class Observed:
    tables: tuple[Path, ...]
    cases: int
    unknown: int


@step
def observe_strata(run: Run, labels: Path, scores_run_id: str) -> Observed:
    with reading(run.study, run.scratch) as con:
        values = {"run_id": scores_run_id, "file": exactly(labels)}
        groups = fetch_frame(con, sql.load("outcomes/groups"), **values)
        scoring = fetch_all(
            con, sql.load("store/runs"), study=run.study.name, run_id=scores_run_id
        )[0]
    scored, known = int(groups["scored"].sum()), int(groups["people"].sum())
    unmatched = (
        "No outcome has the id of a scored person. Check the ids' leading zeros, and --scores."
    )
    enforce(run, "matches", [Check("outcomes_matched", known, unmatched, low=1)])
    strata = observed_strata(groups, json.loads(scoring["settings"])["scoring"]["strata"])
    top = groups[groups["scored"].cumsum() - groups["scored"] < 0.1 * scored]
    known_at_top = top["people"].sum() / top["scored"].sum()
    if abs(known_at_top / (known / scored) - 1) > UNEVEN_KNOWLEDGE and known > 100:
        run.warn(
            f"Outcomes are known for {percent(known_at_top)} of the top tenth but "
            f"{percent(known / scored)} of everyone. Observed lift and recall do not describe the "
            "population."
        )
    marks = {"model_id": scoring["model_id"], "basis": "observed"}
    frames = {"lift_strata": strata, "calibration": observed_calibration(groups)}
    tables = run.stage_tables({name: frame.assign(**marks) for name, frame in frames.items()})
    return Observed(tables, cases=int(groups["events"].sum()), unknown=scored - known)


@step
def measure_effects(run: Run, labels: Path, scores_run_id: str) -> tuple[Path, ...]:
    effects: list[Record] = []
    used = used_lists(run.study)
    with reading(run.study, run.scratch) as con:
        values = {"study": run.study.name, "scores_run_id": scores_run_id}
        trials = sql.load("outcomes/trials")
        for trial in fetch_all(con, trials, scores_run_id=scores_run_id, file=exactly(labels)):
            name = trial["campaign"]
            earlier = fetch_all(con, sql.load("outcomes/earlier_trials"), campaign=name, **values)
            unused = f"No list of {name} on these scores is recorded as used"
            # A list that was never worked has no effect, and would dilute that of the others.
            if plans := {other.plan_run_id for other in used if other.campaign == name}:
                earlier = [row for row in earlier if row["plan_run_id"] in plans]
                if trial["plan_run_id"] not in plans:
                    run.warn(f"{unused}, so no effect is measured.")
                    continue
            else:
                run.warn(f"{unused}, so the last one is taken.")
            _warn_of_uneven_arms(run, trial)
            _warn_of_shared_events(con, run, trial, earlier)
            effects += effect_records(trial, earlier)
    return run.stage_tables({"effects": effects})


def _warn_of_shared_events(con: Connection, run: Run, trial: Record, earlier: list[Record]) -> None:
    """Pooling takes the lists to be independent, which they are not if they count one event."""
    if not earlier:
        return
    returned = fetch_all(
        con,
        sql.load("outcomes/returned"),
        campaign=trial["campaign"],
        run_id=trial["plan_run_id"],
        others=[row["plan_run_id"] for row in earlier],
        days=run.study.data.horizon_days or math.inf,
    )[0]
    if returned["people"] > MANY_RETURNED * (trial["contacted"] + trial["controls"]):
        run.warn(
            f"{returned['people']:,} people on this list of {trial['campaign']} are on another of "
            f"its lists, as little as {returned['days']:,} days apart. If outcomes cover more days "
            "than that, their events count twice and the pooled interval is too narrow."
        )


def _warn_of_uneven_arms(run: Run, trial: Record) -> None:
    """Unknown outcomes do no harm only if they fall on both arms alike."""
    known = Trial(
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
