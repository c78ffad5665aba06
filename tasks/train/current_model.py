"""Sets a new model against the champion, on rows that each is fairly judged on."""

import json
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score

from risklist import sql
from risklist.errors import RisklistError
from risklist.models.correction import prevalence_weights
from risklist.models.data.arrays import Flags, Floats
from risklist.models.data.periods import level_periods
from risklist.models.evaluation.metrics import levelled_lead
from risklist.settings.study import Settings
from risklist.tasks.db import Record, exactly, fetch_frame, fetch_value
from risklist.tasks.past.rows import History
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.models import champion_of, first_usable_day, risk_model
from risklist.tasks.store.results_file import reading
from risklist.tasks.train.fitting import Fit
from risklist.tasks.train.sampling import Sample

FEWEST_COMPARED = 10


@dataclass(frozen=True)
class CurrentModel:
    stored: Record
    roc_auc: float
    seen: Flags  # For each row of the new sample, whether the champion's sample held it too.
    held_out_risks: Floats  # For each, the champion's risk if it was held out then, else NaN.
    is_later: bool  # Whether it knows what the new model, trained as of a day, may not.
    has_leak: bool  # Whether it leans on a column that has been found to know the future.


def features_named(champion: Record | None) -> list[str]:
    return [feature["name"] for feature in json.loads(champion["features"])] if champion else []


@step
def find_current_model(run: Run, sample: Sample, history: History) -> CurrentModel | None:
    """Read before the fits, so that a writer who opens the results file meanwhile loses none."""
    if not (champion := champion_of(run.study)):
        return None
    with reading(run.study, run.scratch) as con:
        model = {"model_id": champion["model_id"]}
        query, file = sql.load("train/seen_by_champion"), exactly(sample.staged_ids)
        rows = fetch_frame(con, query, run_id=champion["run_id"], file=file, **model)
        auc = fetch_value(con, sql.load("train/roc_auc"), **model)
    seen, risks = rows["is_seen"].to_numpy(bool), rows["risk"].to_numpy(float, na_value=np.nan)
    now, then = rows["is_case"].to_numpy(bool)[seen], rows["was_case"].to_numpy(bool)[seen]
    if 2 * (now & then).sum() < (now | then).sum():
        # The ids are the same but the cases are not: these are another period's rows.
        seen, risks = np.zeros_like(seen), np.full_like(risks, np.nan)
    is_later = bool(history.as_of and history.as_of < first_usable_day(run.study, champion))
    has_leak = not history.leaks.keys().isdisjoint(features_named(champion))
    return CurrentModel(champion, auc, seen, risks, is_later, has_leak)


def _row_key(settings: Record) -> tuple[str | None, str | None]:
    """The columns that say which row of history is which."""
    return settings["data"]["id"], None if settings.get("timeline") else settings["data"]["time"]


def leads(
    study: Settings, sample: Sample, fit: Fit, current: CurrentModel
) -> tuple[float | None, float | None, float]:
    """The new model's lead on rows that neither saw, on all that both held out, and in ROC AUC.

    A champion that can no longer read history cannot score either, and is not compared.
    """
    try:
        model = risk_model(study, current.stored)
    except RisklistError:
        return None, None, 0
    kinds = {name: column.kind for name, column in sample.columns.items()}
    if any(kinds.get(feature.name) != feature.kind for feature in model.features):
        return None, None, 0
    is_held = sample.held_out()
    held, risks = sample.load(model.features).take(is_held), fit.risks()
    auc = float(roc_auc_score(held.cases, risks) - current.roc_auc)
    if _row_key(json.loads(current.stored["settings"])) != _row_key(study.model_dump()):
        return None, None, auc
    unseen, other = ~current.seen[is_held], current.held_out_risks[is_held]
    if unseen.any():
        other[unseen] = model.risks(held.take(unseen).matrix)

    def lead(rows: Flags) -> float | None:
        cases = held.cases[rows]
        if min(cases.sum(), (~cases).sum()) < FEWEST_COMPARED:
            return None
        # The champion's sample took more cases than controls, so the rows are weighted anew.
        weights = prevalence_weights(cases, population_rate=held.population_rate)
        periods = level_periods(sample.days()[is_held][rows], cases)
        new, old, people = risks[rows], other[rows], held.entities[rows]
        return levelled_lead(cases, weights, periods, risks=new, other=old, people=people)

    return lead(unseen), lead(~np.isnan(other)), auc
