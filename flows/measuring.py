"""a used list + what happened ─► known_outcomes, list_results, lift_strata, effects"""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist.settings.study import Settings
from risklist.tasks.outcomes.arrivals import Arrived, read_outcomes
from risklist.tasks.outcomes.effects import measure_effects
from risklist.tasks.outcomes.from_events import find_due
from risklist.tasks.outcomes.matching import Match, Request
from risklist.tasks.outcomes.observing import observe
from risklist.tasks.outcomes.recording import is_top_up, match_outcomes, merge_outcomes
from risklist.tasks.runs.lifecycle import open_run, publish
from risklist.tasks.runs.preflight import read_study
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.study_flow import study_flow
from risklist.tasks.store.models import require_champion
from risklist.tasks.store.records import Results, RunFacts
from risklist.tasks.store.results_file import last_change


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

    `source` replaces data.outcomes. `list_id` names the lists, by default the only ones that the
    outcomes fit. They are added to those on record, unless `replace` is set or the lists are
    named by `scores_run_id`. Lists of different days get a run each; the last one's id is returned.

    Without a `source`, a timeline's outcomes are read from its events, as known on `as_of`, for
    every list whose horizon has passed. If nothing is new, there is no run and the id is empty.
    """
    settings = read_study(study)
    named: Sequence[str] = [list_id] if isinstance(list_id, str) else list_id or ()
    list_ids = tuple(text.strip().upper() for text in named)
    request = Request(list_ids=list_ids, scores_run_id=scores_run_id, replace=replace)
    if settings.timeline and not source:
        return _measure_from_events(settings, request, as_of)
    run_id, others = _measure_first(settings, source, request)
    for other in others:
        request = Request(list_ids=tuple(other.round.list_ids), replace=other.replaces)
        run_id, _ = _measure_first(settings, source, request)
    return run_id


def _measure_from_events(study: Settings, request: Request, as_of: date | None) -> str:
    require_champion(study)
    run_id = ""
    with TemporaryDirectory(dir=study.results_path.parent, prefix=".risklist-") as scratch:
        for due in find_due(study, Path(scratch), request, as_of):
            with open_run(study, "outcomes") as run:
                resumed = run.resume(due.arrived.fingerprint, due.chosen, last_change(study))
                publish(run, resumed or _measure(run, due.arrived, due.chosen))
            run_id = run.run_id
    return run_id


def _measure_first(
    study: Settings, source: str | None, request: Request
) -> tuple[str, list[Match]]:
    with open_run(study, "outcomes") as run:
        arrived = read_outcomes(run, source, is_top_up=is_top_up(study, request))
        first, *others = match_outcomes(run, arrived, request)
        resumed = run.resume(arrived.fingerprint, first, last_change(study))
        publish(run, resumed or _measure(run, arrived, first))
    return run.run_id, others


def _measure(run: Run, arrived: Arrived, chosen: Match) -> Results:
    known = merge_outcomes(run, arrived, chosen)
    observed = observe(run, known, chosen.round)
    effects = measure_effects(run, known, chosen.round, observed.lists)
    facts = RunFacts(
        model_id=chosen.round.scoring.model_id,
        scores_run_id=chosen.round.scoring.run_id,
        source=arrived.source,
        source_fingerprint=arrived.fingerprint,
        people=chosen.round.scoring.people,
        cases=observed.cases,
        unknown_labels=observed.unknown,
    )
    return Results(facts, (known, *observed.tables, *effects))
