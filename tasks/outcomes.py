"""Sets outcomes that arrived later against an earlier run's risks and lists."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from risklist import sql
from risklist.errors import RisklistError, SettingsError, suggest
from risklist.models.effects import Trial, intention_to_treat, people_per_arm
from risklist.models.observed import observed_calibration, observed_strata
from risklist.study import Study
from risklist.tasks.checks import Check, enforce
from risklist.tasks.history import id_checks, positive_check
from risklist.tasks.identity import count_missing, count_repeats, entity_id, read_labels
from risklist.tasks.inputs import find_outcomes, id_column
from risklist.tasks.results_file import lookup, reading
from risklist.tasks.run import Run
from risklist.tasks.sources import Source, open_source
from risklist.tasks.step import step
from risklist.tasks.warehouse import Row, connect, exactly, rows, write_parquet
from risklist.wording import effect_verdict, percent

log = logging.getLogger(__name__)

ARMS = ("contact_people", "contact_events", "control_people", "control_events")
UNEVEN_KNOWLEDGE = 0.1


def choose_scores(study: Study, run_id: str | None) -> Row:
    """By default, the scores behind the used list that awaits outcomes, or else the latest."""
    runs = {run["run_id"]: run for run in lookup(study, sql.load("results/scoring_runs"))}
    if not runs:
        raise RisklistError(
            f"The study {study.name} has no scores yet. Run `risklist score` first."
        )
    if run_id and run_id not in runs:
        raise SettingsError(f"{study.name} has no scoring run {run_id!r}. {suggest(run_id, runs)}")
    used = [run for run in runs.values() if run["is_used"]]
    waiting = [run for run in used if run["unknown_outcomes"] is None]
    if not run_id and len(waiting) > 1:
        listed = ", ".join(
            f"{run['run_id']} ({run['finished_at']:%Y-%m-%d %H:%M})" for run in waiting[:12]
        )
        raise SettingsError(
            f"Several scoring runs await outcomes: {listed}. Name one with --scores."
        )
    chosen = runs[run_id] if run_id else (waiting or used or list(runs.values()))[0]
    if not chosen["has_scores"]:
        raise RisklistError(f"The scores of run {chosen['run_id']} were pruned.")
    return chosen


@step
def open_outcomes(run: Run, text: str | None, scores_run_id: str | None) -> tuple[Source, str]:
    scores = choose_scores(run.study, scores_run_id)
    log.info(
        "Matching outcomes to scoring run %s of %s",
        scores["run_id"],
        f"{scores['finished_at']:%Y-%m-%d}",
    )
    source = open_source(run.workspace, find_outcomes(run.study, text))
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
            f"Outcomes are known for {percent(known_at_top)} of the top tenth but {percent(known / scored)} "
            "of everyone. Observed precision holds; observed lift and recall do not describe the population."
        )
    marks = {"model_id": scoring["model_id"], "basis": "observed"}
    run.stage_rows("lift_strata", strata.assign(**marks))
    run.stage_rows("calibration", observed_calibration(groups).assign(**marks))


@step
def measure_effects(run: Run, labels: Path, scores_run_id: str) -> None:
    effects: list[Row] = []
    with reading(run.study, run.scratch) as con:
        for own in rows(
            con, sql.load("outcomes/trials"), scores_run_id=scores_run_id, file=exactly(labels)
        ):
            if not own.pop("is_used"):
                run.warn(
                    f"No list of {own['campaign']} on these scores is recorded as used, so the last one is taken."
                )
            values = {
                "study": run.study.name,
                "scores_run_id": scores_run_id,
                "campaign": own["campaign"],
            }
            effects += _effects(own, rows(con, sql.load("outcomes/earlier_trials"), **values))
    run.stage_rows("effects", effects)


def _effects(this: Row, earlier: list[Row]) -> Iterator[Row]:
    for scope, lists in (("run", [this]), ("pooled", [*earlier, this])):
        trials = [Trial(**{key: own[key] for key in ARMS}) for own in lists]
        weights = (
            [trial.weight for trial in trials]
            if any(t.weight for t in trials)
            else [1] * len(trials)
        )
        rate, drop = (
            sum(weight * own[key] for weight, own in zip(weights, lists, strict=True))
            / sum(weights)
            for key in ("assumed_rate", "assumed_rate_drop")
        )
        verdict = "Too few people to tell: one arm has no known outcome."
        if effect := intention_to_treat(trials):
            verdict = effect_verdict(low=effect.low, high=effect.high, assumed=drop)
        if verdict.startswith("Too few") and drop:
            needed = float(f"{people_per_arm(risk=rate, drop=drop):.2g}")
            verdict += f" The assumed effect takes about {needed:,.0f} people an arm to show."
        yield {
            "campaign": this["campaign"],
            "scope": scope,
            "plan_run_id": this["plan_run_id"] if scope == "run" else None,
            "lists": len(lists),
            **{key: sum(own[key] for own in lists) for key in (*ARMS, "unknown_people")},
            **dict(
                zip(
                    ("rate_drop", "rate_drop_low", "rate_drop_high"),
                    effect or [None] * 3,
                    strict=True,
                )
            ),
            "assumed_rate_drop": drop,
            "assumed_rate": rate,
            "verdict": verdict,
        }
