"""Reads and measures scores that were made anywhere."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
from pydantic import Field

from risklist import limits
from risklist.errors import RisklistError, SettingsError
from risklist.models.campaigns.plan import cost_per_event, funnel
from risklist.models.correction import prevalence_weights
from risklist.models.data.arrays import Flags, Floats
from risklist.models.evaluation.lift import lift_table, people_for_recall
from risklist.models.evaluation.measures import Evaluation, evaluate
from risklist.models.evaluation.metrics import threshold_metrics
from risklist.models.evaluation.strata import Fractions
from risklist.settings.study import (
    Intervention,
    Label,
    Money,
    PositiveShare,
    Rate,
    ReadOptions,
    Section,
    Strata,
    Text,
)
from risklist.tasks.db import Record, Workspace, aliased, connect, matrix
from risklist.tasks.sources.ids import read_labels
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.tables import open_source
from risklist.tasks.sources.types.columns import read_columns

FUNNEL = ("reach", "participation", "efficacy")


class Question(Section):
    label: Text
    score: Annotated[tuple[Text, ...], Field(min_length=1, max_length=limits.CANDIDATES)]
    positive: Label | None = None
    population_rate: Rate | None = None
    top: Strata | None = None
    threshold: float = 0.5
    recall: PositiveShare | None = None
    budget: Money | None = None
    cost: Annotated[Money, Field(gt=0)] | None = None
    reach: PositiveShare = 1.0
    participation: PositiveShare = 1.0
    efficacy: PositiveShare = 1.0


@dataclass(frozen=True)
class Answer:
    title: str
    question: Question
    cases: int
    controls: int
    unknown: int
    population_rate: float
    evaluation: Evaluation
    at_threshold: dict[str, dict[str, float]]
    people_for_recall: dict[str, int]
    budgets: list[Record]


def answer(text: str, options: ReadOptions, question: Question, strata: Fractions) -> Answer:
    if (question.budget is None) != (question.cost is None):
        raise SettingsError("--budget and --cost go together.")
    if question.budget is None and (idle := question.model_fields_set & set(FUNNEL)):
        raise SettingsError(f"--{min(idle)} needs --budget and --cost.")
    title, cases, scores, unknown = _read(text, options, question)
    weights = np.ones(len(cases))
    if question.population_rate:
        # People are counted in the population that holds just these cases.
        weights = prevalence_weights(cases, population_rate=question.population_rate)
        weights /= weights[cases][0]
    pairs = list(combinations(scores, 2))
    # With many scores, each is compared with the first alone.
    pairs = pairs if len(scores) <= 4 else pairs[: len(scores) - 1]
    recall = question.recall
    return Answer(
        title,
        question,
        int(cases.sum()),
        int((~cases).sum()),
        unknown,
        float(np.average(cases, weights=weights)),
        evaluate(cases, weights, scores, pairs=pairs, strata=strata, seed=0),
        {
            n: threshold_metrics(cases, own, threshold=question.threshold, sample_weight=weights)
            for n, own in scores.items()
        },
        {
            n: people_for_recall(cases, own, recall=recall, sample_weight=weights)
            for n, own in scores.items()
        }
        if recall
        else {},
        [
            {"model": n} | budget
            for n, own in scores.items()
            if (budget := _budget(question, cases, own, weights))
        ],
    )


def _read(
    text: str, options: ReadOptions, question: Question
) -> tuple[str, Flags, dict[str, Floats], int]:
    with TemporaryDirectory() as scratch:
        workspace = Workspace(Path.cwd(), Path(scratch))
        origin = locate(workspace, text, options, [question.label, *question.score])
        label = origin.require(question.label, "--label")
        names = list(dict.fromkeys(origin.require(name, "--score") for name in question.score))
        source = open_source(workspace, origin)
        if not 0 < source.row_count <= limits.EVALUATED_ROWS:
            raise RisklistError(
                f"{origin.title} has {source.row_count or 'no'} rows; "
                f"expected 1 to {limits.EVALUATED_ROWS:,}."
            )
        with connect(source.workspace) as con:
            labels = read_labels(con, source, label, question.positive)
            labels.require_two(label)
            columns = read_columns(con, source, dict.fromkeys(names, "number"))
            selected = {"is_case": f"({labels.is_case})::double"}
            selected |= {f"s{j}": columns[name].reading for j, name in enumerate(names)}
            table = matrix(con, f"select {aliased(selected)} from {source.relation}")
    table = table[~np.isnan(table[:, 0])]
    scores = dict(zip(names, table.T[1:], strict=True))
    for name, own in scores.items():
        if missing := int(np.isnan(own).sum()):
            raise RisklistError(
                f"{name} is missing in {missing:,} labelled rows. Score them, or remove them."
            )
    return origin.title, table[:, 0] == 1, scores, labels.unknown


def _budget(question: Question, cases: Flags, scores: Floats, weights: Floats) -> Record | None:
    if question.budget is None or question.cost is None:
        return None
    effect = question.model_dump(include={"cost", *FUNNEL})
    option, total = Intervention(name="contact", **effect), float(weights.sum())
    contacted = min(int(question.budget // question.cost), int(total + 1e-6))
    events = low = high = 0.0
    rate = float(np.average(cases, weights=weights))
    if contacted:
        # Half a person short of the cut, so that rounding up lands on it.
        top = lift_table(
            cases, scores, sample_weight=weights, top=[(contacted - 0.5) / total]
        ).iloc[0]
        events, low, high = (
            top["events"],
            top["lift_low"] * rate * contacted,
            top["lift_high"] * rate * contacted,
        )
    row = funnel(option, contacted=contacted, events=float(events))
    row["events"] = row.pop("expected_events")
    return row | {
        "events_prevented_low": float(low * option.effect),
        "events_prevented_high": float(high * option.effect),
        "events_prevented_at_random": contacted * rate * option.effect,
        "cost_per_event_prevented": cost_per_event(row["cost"], row["events_prevented"]),
    }
