"""history ─ count ─ check ─ sample ─ fit ─ correct ─ evaluate ─► models, metrics, lift_strata"""

from datetime import date
from pathlib import Path

from risklist.tasks.checks.own_checks import check_expectations
from risklist.tasks.checks.own_expectations import find_expectations
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.study_flow import study_flow
from risklist.tasks.sources.source import Source
from risklist.tasks.store.lists import used_lists
from risklist.tasks.store.models import champion_of
from risklist.tasks.store.records import Results, RunFacts
from risklist.tasks.train.contacts import allow_for_contact
from risklist.tasks.train.current_model import find_current_model
from risklist.tasks.train.fitting import fit_candidates, warn_of_leaks
from risklist.tasks.train.history import check_labels, count_labels, read_history
from risklist.tasks.train.promotion import decide_promotion
from risklist.tasks.train.sampling import check_sample, draw_sample
from risklist.tasks.train.selection import select_model
from risklist.tasks.train.trial import check_randomised, control_sample, learn_trial, read_arms


@study_flow
def train(study: Path, accept_drift: bool = False, as_of: date | None = None) -> str:
    """Fit the study's candidates on its history and select one. Returns the run's id.

    With `as_of`, it learns only from what was known on that day.
    """
    settings = read_study(study, accept_drift=accept_drift)
    expectations = find_expectations(settings)
    with open_run(settings, "train") as run:
        history = read_history(run, as_of)
        check_expectations(run, expectations, "history", history)
        champion = champion_of(settings)
        used = used_lists(settings) if champion and settings.data.id else []
        resumed = run.resume(history.fingerprint, expectations, history.as_of, champion, used)
        publish(run, resumed or _train(run, history, has_lists=bool(used)))
    return run.run_id


def _train(run: Run, history: Source, *, has_lists: bool) -> Results:
    counts = count_labels(run, history)
    check_labels(run, history, counts)
    sample = draw_sample(run, history, counts)
    if trial := run.study.trial:
        arms = read_arms(run, trial, history, counts, sample)
        check_randomised(run, trial, arms)
        sample = control_sample(run, arms)
    elif has_lists:
        sample = allow_for_contact(run, history, sample)
    check_sample(run, sample)
    current = find_current_model(run, sample, history.as_of)
    warn_of_leaks(run, sample)
    fits = fit_candidates(run, sample)
    selection = select_model(run, sample, fits)
    learnt = learn_trial(run, trial, arms, selection.best) if trial else ()
    promotion = decide_promotion(run, sample, selection.best, current)
    facts = RunFacts(
        model_id=selection.best.model_id,
        as_of=history.as_of,
        source=run.study.data.history,
        source_fingerprint=history.fingerprint,
        people=counts.labels.cases + counts.labels.controls + counts.labels.unknown,
        cases=counts.labels.cases,
        unknown_labels=counts.labels.unknown,
    )
    return Results(facts, (sample.staged_ids, *selection.tables, *learnt), promotion=promotion)
