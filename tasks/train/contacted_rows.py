"""Keeps the study's own contacts from teaching its next model that the riskiest are safe."""

import logging
from datetime import date

import numpy as np
import pandas as pd

from risklist import sql
from risklist.models.data.periods import days_between
from risklist.models.trials.restoring import chances_to_keep, effect_borne_out
from risklist.models.trials.updating import update_effect
from risklist.tasks.db import Record, exactly, fetch_frame
from risklist.tasks.lists.control_arms import measured_lists
from risklist.tasks.past.event import Event
from risklist.tasks.past.rows import History
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.lists import fetch_lists, standing
from risklist.tasks.store.results_file import reading
from risklist.tasks.train.narrowing import narrow_sample
from risklist.tasks.train.sampling import Sample
from risklist.wording import contact_allowed_for, contact_for_other_event, contact_unknown

log = logging.getLogger(__name__)


@step
def allow_for_contact(run: Run, history: History, sample: Sample) -> Sample:
    """Thin the rows that a used list contacted, so that their odds are those without contact."""
    contacted = _contacted_rows(run, history, sample)
    if contacted.empty:
        return sample
    rows, direction = sample.load(), run.study.data.direction
    contacted = contacted.assign(weight=rows.weights[contacted["place"]])
    chances, effects = np.ones(len(rows)), []
    for _, given in contacted.groupby(["campaign", "intervention"]):
        effects.append(effect := _effect(run, given, history.as_of))
        ratios = 1 + direction * effect["effect"] * given["overlap"].to_numpy()
        cases, risks = given["is_case"].to_numpy(bool), given["risk"].to_numpy()
        chances[given["place"]] = chances_to_keep(cases, risks=risks, ratios=ratios)
    said = contact_allowed_for(effects, contacted["list_id"].nunique(), run.study.data.goal)
    unmeasured = {effect["campaign"] for effect in effects if not effect["is_measured"]}
    if any(c.name in unmeasured and not c.control_share for c in run.study.campaigns):
        run.warn(f"{said} To measure that, set control_share.")
    else:
        log.info("%s", said)
    # A stream of its own, since the seed's first also deals the folds.
    is_kept = np.random.default_rng([run.study.seed, 1]).random(len(rows)) < chances
    return sample if is_kept.all() else narrow_sample(run, sample, is_kept)


def _contacted_rows(run: Run, history: History, sample: Sample) -> pd.DataFrame:
    """Each sampled row whose label follows a contact, with the list that bears on it most."""
    data = run.study.data
    with reading(run.study, run.scratch) as con:
        events = {u.list_id: u.event for u in standing(fetch_lists(con), run.study.name)}
        listed = fetch_frame(
            con,
            sql.load("train/contacted_rows"),
            file=exactly(sample.file),
            study=run.study.name,
            day=history.as_of or date.max,
            person=data.person,
            fingerprint=history.fingerprint,
            days=data.horizon_days or days_between(sample.days()),
        )
    for row in listed.drop_duplicates("list_id").to_dict("records"):
        if (event := events[row["list_id"]]) != Event.of(run.study):
            listed = listed[listed["list_id"] != row["list_id"]]
            if not row["is_same_history"]:
                run.warn(contact_for_other_event(event.label))
    if not history.observed_at:
        follows = {name: labels_follow_list(members) for name, members in listed.groupby("list_id")}
        if None in follows.values() and not any(follows.values()):
            run.warn(contact_unknown())
        listed = listed[listed["list_id"].isin([name for name in follows if follows[name]])]
    return listed[listed["is_contacted"].to_numpy(bool)].drop_duplicates("place")


def _effect(run: Run, given: pd.DataFrame, as_of: date | None) -> Record:
    """One intervention's: as assumed, so far as its rows bear out, and updated by control arms."""
    campaign, name, assumed = given[["campaign", "intervention", "assumed"]].iloc[0]
    typed = {(c.name, o.name): o.effect for c in run.study.campaigns for o in c.interventions}
    weights, direction = given["weight"] * given["overlap"], run.study.data.direction
    assumed = typed.get((campaign, name), assumed)
    prior = effect_borne_out(
        assumed,
        events=float(weights @ given["is_case"]),
        predicted=float(weights @ given["risk"]),
        direction=direction,
    )
    trials, repeats = measured_lists(run.study, campaign, as_of, run.warn)
    update = update_effect(prior, trials.get(name, []), direction=direction, design_effect=repeats)
    found = {"effect": update.used, "is_measured": update.used_low is not None}
    return found | {"campaign": campaign, "intervention": name, "assumed": assumed}


def labels_follow_list(members: pd.DataFrame) -> bool | None:
    """In history with no dates, whether a list's members are labelled by what happened after it.

    They are if their cases are those recorded as its outcomes, and not those that its own model
    learnt from. None if there is nothing to tell by.
    """
    if members["is_same_history"].any() or _same_cases(members, "was_case"):
        return False
    return _same_cases(members, "outcome")


def _same_cases(members: pd.DataFrame, column: str) -> bool | None:
    """None if there are no cases to tell by."""
    known = members.dropna(subset=column)
    now, other = known["is_case"].to_numpy(bool), known[column].to_numpy(bool)
    # Outcomes may still be coming in, so half is agreement.
    return bool(2 * (now & other).sum() >= (now | other).sum()) if (now | other).any() else None
