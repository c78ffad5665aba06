"""train, score and count, for each past day ─► backtests, backtest_gains"""

import logging
import time
from datetime import date
from pathlib import Path

from risklist.errors import CheckError
from risklist.flows.training import sample_history
from risklist.tasks.backtest.days import (
    QuietRun,
    choose_days,
    find_days,
    lists_a_model,
    lists_within,
    untrained_days,
    without_details,
)
from risklist.tasks.backtest.listing import (
    Listed,
    Trained,
    list_day,
    show_progress,
    stage_backtest,
    time_left,
)
from risklist.tasks.backtest.studies import for_replay, require_replayable
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.past import Past
from risklist.tasks.runs.artifacts import with_progress
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import check_candidates, read_study
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.study_flow import study_flow
from risklist.tasks.store.backtests import MOST_LINES
from risklist.tasks.store.lists import used_lists
from risklist.tasks.store.records import Results, RunFacts
from risklist.tasks.train.fitter import Fitter
from risklist.tasks.train.fitting import fit_best, warn_of_leaks
from risklist.tasks.train.history import read_history

log = logging.getLogger(__name__)


@study_flow
def backtest(
    study: Path,
    top: int,
    from_day: date | None = None,
    to_day: date | None = None,
    retrain_every: int | None = None,
) -> str:
    """List the `top` people on each past day, from what was known then. Returns the run's id.

    Both `from_day` and `to_day` are included; by default, the last 12 days whose outcomes are
    known, or three months of daily lists. A model serves for `retrain_every` lists: by default
    one, or a month of daily ones. The champion and the lists are left alone.
    """
    settings = read_study(study)
    require_replayable(settings, top=top, retrain_every=retrain_every)
    check_candidates(settings)
    with open_run(settings, "backtest") as run:
        run.open_stage(run.run_id)
        replaying = Run(for_replay(settings), run.flow, run.run_id)
        labelled = find_days(run, past := open_past(replaying.study, run.scratch))
        days = choose_days(labelled, first=from_day, last=to_day)
        if to_day and to_day > labelled[-1]:
            log.info("The last day whose outcomes are known is %s", labelled[-1])
        if contacted := lists_within(used_lists(settings), days, past.event):
            run.warn(contacted)
        serves = retrain_every or lists_a_model(labelled)
        listed = _replay(replaying, past, days, top=top, retrain_every=serves)
        publish(run, Results(RunFacts(source=past.origin), stage_backtest(run, listed)))
    return run.run_id


def _replay(
    run: Run, past: Past, days: list[date], *, top: int, retrain_every: int
) -> list[Listed]:
    """A day that cannot be trained on keeps the model before it, as a schedule would."""
    trained, uses = None, 0
    listed: list[Listed] = []
    failures: dict[date, str] = {}
    for done, day in enumerate(
        with_progress(days, total=len(days), description="Days replayed"), 1
    ):
        began = time.monotonic()
        with without_details():
            if not trained or uses >= retrain_every:
                log.info("Training as of %s", day)
                try:
                    trained, uses = _train(run, past, day, done + retrain_every > len(days)), 0
                except CheckError as error:
                    failures[day] = str(error)
            if not trained:
                continue
            fitted = time.monotonic()
            listed.append(list_day(run, past, day, trained, top=top))
        uses += 1
        if len(days) <= MOST_LINES or uses == 1 or done == len(days):
            show_progress(listed[-1], done=done, days=len(days))
        if len(listed) == 1 and (left := len(days) - done):
            training, listing = fitted - began, time.monotonic() - fitted
            log.info("%s", time_left(left, retrain_every, training=training, listing=listing))
    for text in untrained_days(failures, first_listed=listed[0].as_of if listed else None):
        run.warn(text)
    return listed


def _train(run: Run, past: Past, day: date, is_last: bool) -> Trained:
    run = run if is_last else QuietRun(run.study, run.flow, run.run_id)
    sample, _ = sample_history(run, read_history(run, past, day))
    fitter = Fitter(run.study, sample)
    if is_last:
        warn_of_leaks(run, fitter)
    return Trained(day, *fit_best(run, fitter), sample.rules)
