"""a used list + what happened ─► list_outcomes, list_results, lift_strata, effects, health"""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from risklist.tasks.outcomes.arrivals import read_outcomes
from risklist.tasks.outcomes.effects import measure_lists
from risklist.tasks.outcomes.from_events import find_due
from risklist.tasks.outcomes.model_health import check_health
from risklist.tasks.outcomes.observing import observe
from risklist.tasks.outcomes.rounds import Due, Request
from risklist.tasks.past.opening import open_past
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.lock import lasting_scratch
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.study_flow import study_flow
from risklist.tasks.store.models import require_champion
from risklist.tasks.store.records import Results, RunFacts


@study_flow
def outcomes(
    study: Path,
    source: str | None = None,
    scores_run_id: str | None = None,
    list_id: str | list[str] | None = None,
    replace: bool = False,
    as_of: date | None = None,
) -> str:
    """Record what happened to the people of a used list, and measure it. Returns the run's id.

    `source` replaces data.outcomes. `list_id` names the lists, by id or by day. It is needed once
    there are lists for several days, unless each row names its own. The outcomes are added to
    those on record, unless `replace` is set or the lists are named by `scores_run_id`. Lists of
    different days get a run each; the last one's id is returned.

    Without a `source`, a timeline's outcomes are read from its events, as known on `as_of`, for
    every list whose window has closed. If nothing is new, there is no run and the id is empty.
    """
    settings, run_id = read_study(study), ""
    named: Sequence[str] = [list_id] if isinstance(list_id, str) else list_id or ()
    replace = replace or bool(scores_run_id)
    request = Request(lists=tuple(named), scores_run_id=scores_run_id, replace=replace, as_of=as_of)
    with lasting_scratch(settings) as scratch:
        if open_past(settings).records_events and not source:
            require_champion(settings)
            later = find_due(settings, scratch, request)
        else:
            with open_run(settings, "outcomes") as run:
                first, *later = read_outcomes(run, source, request, scratch)
                run_id = _measure(run, first, request)
        for due in later:
            with open_run(settings, "outcomes") as run:
                run_id = _measure(run, due, request)
    return run_id


def _measure(run: Run, due: Due, request: Request) -> str:
    if not (results := run.resume(due.fingerprint, due.round, request)):
        observed, scoring = observe(run, due), due.round.scoring
        facts = RunFacts(
            model_id=scoring.model_id,
            scores_run_id=scoring.run_id,
            as_of=request.as_of,
            source=due.source,
            source_fingerprint=due.fingerprint,
            people=scoring.people,
            cases=observed.cases,
            unknown_labels=observed.unknown,
        )
        lists = measure_lists(run, due, observed.rate_from_contact)
        results = Results(facts, (*observed.tables, *lists, *check_health(run, due)))
    publish(run, results)
    return run.run_id
