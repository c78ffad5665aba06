"""The scoring run that a plan is made from, and the population that it scored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from risklist import sql
from risklist.errors import RisklistError, SettingsError, TransientError
from risklist.models.data.features import Feature
from risklist.tasks.db import connect
from risklist.tasks.lists.screening import require_same_person
from risklist.tasks.past.past import Past
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.source import Source
from risklist.tasks.store.models import require_same_event, stored_model
from risklist.tasks.store.results_file import lookup


@dataclass(frozen=True)
class Scores:
    run_id: str
    model_id: str
    source_fingerprint: str
    as_of: date | None
    is_champion: bool
    period_swing: float | None  # None unless a period was held out.
    person: str | None  # What data.person was.


@step
def find_scores(run: Run) -> Scores:
    study = run.study
    if not study.campaigns:
        raise SettingsError("The study has no campaign to plan. Add one under [[campaigns]].")
    if not (current := lookup(study, sql.load("plan/current_scores"))):
        raise RisklistError(
            f"The study {study.name} has no scores yet. Run `risklist score` first."
        )
    scores = Scores(**current[0])
    require_same_event(study, stored_model(study, scores.model_id))
    require_same_person(study, scores.person, "scores were")
    if not scores.is_champion:
        run.warn(
            "The scores are from a model that is no longer the champion. "
            "`risklist score` renews them."
        )
    return scores


@step
def read_population(
    run: Run, past: Past, scores: Scores, needed: Sequence[Feature] = ()
) -> Source | None:
    """None if the plan needs nothing but the scores. It has the model's features if reasons are
    wanted and can be had, since a plan stands without them; and it has those `needed`."""
    study = run.study
    if any(campaign.reasons for campaign in study.campaigns):
        try:
            stored = json.loads(stored_model(study, scores.model_id)["features"])
            features = [Feature.from_data(feature) for feature in stored]
            others = [f for f in needed if f.name not in {own.name for own in features}]
            population = _open(past, scores, [*features, *others])
            if absent := [f.name for f in features if not population.location.find(f.name)]:
                raise RisklistError(f"{population.title} no longer has {', '.join(absent)}.")
            return population
        except TransientError:
            raise
        except RisklistError as error:
            plain = _open(past, scores, needed) if _is_needed(past) else None
            run.warn(f"The lists have no reasons, which are read from the population: {error}")
            return plain
    return _open(past, scores, needed) if _is_needed(past) else None


def _is_needed(past: Past) -> bool:
    study = past.study
    if past.scores_known_cases:
        return True
    return bool(study.data.carry) or any(c.eligible or c.is_tailored for c in study.campaigns)


def _open(past: Past, scores: Scores, features: Sequence[Feature] = ()) -> Source:
    population = past.population(scores.as_of, features)
    if population.fingerprint == scores.source_fingerprint:
        return population
    if not past.study.data.id:
        raise RisklistError(
            f"{population.title} may have changed since it was scored, and without data.id "
            "its rows are matched by their numbers. Run `risklist score` again, or set data.id."
        )
    if any(campaign.is_tailored for campaign in past.study.campaigns):
        with connect(population.workspace) as con:
            repeats = population.id_faults(con).repeats
        if repeats:
            raise RisklistError(
                f"{population.title} has changed since it was scored: {repeats:,} rows now repeat "
                f"an earlier {past.study.data.id}, and could be listed twice. Keep one row an id."
            )
    return population
