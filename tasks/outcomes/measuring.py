"""Sets outcomes that arrived later against an earlier run's risks and lists."""

import json
import logging
import math
from pathlib import Path

from risklist import sql
from risklist.errors import RisklistError, SettingsError, suggest
from risklist.models.campaigns.effects import Trial, effect_records, intention_to_treat
from risklist.models.evaluation.observed import observed_calibration, observed_strata
from risklist.tasks.checks.expectations import Check, enforce
from risklist.tasks.db import Connection, Record, connect, exactly, rows, write_parquet
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.ids import count_missing, count_repeats, entity_id, read_labels
from risklist.tasks.sources.study_sources import find_outcomes, id_column
from risklist.tasks.sources.tables import Source, open_source
from risklist.tasks.store.results_file import lookup, reading
from risklist.tasks.train.history import id_checks, positive_check
from risklist.wording import percent

log = logging.getLogger(__name__)

UNEVEN_KNOWLEDGE = 0.1
UNEVEN_ARMS = 0.02
MANY_RETURNED = 0.1
NAMED_RUNS = 12


def choose_scores(run: Run, run_id: str | None) -> Record:
    """By default, the scores behind the used list that awaits outcomes, or else the latest."""
    study = run.study
    found = {own["run_id"]: own for own in lookup(study, sql.load("results/scoring_runs"))}
    if not found:
        raise RisklistError(
            f"The study {study.name} has no scores yet. Run `risklist score` first."
        )
    if run_id and run_id not in found:
        raise SettingsError(f"{study.name} has no scoring run {run_id!r}. {suggest(run_id, found)}")
    used = [own for own in found.values() if own["is_used"]]
    waiting = [own for own in used if own["unknown_outcomes"] is None]
    if not run_id and len(waiting) > 1:
        # Outcomes arrive for the oldest first.
        listed = ", ".join(map(_dated, waiting[::-1][:NAMED_RUNS]))
        raise SettingsError(
            f"{len(waiting):,} scoring runs await outcomes; from the oldest on: {listed}. Name one "
            "with --scores."
        )
    chosen = found[run_id] if run_id else (waiting or used or list(found.values()))[0]
    if not chosen["has_scores"]:
        raise RisklistError(f"The scores of run {chosen['run_id']} were pruned.")
    if not run_id and not used and len(found) > 1:
        run.warn(
            "No list is recorded as used, so the outcomes are set against the latest scores, "
            f"{_dated(chosen)}. If the events came before those, name an earlier run with --scores."
        )
    return chosen


def _dated(scoring: Record) -> str:
    return f"{scoring['run_id']} ({scoring['finished_at']:%Y-%m-%d %H:%M})"


@step
def open_outcomes(run: Run, text: str | None, scores_run_id: str | None) -> tuple[Source, str]:
    scores = choose_scores(run, scores_run_id)
    log.info(
        "Matching outcomes to scoring run %s of %s",
        scores["run_id"],
        f"{scores['finished_at']:%Y-%m-%d}",
    )
    source = open_source(run.workspace, find_outcomes(run.study, text))
    for other in lookup(run.study, sql.load("results/runs"), run_id=None):
        is_same = other["flow"] == "outcomes" and other["source_fingerprint"] == source.fingerprint
        if (
            is_same
            and other["status"] == "succeeded"
            and other["scores_run_id"] != scores["run_id"]
        ):
            run.warn(
                f"The same outcomes were set against scoring run {other['scores_run_id']}, and now "
                f"against {scores['run_id']}. Check that they cover the time after this one."
            )
            break
    run.note(model_id=scores["model_id"], scores_run_id=scores["run_id"], people=scores["people"])
    run.note(source=text or run.study.data.outcomes, source_fingerprint=source.fingerprint)
    return source, scores["run_id"]


@step
def check_outcomes(run: Run, source: Source) -> Path:
    """Return a file of the known labels."""
    data, file = run.study.data, run.scratch / "labels.parquet"
    key = entity_id(source, id_column(run.study, source.origin))
    with connect(source.workspace) as con:
        labels = read_labels(
            con, source, source.origin.require(data.label, "data.label"), data.positive
        )
        missing, repeats = count_missing(con, source, key), count_repeats(con, source, [key])
        query = sql.load(
            "outcomes/labels", entity_id=key, is_case=labels.is_case, source=source.relation
        )
        write_parquet(con, query, file)
    source.require_unchanged()
    found = f"{data.label} in {source.origin.title} has {labels.listed()}"
    no_controls = (
        f"{found}. People who are not listed count as unknown, so list those with no event too."
    )
    checks = [
        Check("label_values", len(labels.counts), f"{found}; expected two values.", low=1, high=2),
        positive_check(data.label, data.positive, labels),
        Check("outcomes_controls", labels.controls, no_controls, low=1),
        *id_checks(run.study, "outcomes", missing, repeats),
    ]
    enforce(run, "outcomes", checks)
    return file


@step
def observe_strata(run: Run, labels: Path, scores_run_id: str) -> None:
    with reading(run.study, run.scratch) as con:
        values = {"run_id": scores_run_id, "file": exactly(labels)}
        groups = con.execute(sql.load("outcomes/groups"), values).df()
        scoring = rows(con, sql.load("results/runs"), study=run.study.name, run_id=scores_run_id)[0]
    scored, known = int(groups["scored"].sum()), int(groups["people"].sum())
    unmatched = (
        "No outcome has the id of a scored person. Check the ids' leading zeros, and --scores."
    )
    enforce(run, "matches", [Check("outcomes_matched", known, unmatched, low=1)])
    run.note(cases=int(groups["events"].sum()), unknown_labels=scored - known)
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
    run.stage_rows("lift_strata", strata.assign(**marks))
    run.stage_rows("calibration", observed_calibration(groups).assign(**marks))


@step
def measure_effects(run: Run, labels: Path, scores_run_id: str) -> None:
    effects: list[Record] = []
    with reading(run.study, run.scratch) as con:
        values = {"study": run.study.name, "scores_run_id": scores_run_id}
        used = rows(con, sql.load("plan/used_lists"), study=run.study.name)
        trials = sql.load("outcomes/trials")
        for own in rows(con, trials, scores_run_id=scores_run_id, file=exactly(labels)):
            name = own["campaign"]
            earlier = rows(con, sql.load("outcomes/earlier_trials"), campaign=name, **values)
            unused = f"No list of {name} on these scores is recorded as used"
            # A list that was never worked has no effect, and would dilute that of the others.
            if plans := {row["run_id"] for row in used if row["campaign"] == name}:
                earlier = [row for row in earlier if row["plan_run_id"] in plans]
                if own["plan_run_id"] not in plans:
                    run.warn(f"{unused}, so no effect is measured.")
                    continue
            else:
                run.warn(f"{unused}, so the last one is taken.")
            _warn_of_uneven_arms(run, own)
            _warn_of_shared_events(con, run, own, earlier)
            effects += effect_records(own, earlier)
    run.stage_rows("effects", effects)


def _warn_of_shared_events(con: Connection, run: Run, own: Record, earlier: list[Record]) -> None:
    """Pooling takes the lists to be independent, which they are not if they count one event."""
    if not earlier:
        return
    returned = rows(
        con,
        sql.load("outcomes/returned"),
        campaign=own["campaign"],
        run_id=own["plan_run_id"],
        others=[row["plan_run_id"] for row in earlier],
        days=run.study.data.horizon_days or math.inf,
    )[0]
    if returned["people"] > MANY_RETURNED * (own["contacted"] + own["controls"]):
        run.warn(
            f"{returned['people']:,} people on this list of {own['campaign']} are on another of "
            f"its lists, as little as {returned['days']:,} days apart. If outcomes cover more days "
            "than that, their events count twice and the pooled interval is too narrow."
        )


def _warn_of_uneven_arms(run: Run, own: Record) -> None:
    """Unknown outcomes do no harm only if they fall on both arms alike."""
    known = Trial(
        contact_people=own["contacted"],
        contact_events=own["contact_people"],
        control_people=own["controls"],
        control_events=own["control_people"],
    )
    gap = intention_to_treat([known])
    if gap and (gap.low > UNEVEN_ARMS or gap.high < -UNEVEN_ARMS):
        run.warn(
            f"Outcomes are known for {percent(known.contact_events / known.contact_people)} of the "
            f"contact arm of {own['campaign']} but "
            f"{percent(known.control_events / known.control_people)} of its control arm, so the "
            "effect may be biased."
        )
