"""Opens history, counts its labels and checks them."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from risklist import sql
from risklist.models.data.profile import fold_change
from risklist.settings.study import Settings
from risklist.tasks.checks.drift import graded
from risklist.tasks.checks.expectations import Check, enforce
from risklist.tasks.db import connect, value
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.ids import Labels, count_missing, count_repeats, entity_id, read_labels
from risklist.tasks.sources.study_sources import check_candidates, find_history
from risklist.tasks.sources.tables import Source, open_source
from risklist.tasks.sources.types.columns import read_columns
from risklist.tasks.store.results_file import lookup
from risklist.wording import percent

log = logging.getLogger(__name__)

SAMPLE_LIKE_RATE = 0.1


@dataclass(frozen=True)
class Counts:
    """The counts, and the SQL by which they were made."""

    labels: Labels
    population_rate: float
    missing_ids: int
    missing_times: int
    repeats: int
    entity_id: str
    observed_at: str | None
    is_settled: str


@step
def open_history(run: Run) -> Source:
    check_candidates(run.study)
    history = open_source(run.workspace, find_history(run.study))
    run.note(source=run.study.data.history, source_fingerprint=history.fingerprint)
    return history


@step
def count_labels(run: Run, history: Source) -> Counts:
    data, origin = run.study.data, history.origin
    id_name = origin.find(data.id) if data.id else None
    observed_at, is_settled = None, "true"
    with connect(history.workspace) as con:
        if data.time:
            name = origin.require(data.time, "data.time")
            observed_at = read_columns(con, history, {name: "date"})[name].reading
            span = sql.load("train/time_span", observed_at=observed_at, source=history.relation)
            if through := data.outcomes_through or value(con, span):
                last = through - timedelta(days=data.horizon_days)
                is_settled = f"({observed_at}::date <= {sql.literal(str(last))}::date)"
        label = origin.require(data.label, "data.label")
        labels = read_labels(con, history, label, data.positive, is_settled)
        key = [entity_id(history, id_name, as_stored=True), *filter(None, [observed_at])]
        counts = Counts(
            labels,
            data.population_rate or labels.cases / max(labels.cases + labels.controls, 1),
            missing_ids=count_missing(con, history, key[0]) if id_name else 0,
            missing_times=count_missing(con, history, observed_at) if observed_at else 0,
            repeats=count_repeats(con, history, key) if id_name else 0,
            entity_id=entity_id(history, id_name),
            observed_at=observed_at,
            is_settled=is_settled,
        )
    run.note(people=history.row_count, cases=labels.cases, unknown_labels=labels.unknown)
    if labels.is_understood:
        found = (labels.cases, labels.controls, labels.unknown)
        log.info(
            "History has %s cases, %s controls and %s unknown labels", *(f"{n:,}" for n in found)
        )
    return counts


@step
def check_labels(run: Run, history: Source, counts: Counts) -> None:
    empty = f"{history.origin.title} has no rows. Check data.history."
    checks = [Check("history_rows", history.row_count, empty, low=1)]
    if history.row_count:
        checks += _label_checks(run.study, counts)
        checks += id_checks(run.study, "history", counts.missing_ids, counts.repeats)
    enforce(run, "history", checks)
    is_declared = run.study.checks.prevalence or run.study.data.population_rate
    if not is_declared and counts.population_rate >= SAMPLE_LIKE_RATE:
        run.warn(
            f"{_rate_finding(run.study, counts)}, which looks like a sample's rate. If history "
            "is a case/control sample, set data.population_rate; if not, set checks.prevalence."
        )


def id_checks(study: Settings, role: str, missing: int, repeats: int) -> Iterator[Check]:
    data = study.data
    name = data.id or "entity_id"
    absent = f"{name} is missing in {missing:,} rows of {role}; every row needs one."
    yield Check(f"{role}_ids_present", missing, absent, high=0)
    mend = "Keep one row an entity"
    if role == "history":
        mend += " and time." if data.time else ", or set data.time if they are snapshots."
    repeated = f"{repeats:,} rows of {role} repeat another's {name}. {mend.rstrip('.')}."
    yield Check(f"{role}_ids_unique", repeats, repeated, high=0)


def positive_check(label: str, positive: str | None, labels: Labels) -> Check:
    mend = f"None is {positive!r}. Mend" if positive else "Name the one that means a case in"
    message = f"{label} has {labels.listed()}. {mend} data.positive."
    return Check("positive_label_known", labels.is_understood, message, low=1)


def _label_checks(study: Settings, counts: Counts) -> Iterator[Check]:
    data, labels = study.data, counts.labels
    if data.time:
        untimed = f"{data.time} is missing in {counts.missing_times:,} rows; every row needs one."
        yield Check("history_times_present", counts.missing_times, untimed, high=0)
    mend = "History needs both cases and controls."
    if len(labels.counts) > 2:
        mend = "If one means unknown, add it to read.missing."
    elif data.horizon_days:
        mend += " Rows within data.horizon_days of the last date count as unknown."
    values = f"{data.label} has {labels.listed()}; expected exactly two values. {mend}"
    yield Check("label_values", len(labels.counts), values, low=2, high=2)
    if len(labels.counts) != 2:
        return
    yield positive_check(data.label, data.positive, labels)
    if not labels.is_understood:
        return
    fewest = study.checks.min_cases
    mend = f"expected at least {fewest:,}. Add history, or lower checks.min_cases."
    for kind, found in (("cases", labels.cases), ("controls", labels.controls)):
        yield Check(f"enough_{kind}", found, f"History has {found:,} {kind}; {mend}", low=fewest)
    low, high = study.checks.prevalence or (0, 1)
    mend = "Check the labels, or widen checks.prevalence."
    if counts.population_rate > high and not data.population_rate:
        mend = "If history is already a case/control sample, set data.population_rate."
    outside = f"{_rate_finding(study, counts)}; expected {percent(low)} to {percent(high)}. {mend}"
    yield Check("prevalence", counts.population_rate, outside, low=low, high=high)
    yield from _prevalence_drift(study, counts)


def _rate_finding(study: Settings, counts: Counts) -> str:
    rate = percent(counts.population_rate)
    if study.data.population_rate:
        return f"data.population_rate is {rate}"
    return f"{study.data.label} is {counts.labels.positive} in {rate} of history"


def _prevalence_drift(study: Settings, counts: Counts) -> Iterator[Check]:
    """A declared rate cannot drift, and one that was counted for another label is no yardstick."""
    data = study.data
    earlier = lookup(
        study, sql.load("train/earlier_rate"), label=data.label, positive=data.positive
    )
    if earlier and not data.population_rate:
        rate, cases = earlier[0]["population_rate"], earlier[0]["cases"]
        error = math.sqrt(1 / cases + 1 / counts.labels.cases)
        change = fold_change(counts.population_rate, rate, log_error=error)
        finding = (
            f"{_rate_finding(study, counts)}; in the last training run it was {percent(rate)}."
        )
        yield from graded(study, "prevalence", change, finding, name="prevalence_drift")
