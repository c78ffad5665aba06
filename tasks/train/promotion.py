"""Decides whether a newly selected model becomes the champion."""

import json
import logging
from dataclasses import dataclass
from enum import Enum

from risklist import sql
from risklist.models.data.features import Feature
from risklist.settings.study import Settings
from risklist.tasks.db import Record
from risklist.tasks.past.event import Event
from risklist.tasks.past.opening import open_past
from risklist.tasks.past.trial_arms import arm_key
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.names import fold
from risklist.tasks.store.results_file import lookup
from risklist.tasks.train.current_model import CurrentModel, leads
from risklist.tasks.train.fitting import CLEARLY, Fit
from risklist.tasks.train.sampling import Sample
from risklist.wording import verbs

log = logging.getLogger(__name__)

# With no rows in common, a ROC AUC that is lower by this much counts as worse.
AUC_MARGIN = 0.03


class Promote(Enum):
    """Each with the reason that `promotions` records."""

    FIRST = "first model"
    CHAMPION_RULED_OUT = "the study no longer allows the champion's label or features"
    OTHER_TRIAL = "the champion was not trained on this trial, with its goal and arms"
    RIGHT_RATE = "shows skill; the champion is not corrected to the study's population rate"
    NOT_COMPARED = "shows skill; no rows to compare it with the champion on"
    NOT_WORSE = "shows skill; not clearly worse than the champion on rows that neither saw"
    AS_GOOD = "shows skill; no worse than the champion on the same held-out rows"


class Keep(Enum):
    """Each with what to tell the user."""

    MANUAL = "Promotion is manual, so {model} does not score yet."
    EARLIER = "The champion {champion} stays: it was trained on later days than {model}."
    NO_SKILL = "The champion {champion} stays: {model} shows no skill."
    UNCORRECTED = "The champion {champion} stays: {model} is not corrected for sampling."
    WORSE = "The champion {champion} stays: {model} is clearly worse on rows that neither saw."
    WORSE_HELD_OUT = "The champion {champion} stays: {model} is worse on the same held-out rows."
    RANKS_WORSE = "The champion {champion} stays: {model} has a far lower held-out ROC AUC."


@dataclass(frozen=True, kw_only=True)
class Comparison:
    is_champion_later: bool = False
    is_champion_allowed: bool = True
    is_same_trial: bool = True
    is_champion_corrected: bool = True  # To the rate that the study now declares, if it does.
    is_corrected: bool = True
    # The new model's lead in levelled log-loss, in standard errors, on rows that neither saw.
    unseen_lead: float | None = None
    # The same with the rows that the champion saw, at the risks that it gave them when held out.
    held_out_lead: float | None = None
    auc_lead: float = 0  # Each on its own held-out rows.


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
    if not comparison.is_same_trial:
        return Promote.OTHER_TRIAL
    if not has_skill:
        return Keep.NO_SKILL
    if comparison.is_corrected != comparison.is_champion_corrected:
        return Promote.RIGHT_RATE if comparison.is_corrected else Keep.UNCORRECTED
    unseen, held_out = comparison.unseen_lead, comparison.held_out_lead
    if unseen is not None and unseen < -CLEARLY:
        return Keep.WORSE
    # A model that has learnt from new rows gets the benefit of the doubt. One that has not, none.
    if held_out is not None and held_out < (0 if unseen is None else -CLEARLY):
        return Keep.WORSE_HELD_OUT
    if unseen is not None:
        return Promote.NOT_WORSE
    if held_out is not None:
        return Promote.AS_GOOD
    return Keep.RANKS_WORSE if comparison.auc_lead < -AUC_MARGIN else Promote.NOT_COMPARED


@step
def decide_promotion(
    run: Run, sample: Sample, fit: Fit, current: CurrentModel | None
) -> str | None:
    """Return the reason to promote the model, or None to keep the champion."""
    named = f"{fit.name} ({fit.model_id})"
    if not fit.has_skill:
        run.warn(
            f"NO SKILL: on held-out rows {named} is not clearly better than giving everyone the "
            f"same {verbs(run.study.data.goal).risk}. A list from it may be no better than a "
            "random one."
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
    if not _is_same_trial(run.study, current.stored):
        return Comparison(is_same_trial=False)
    if current.has_leak or not is_allowed(run.study, current.stored):
        return Comparison(is_champion_allowed=False)
    unseen, held_out, auc = leads(run.study, sample, fit, current)
    declared = json.loads(current.stored["settings"])["data"]["population_rate"]
    is_same_rate = declared == run.study.data.population_rate
    return Comparison(
        is_champion_corrected=current.stored["correction"] != "none" and is_same_rate,
        is_corrected=fit.is_corrected,
        unseen_lead=unseen,
        held_out_lead=held_out,
        auc_lead=auc,
    )


def _is_same_trial(study: Settings, champion: Record) -> bool:
    """Else its risks mean something else, or it lacks an effect that a campaign needs."""
    then = json.loads(champion["settings"]).get("trial")
    if not then or not study.trial:
        return not then and not study.trial
    (stored,) = lookup(study, sql.load("store/trial"), model_id=champion["model_id"])
    arms = {arm_key(arm) for arm in json.loads(stored["model"])["arms"]}
    needed = {arm_key(o.name) for c in study.campaigns for o in c.interventions if o.is_learnt}
    now = fold(study.trial.arm), arm_key(study.trial.control), study.data.goal
    return now == (fold(then["arm"]), arm_key(then["control"]), stored["goal"]) and needed <= arms


def is_allowed(study: Settings, champion: Record) -> bool:
    """Else a champion that leans on a leak would win for ever, even once the leak is ignored."""
    features = list(map(Feature.from_data, json.loads(champion["features"])))
    if champion["estimator"] == "rule":
        ruled = set(map(fold, study.model.ranked_by))
        features = [feature for feature in features if fold(feature.name) not in ruled]
    past = open_past(study)
    return Event.of_run(champion["settings"]) == past.event and past.allows(features)
