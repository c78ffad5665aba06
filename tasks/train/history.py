"""Opens history, counts its labels and checks them."""

import json
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from risklist import sql
from risklist.models.data.profile import fold_change
from risklist.settings.study import Settings
from risklist.tasks.checks.drift_limits import graded, run_to_measure_from
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.checks.ids_and_labels import id_checks, positive_check
from risklist.tasks.checks.stalls import stall_checks
from risklist.tasks.db import Record, connect, define_view, fetch_all
from risklist.tasks.past.dated_rows import day_literal
from risklist.tasks.past.labels import Labels, read_labels
from risklist.tasks.past.study_sources import open_history
from risklist.tasks.past.timeline.building import SampledHistory
from risklist.tasks.runs.preflight import check_candidates
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.identity.ids import IdFaults
from risklist.tasks.sources.source import Source
from risklist.tasks.store.models import champion_of
from risklist.tasks.store.results_file import lookup
from risklist.wording import percent

log = logging.getLogger(__name__)

SAMPLE_LIKE_RATE = 0.1


@dataclass(frozen=True)
class Counts:
    labels: Labels
    population_rate: float
    id_faults: IdFaults
    missing_times: int
    is_settled: str  # SQL: whether the row's horizon has passed.


@step
def read_history(run: Run, as_of: date | None = None) -> Source:
    check_candidates(run.study)
    # A timeline builds the champion's features too, so that the two models can be compared.
    champion = run.study.timeline and champion_of(run.study)
    also = [feature["name"] for feature in json.loads(champion["features"])] if champion else []
    history = open_history(run.study, run.workspace, as_of, also)
    for text in history.warnings:
        run.warn(text)
    return history


@step
def count_labels(run: Run, history: Source) -> Counts:
    if isinstance(history, SampledHistory):
        return _counts(run.study, history.labels, IdFaults(), 0, "true")
    data, is_settled, missing_times = run.study.data, "true", 0
    with connect(history.workspace) as con:
        if history.observed_at:
            define_view(con, "times", history.relation, observed_at=history.observed_at)
            span = fetch_all(con, sql.load("train/time_span"))[0]
            missing_times = span["missing_times"]
            if through := data.outcomes_through or span["last_day"]:
                last = through - timedelta(days=data.horizon_days)
                if history.as_of:
                    last = min(last, history.as_of - timedelta(days=max(data.horizon_days, 1)))
                is_settled = f"({history.observed_at}::date <= {day_literal(last)})"
        label = history.location.require(data.label, "data.label")
        labels = read_labels(con, history, label, data.positive, is_settled)
        id_faults = history.id_faults(con)
    return _counts(run.study, labels, id_faults, missing_times, is_settled)


def _counts(
    study: Settings, labels: Labels, id_faults: IdFaults, missing_times: int, is_settled: str
) -> Counts:
    if labels.is_understood:
        found = (f"{count:,}" for count in (labels.cases, labels.controls, labels.unknown))
        log.info("History has %s cases, %s controls and %s unknown labels", *found)
    rate = study.data.population_rate or labels.cases / max(labels.cases + labels.controls, 1)
    return Counts(labels, rate, id_faults, missing_times, is_settled)


@step
def check_labels(run: Run, history: Source, counts: Counts) -> None:
    data, empty = run.study.data, f"{history.title} has no rows. Check data.history."
    checks = [Check("history_rows", history.row_count, empty, low=1)]
    if history.row_count:
        event = {"label": data.label, "positive": data.positive}
        earlier = lookup(run.study, sql.load("train/earlier_rate"), **event)
        checks += label_checks(run.study, counts, earlier)
        checks += id_checks(data, "history", counts.id_faults)
    if isinstance(history, SampledHistory):
        # Labels stop where the predicted events do, so training can go on.
        checks += stall_checks(run.study.checks.drift, history.silences, may_fail=False)
    enforce(run, "history", checks)
    is_declared = run.study.checks.prevalence or run.study.data.population_rate
    if not is_declared and not run.study.timeline and counts.population_rate >= SAMPLE_LIKE_RATE:
        run.warn(
            f"{_rate_finding(run.study, counts)}, which looks like a sample's rate. If history "
            "is a case/control sample, set data.population_rate; if not, set checks.prevalence."
        )


def label_checks(study: Settings, counts: Counts, earlier: list[Record]) -> Iterator[Check]:
    """`earlier` are the runs that counted this label, from the last back."""
    data, labels = study.data, counts.labels
    if data.time:
        untimed = f"{data.time} is missing in {counts.missing_times:,} rows; every row needs one."
        yield Check("history_times_present", counts.missing_times, untimed, high=0)
    fix = "History needs both cases and controls."
    if len(labels.counts) > 2:
        fix = "If one means unknown, add it to read.missing."
    elif data.horizon_days:
        fix += " Rows within data.horizon_days of the last date count as unknown."
    if study.timeline:
        fix = "History needs both cases and controls: check [timeline] and data.horizon_days."
    values = f"{data.label} has {labels.listed()}; expected exactly two values. {fix}"
    yield Check("label_values", len(labels.counts), values, low=2, high=2)
    if len(labels.counts) != 2:
        return
    yield positive_check(data, labels)
    if not labels.is_understood:
        return
    fewest = study.checks.min_cases
    fix = f"expected at least {fewest:,}. Add history, or lower checks.min_cases."
    for kind, found in (("cases", labels.cases), ("controls", labels.controls)):
        yield Check(f"enough_{kind}", found, f"History has {found:,} {kind}; {fix}", low=fewest)
    low, high = study.checks.prevalence or (0, 1)
    fix = "Check the labels, or widen checks.prevalence."
    if counts.population_rate > high and not data.population_rate and not study.timeline:
        fix = "If history is already a case/control sample, set data.population_rate."
    outside = f"{_rate_finding(study, counts)}; expected {percent(low)} to {percent(high)}. {fix}"
    band = study.checks.prevalence or (None, None)
    yield Check("prevalence", counts.population_rate, outside, *band)
    # A declared rate cannot drift.
    if earlier and not data.population_rate:
        changes = [
            fold_change(
                counts.population_rate,
                run["population_rate"],
                log_error=math.sqrt(1 / run["cases"] + 1 / labels.cases),
            )
            for run in earlier
        ]
        back = run_to_measure_from("prevalence", changes, [run["change_found"] for run in earlier])
        when = f"{back + 1} training runs ago" if back else "in the last training run"
        change, rate = changes[back], earlier[back]["population_rate"]
        finding = f"{_rate_finding(study, counts)}; {when} it was {percent(rate)}."
        yield from graded(
            study.checks.drift, "prevalence", change, finding, name="prevalence_drift"
        )


def _rate_finding(study: Settings, counts: Counts) -> str:
    rate = percent(counts.population_rate)
    if study.data.population_rate:
        return f"data.population_rate is {rate}"
    return f"{study.data.label} is {counts.labels.positive} in {rate} of history"
