"""history ─ count ─ check ─ sample ─ fit ─ correct ─ evaluate ─► models, metrics, lift_strata"""

from datetime import date
from pathlib import Path

from risklist.tasks.checks.own_checks import check_expectations
from risklist.tasks.checks.own_expectations import columns_named, find_expectations
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.rows import History
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import check_candidates, read_study
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.study_flow import study_flow
from risklist.tasks.store.lists import used_lists
from risklist.tasks.store.models import champion_of
from risklist.tasks.store.records import Results, RunFacts
from risklist.tasks.train.contacted_rows import allow_for_contact
from risklist.tasks.train.current_model import features_named, find_current_model
from risklist.tasks.train.fitter import Fitter
from risklist.tasks.train.fitting import fit_candidates, warn_of_leaks
from risklist.tasks.train.history import check_labels, read_history
from risklist.tasks.train.promotion import decide_promotion
from risklist.tasks.train.sampling import Sample, check_sample, draw_sample
from risklist.tasks.train.selection import select_model
from risklist.tasks.train.trial import (
    Arms,
    check_randomised,
    control_sample,
    learn_trial,
    read_arms,
)


@study_flow
def train(study: Path, accept_drift: bool = False, as_of: date | None = None) -> str:
    """Fit the study's candidates on its history and select one. Returns the run's id.

    With `as_of`, it learns only from what was known on that day.
    """
    settings = read_study(study, accept_drift=accept_drift)
    expectations = find_expectations(settings)
    check_candidates(settings)
    with open_run(settings, "train") as run:
        champion, used = champion_of(settings), used_lists(settings)
        # With the champion's features too, so that the two models can be compared.
        also = [*columns_named(expectations), *features_named(champion)]
        history = read_history(run, open_past(settings, run.scratch), as_of, also)
        check_expectations(run, expectations, "history", history)
        resumed = run.resume(history.fingerprint, expectations, history.as_of, champion, used)
        publish(run, resumed or _train(run, history))
    return run.run_id


def sample_history(run: Run, history: History) -> tuple[Sample, Arms | None]:
    """The checked rows that the candidates learn from, and a trial's arms."""
    check_labels(run, history)
    sample, arms = draw_sample(run, history), None
    if trial := run.study.trial:
        arms = read_arms(run, trial, history, sample)
        check_randomised(run, trial, arms)
        sample = control_sample(run, arms)
    elif run.study.data.id and used_lists(run.study):
        sample = allow_for_contact(run, history, sample)
    check_sample(run, sample)
    return sample, arms


def _train(run: Run, history: History) -> Results:
    (sample, arms), labels, trial = sample_history(run, history), history.labels, run.study.trial
    current, fitter = find_current_model(run, sample, history), Fitter(run.study, sample)
    warn_of_leaks(run, fitter)
    selection = select_model(run, sample, fit_candidates(run, fitter))
    effects = learn_trial(run, trial, arms, selection.best) if trial and arms else ()
    promotion = decide_promotion(run, sample, selection.best, current)
    facts = RunFacts(
        model_id=selection.best.model_id,
        as_of=history.as_of,
        source=history.origin,
        source_fingerprint=history.fingerprint,
        people=labels.cases + labels.controls + labels.unknown,
        cases=labels.cases,
        unknown_labels=labels.unknown,
    )
    return Results(facts, (sample.staged_ids, *selection.tables, *effects), promotion=promotion)
