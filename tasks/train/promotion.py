"""Decides whether a newly selected model becomes the champion."""

import json
import logging
from dataclasses import dataclass
from datetime import date
from enum import Enum

from risklist import sql
from risklist.errors import RisklistError
from risklist.models.correction import prevalence_weights
from risklist.models.data.arrays import Flags
from risklist.models.data.features import Feature
from risklist.models.evaluation.metrics import loss_advantage
from risklist.settings.study import Data, Settings
from risklist.tasks.db import Record, exactly, fetch_frame
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.labels import canonical
from risklist.tasks.sources.names import fold
from risklist.tasks.sources.timeline.design import is_offered
from risklist.tasks.store.models import champion_of, first_usable_day, risk_model
from risklist.tasks.store.results_file import reading
from risklist.tasks.train.fitting import CLEARLY, Fit
from risklist.tasks.train.sampling import Sample

log = logging.getLogger(__name__)

FEWEST_UNSEEN = 10


class Promote(Enum):
    """Each with the reason that `promotions` records."""

    FIRST = "first model"
    CHAMPION_RULED_OUT = "the study no longer allows the champion's label or features"
    NOT_COMPARED = "shows skill; no rows to compare it with the champion on"
    NOT_WORSE = "shows skill; not clearly worse than the champion on rows that neither saw"


class Keep(Enum):
    """Each with what to tell the user."""

    MANUAL = "Promotion is manual, so {model} does not score yet."
    EARLIER = "The champion {champion} stays: it was trained on later days than {model}."
    NO_SKILL = "The champion {champion} stays: {model} shows no skill."
    WORSE = "The champion {champion} stays: {model} is clearly worse on rows that neither saw."


@dataclass(frozen=True)
class CurrentModel:
    stored: Record
    seen: Flags  # For each row of the new sample, whether the champion's sample held it too.
    is_later: bool  # Whether it knows what the new model, trained as of a day, may not.


@dataclass(frozen=True, kw_only=True)
class Comparison:
    is_champion_later: bool = False
    is_champion_allowed: bool = True
    # The new model's lead in log-loss, in standard errors, on rows that neither saw.
    unseen_lead: float | None = None


def decide(comparison: Comparison | None, *, has_skill: bool, is_manual: bool) -> Promote | Keep:
    """`comparison` is None while the study has no champion."""
    if is_manual:
        return Keep.MANUAL
    if comparison is None:
        return Promote.FIRST
    if comparison.is_champion_later:
        return Keep.EARLIER
    if not comparison.is_champion_allowed:
        return Promote.CHAMPION_RULED_OUT
    if not has_skill:
        return Keep.NO_SKILL
    if comparison.unseen_lead is None:
        return Promote.NOT_COMPARED
    return Keep.WORSE if comparison.unseen_lead < -CLEARLY else Promote.NOT_WORSE


@step
def find_current_model(run: Run, sample: Sample, as_of: date | None) -> CurrentModel | None:
    """Read before the fits, so that a writer who opens the results file meanwhile loses none."""
    if not (champion := champion_of(run.study)):
        return None
    with reading(run.study, run.scratch) as con:
        values = {"run_id": champion["run_id"], "file": exactly(sample.staged_ids)}
        seen = fetch_frame(con, sql.load("train/seen_by_champion"), **values)["is_seen"]
    is_later = bool(as_of and as_of < first_usable_day(run.study, champion))
    return CurrentModel(champion, seen.to_numpy(bool), is_later)


@step
def decide_promotion(
    run: Run, sample: Sample, fit: Fit, current: CurrentModel | None
) -> str | None:
    """Return the reason to promote the model, or None to keep the champion."""
    named = f"{fit.name} ({fit.model_id})"
    if not fit.has_skill:
        run.warn(
            f"NO SKILL: on held-out rows {named} is not clearly better than giving everyone the "
            "same risk. A list from it may be no better than a random one."
        )
    comparison = _compare(run, sample, fit, current) if current else None
    is_manual = run.study.model.promotion == "manual"
    decision = decide(comparison, has_skill=fit.has_skill, is_manual=is_manual)
    if isinstance(decision, Promote):
        log.info("%s is the champion", named)
        return decision.value
    why = decision.value.format(model=named, champion=current and current.stored["model_id"])
    run.warn(f"{why} `risklist promote STUDY {fit.model_id}` makes it the champion.")
    return None


def _compare(run: Run, sample: Sample, fit: Fit, current: CurrentModel) -> Comparison:
    if current.is_later:
        return Comparison(is_champion_later=True)
    if not is_allowed(run.study, current.stored):
        return Comparison(is_champion_allowed=False)
    return Comparison(unseen_lead=_unseen_lead(run, sample, fit, current))


def _trained_under(champion: Record) -> Data:
    return Data.model_validate(json.loads(champion["settings"])["data"])


def _event(data: Data) -> tuple[str, str]:
    return fold(data.label), canonical(data.positive or "1")


def is_allowed(study: Settings, champion: Record) -> bool:
    """Else a champion that leans on a leak would win for ever, even once the leak is ignored."""
    data = study.data
    if _event(_trained_under(champion)) != _event(data):
        return False
    features = list(map(Feature.from_data, json.loads(champion["features"])))
    if not all(is_offered(study, feature.recipe) for feature in features if feature.recipe):
        return False
    used = {fold(feature.name) for feature in features}
    if champion["estimator"] == "rule":
        used -= {fold(rule.rank_by) for rule in study.model.candidates if rule.rank_by}
    if data.features:
        return used <= set(map(fold, data.features))
    # A timeline's own feature stays one when it is carried.
    built = {fold(feature.name) for feature in features if feature.recipe}
    roles = (data.id, data.time, *data.ignore, *(n for n in data.carry if fold(n) not in built))
    return used.isdisjoint(fold(name) for name in roles if name)


def _unseen_lead(run: Run, sample: Sample, fit: Fit, current: CurrentModel) -> float | None:
    then, now = _trained_under(current.stored), run.study.data
    try:
        model = risk_model(run.study, current.stored)
    except RisklistError:
        return None
    kinds = {name: column.kind for name, column in sample.columns.items()}
    is_readable = all(kinds.get(feature.name) == feature.kind for feature in model.features)
    if (then.id, then.time) != (now.id, now.time) or not is_readable:
        return None
    held, everyone = sample.held_out(), sample.load(run, model.features)
    unseen = everyone.take(held & ~current.seen)
    if min(unseen.cases.sum(), (~unseen.cases).sum()) < FEWEST_UNSEEN:
        return None
    # The champion's sample took more cases than controls, so what is left is weighted anew.
    weights = prevalence_weights(unseen.cases, population_rate=everyone.take(held).population_rate)
    risks = fit.risks()[~current.seen[held]]
    return loss_advantage(unseen.cases, weights, risks=risks, other=model.risks(unseen.matrix))
