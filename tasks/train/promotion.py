"""Decides whether a newly selected model becomes the champion."""

import json
import logging
from dataclasses import dataclass

import numpy as np

from risklist import sql
from risklist.errors import RisklistError
from risklist.models.correction import prevalence_weights
from risklist.models.data.arrays import Flags
from risklist.models.evaluation.metrics import loss_advantage
from risklist.settings.study import Data
from risklist.tasks.db import Record, exactly
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.files.text import fold
from risklist.tasks.sources.ids import canonical
from risklist.tasks.store.models import champion_of, risk_model
from risklist.tasks.store.results_file import reading
from risklist.tasks.train.fitting import CLEARLY, Fit, held_out
from risklist.tasks.train.sampling import Sample

log = logging.getLogger(__name__)

FEWEST_UNSEEN = 10


@dataclass(frozen=True)
class Rival:
    champion: Record
    seen: Flags  # For each row of the new sample, whether the champion's sample held it too.


@step
def find_rival(run: Run, sample: Sample) -> Rival | None:
    """Read before the fits, so that a writer who opens the results file meanwhile loses none."""
    if not (champion := champion_of(run.study)):
        return None
    with reading(run.study, run.scratch) as con:
        values = {"run_id": champion["run_id"], "file": exactly(run.staged("samples"))}
        seen = con.execute(sql.load("train/seen_by_champion"), values).fetchnumpy()["is_seen"]
    return Rival(champion, np.asarray(seen, dtype=bool))


@step
def decide_promotion(run: Run, sample: Sample, fit: Fit, rival: Rival | None) -> None:
    stays = f"The champion {rival.champion['model_id']} stays" if rival else ""
    named = f"{fit.name} ({fit.model_id})"
    approve = f"`risklist promote STUDY {fit.model_id}` makes it the champion"
    if not fit.has_skill:
        run.warn(
            f"NO SKILL: on held-out rows {named} is not clearly better than giving everyone the "
            "same risk. A list from it may be no better than a random one."
        )
    if run.study.model.promotion == "manual":
        run.warn(f"Promotion is manual, so {named} does not score yet. {approve}.")
    elif rival is None:
        run.note(promotion="first model")
    elif _is_ruled_out(run, rival.champion):
        run.note(promotion="the study no longer allows the champion's label or features")
    elif not fit.has_skill:
        run.warn(f"{stays}: {named} shows no skill. {approve}.")
    elif (advantage := _advantage(run, sample, fit, rival)) is None:
        run.note(promotion="shows skill; no rows to compare it with the champion on")
    elif advantage < -CLEARLY:
        run.warn(f"{stays}: {named} is clearly worse on rows that neither saw. {approve}.")
    else:
        run.note(
            promotion="shows skill; not clearly worse than the champion on rows that neither saw"
        )
    if run.record().get("promotion"):
        log.info("%s is the champion", named)


def _trained_under(champion: Record) -> Data:
    return Data.model_validate(json.loads(champion["settings"])["data"])


def _event(data: Data) -> tuple[str, str]:
    return fold(data.label), canonical(data.positive or "1")


def _is_ruled_out(run: Run, champion: Record) -> bool:
    """Else a champion that leans on a leak would win for ever, even once the leak is ignored."""
    then, now = _trained_under(champion), run.study.data
    if _event(then) != _event(now):
        return True
    used = {fold(feature["name"]) for feature in json.loads(champion["features"])}
    used -= {
        fold(c.rank_by)
        for c in run.study.model.candidates
        if c.rank_by and champion["estimator"] == "rule"
    }
    if now.features:
        return not used <= set(map(fold, now.features))
    return not used.isdisjoint(
        fold(name) for name in (now.id, now.time, *now.ignore, *now.carry) if name
    )


def _advantage(run: Run, sample: Sample, fit: Fit, rival: Rival) -> float | None:
    """The new model's lead in log-loss, in standard errors; None if they cannot be compared."""
    champion, seen = rival.champion, rival.seen
    then, now = _trained_under(champion), run.study.data
    try:
        model = risk_model(run.study, champion)
    except RisklistError:
        return None
    kinds = {name: column.kind for name, column in sample.columns.items()}
    if (then.id, then.time) != (now.id, now.time) or any(
        kinds.get(f.name) != f.kind for f in model.features
    ):
        return None
    held = held_out(run, sample)
    unseen = sample.load(run, model.features).take(held & ~seen)
    if min(unseen.cases.sum(), (~unseen.cases).sum()) < FEWEST_UNSEEN:
        return None
    # The champion's sample took more cases than controls, so what is left is weighted anew.
    weights = prevalence_weights(
        unseen.cases, population_rate=sample.load(run).take(held).population_rate
    )
    return loss_advantage(
        unseen.cases, weights, risks=fit.risks()[~seen[held]], rival=model.risks(unseen.matrix)
    )
