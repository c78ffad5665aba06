"""Opens history, and checks its labels."""

import logging
import math
from collections.abc import Collection, Iterator
from datetime import date

from risklist import sql
from risklist.models.data.profile import fold_change
from risklist.settings.study import Settings
from risklist.tasks.checks.drift_limits import graded, run_to_measure_from
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.checks.ids_and_labels import id_checks, positive_check
from risklist.tasks.checks.settling_checks import settling_checks
from risklist.tasks.checks.stalls import stall_checks
from risklist.tasks.db import Connection, Record, connect
from risklist.tasks.past.event import Event
from risklist.tasks.past.past import Past
from risklist.tasks.past.repeated_people import find_person_column
from risklist.tasks.past.rows import History
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.identity.repeated_rows import refuse_repeats
from risklist.tasks.store.results_file import lookup
from risklist.wording import percent

log = logging.getLogger(__name__)

SAMPLE_LIKE_RATE = 0.1


@step
def read_history(run: Run, past: Past, as_of: date | None, also: Collection[str] = ()) -> History:
    """`also` names columns to have beside the study's own."""
    history = past.history(as_of, also)
    for text in history.warnings:
        run.warn(text)
    return history


@step
def check_labels(run: Run, history: History) -> None:
    study, labels = run.study, history.labels
    if labels.is_understood:
        found = (f"{count:,}" for count in (labels.cases, labels.controls, labels.unknown))
        log.info("History has %s cases, %s controls and %s unknown labels", *found)
    empty = f"{history.title} has no rows. Check data.history."
    checks = [Check("history_rows", history.row_count, empty, low=1)]
    if history.row_count:
        runs, event = lookup(study, sql.load("train/earlier_rate")), Event.of(study)
        earlier = [row for row in runs if Event.of_run(row["settings"]) == event]
        checks += label_checks(study, history, earlier)
        with connect(history.workspace) as con:
            if not history.id_name:
                refuse_repeats(con, history)
            checks += id_checks(study.data, "history", history.id_faults(con))
            checks += _person_checks(con, study, history)
    # Labels stop where the predicted events do, so training can go on.
    checks += stall_checks(study.checks.drift, history.silences, may_fail=False)
    enforce(run, "history", checks)
    is_unchecked = _may_be_sample(study, history) and not study.checks.prevalence
    if is_unchecked and history.population_rate >= SAMPLE_LIKE_RATE:
        run.warn(
            f"{_rate_finding(study, history)}, which looks like a sample's rate. If history "
            "is a case/control sample, set data.population_rate; if not, set checks.prevalence."
        )


def _person_checks(con: Connection, study: Settings, history: History) -> Iterator[Check]:
    """Only lists are at stake. A column that is ignored or taken as a code has been decided on."""
    data, location = study.data, history.location
    if data.person or not study.campaigns:
        return
    decided = {*map(location.find, (study.label, *data.ignore, *data.categorical))}
    names = [name for name in location.types if name not in decided]
    if name := find_person_column(con, history, history.id_name, names):
        repeats = (
            f"{name} names a person and repeats, so one person could be listed several times. Set "
            f'data.person = "{name}". To list each row on its own, add it to data.ignore instead.'
        )
        yield Check("history_person_named", 0, repeats, low=1)


def _may_be_sample(study: Settings, history: History) -> bool:
    """Whether the user may have sampled its rows without saying so."""
    return not study.data.population_rate and not history.is_drawn


def label_checks(study: Settings, history: History, earlier: list[Record]) -> Iterator[Check]:
    """`earlier` are the runs that counted this label, from the last back."""
    data, labels = study.data, history.labels
    if data.time:
        untimed = f"{data.time} is missing in {history.missing_times:,} rows; every row needs one."
        yield Check("history_times_present", history.missing_times, untimed, high=0)
    fix = f"History needs both cases and controls. {history.label_advice}".strip()
    if labels.kinds > 2:
        fix = labels.too_many()
    values = f"{study.label} has {labels.listed()}; expected exactly two values. {fix}"
    yield Check("label_values", labels.kinds, values, low=2, high=2)
    if labels.kinds != 2:
        return
    yield positive_check(data, labels)
    if not labels.is_understood:
        return
    yield from settling_checks(study, history.shortfall)
    fewest = study.checks.min_cases
    fix = f"expected at least {fewest:,}. Add history, or lower checks.min_cases."
    for kind, found in (("cases", labels.cases), ("controls", labels.controls)):
        yield Check(f"enough_{kind}", found, f"History has {found:,} {kind}; {fix}", low=fewest)
    low, high = study.checks.prevalence or (0, 1)
    fix = "Check the labels, or widen checks.prevalence."
    if history.population_rate > high and _may_be_sample(study, history):
        fix = "If history is already a case/control sample, set data.population_rate."
    outside = f"{_rate_finding(study, history)}; expected {percent(low)} to {percent(high)}. {fix}"
    band = study.checks.prevalence or (None, None)
    yield Check("prevalence", history.population_rate, outside, *band)
    # A declared rate cannot drift.
    if earlier and not data.population_rate:
        changes = [
            fold_change(
                history.population_rate,
                run["population_rate"],
                log_error=math.sqrt(1 / run["cases"] + 1 / labels.cases),
            )
            for run in earlier
        ]
        back = run_to_measure_from("prevalence", changes, [run["change_found"] for run in earlier])
        when = f"{back + 1} training runs ago" if back else "in the last training run"
        change, rate = changes[back], earlier[back]["population_rate"]
        finding = f"{_rate_finding(study, history)}; {when} it was {percent(rate)}."
        yield from graded(
            study.checks.drift, "prevalence", change, finding, name="prevalence_drift"
        )


def _rate_finding(study: Settings, history: History) -> str:
    rate = percent(history.population_rate)
    if study.data.population_rate:
        return f"data.population_rate is {rate}"
    return f"{study.label} is {history.labels.positive} in {rate} of history"
