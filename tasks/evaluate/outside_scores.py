"""Reads and measures scores that were made anywhere."""

import math
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context, Decimal
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationInfo, field_validator

from risklist import limits
from risklist.errors import RisklistError, SettingsError
from risklist.models.campaigns.allocation import StopRule, at_random
from risklist.models.campaigns.forecasting import cost_per_event
from risklist.models.correction import prevalence_weights
from risklist.models.data.arrays import Flags, Floats
from risklist.models.evaluation.calibration import observed_ratio
from risklist.models.evaluation.lift import lift_table, people_for_recall
from risklist.models.evaluation.measures import Evaluation, compared_strata, evaluate
from risklist.models.evaluation.metrics import threshold_metrics
from risklist.models.evaluation.strata import Ranking, people_in_top
from risklist.settings.campaigns import Intervention
from risklist.settings.fields import (
    DEFAULT_STRATA,
    Goal,
    Label,
    LabelValues,
    Money,
    PositiveShare,
    Rate,
    Rise,
    Section,
    Strata,
    Text,
)
from risklist.settings.reading import ReadOptions
from risklist.tasks.db import Record, Workspace, aliased, connect, fetch_matrix
from risklist.tasks.past.labels import read_labels
from risklist.tasks.sources.locations import locate
from risklist.tasks.sources.tables import fix_rows
from risklist.tasks.sources.types.columns import read_columns
from risklist.wording import HEADLINE_TOP, best_score, labelled_rows, nearest, ranks_backwards

FUNNEL = ("reach", "participation", "efficacy")
# In standard errors. One useless score in 200 falls this far.
BACKWARDS_ERRORS = 2.58
MOST_COMPARED_IN_FULL = 4


class Question(Section):
    label: Text
    score: Annotated[tuple[Text, ...], Field(min_length=1, max_length=limits.CANDIDATES)]
    positive: Label | None = None
    negative: LabelValues = ()
    population_rate: Rate | None = None
    top: Strata = DEFAULT_STRATA
    threshold: float = 0.5
    recall: PositiveShare | None = None
    budget: Money | None = None
    cost: Annotated[Money, Field(gt=0)] | None = None
    reach: PositiveShare = 1.0
    participation: PositiveShare = 1.0
    goal: Goal = "prevent"
    efficacy: float = 1.0

    @field_validator("efficacy", mode="plain")
    @classmethod
    def _as_the_goal_allows(cls, given: Any, info: ValidationInfo) -> float:
        kind: Any = Rise if info.data.get("goal") == "cause" else PositiveShare
        return TypeAdapter[float](kind).validate_python(given)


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
    top: float  # The stratum in which the scores are ranked.
    best_first: list[str]
    at_top: dict[str, dict[Any, Any]]  # Each score's figures in that stratum.

    def rows(self, table: str, model: str | None = None) -> list[Record]:
        """One of the evaluation's tables, as a study's results are read: NaN is None."""
        frame = getattr(self.evaluation, table).set_index("model").reset_index().astype(object)
        records = frame.where(frame.notna(), None).to_dict("records")
        return [row for row in records if model in (None, row["model"])]

    def metrics(self, model: str) -> dict[str, float | None]:
        return {row["metric"]: row["value"] for row in self.rows("metrics", model)}

    @property
    def verdict(self) -> str:
        """Whether the best score beats the runner-up."""
        pair = self.best_first[:2]
        compared = [r for r in self.rows("comparisons") if {r["model"], r["other"]} == set(pair)]
        if not compared:
            return ""
        strata = {name: self.at_top[name] for name in pair}
        return best_score(strata, nearest(compared, self.top), is_budget=self.is_at_budget)

    @property
    def is_at_budget(self) -> bool:
        bought = self.budgets[0]["contacted"] if self.budgets else 0
        return bool(bought == self.at_top[self.best_first[0]]["people"])

    @property
    def backwards(self) -> dict[str, str]:
        """A warning for each score whose ROC AUC is too far below a half to be chance."""
        rows = self.cases + self.controls
        error = math.sqrt((rows + 1) / (12 * self.cases * self.controls))
        areas = {name: self.metrics(name)["roc_auc"] or 0.0 for name in self.at_threshold}
        return {
            name: ranks_backwards(name, area)
            for name, area in areas.items()
            if area < 0.5 - BACKWARDS_ERRORS * error
        }

    @property
    def rows_in_words(self) -> str:
        counts = {"cases": self.cases, "controls": self.controls}
        weighted = bool(self.question.population_rate)
        return labelled_rows(**counts, rate=self.population_rate, weighted=weighted)


def answer(text: str, options: ReadOptions, question: Question) -> Answer:
    if (question.budget is None) != (question.cost is None):
        raise SettingsError("--budget and --cost go together.")
    if question.budget is None and (idle := question.model_fields_set & {*FUNNEL, "goal"}):
        raise SettingsError(f"--{min(idle)} needs --budget and --cost.")
    title, cases, scores, unknown = _read(text, options, question)
    weights = np.ones(len(cases))
    if question.population_rate:
        # People are counted in the population that holds just these cases.
        weights = prevalence_weights(cases, population_rate=question.population_rate)
        weights /= weights[cases][0]
    top = _deciding_stratum(question, weights)
    best_first = _best_first(cases, scores, weights, top)
    pairs = list(combinations(scores, 2))
    if len(scores) > MOST_COMPARED_IN_FULL:
        pairs = [(best_first[0], other) for other in best_first[1:]]
    at_threshold, for_recall, budgets = {}, {}, []
    for name, score in scores.items():
        at_threshold[name] = threshold_metrics(
            cases, score, threshold=question.threshold, sample_weight=weights
        )
        if recall := question.recall:
            for_recall[name] = people_for_recall(cases, score, recall=recall, sample_weight=weights)
        if question.budget is not None:
            budgets.append({"model": name} | _budget(question, cases, score, weights))
    measured = evaluate(
        cases, weights, scores, pairs=pairs, strata=question.top, seed=0, also_compared=[top]
    )
    at_top = {
        name: lift_table(cases, score, sample_weight=weights, top=[top], random_state=0)
        for name, score in scores.items()
    }
    counts = int(cases.sum()), int((~cases).sum()), unknown
    rate = float(np.average(cases, weights=weights))
    return Answer(
        title,
        question,
        *counts,
        rate,
        measured,
        at_threshold,
        for_recall,
        budgets,
        float(top),
        best_first,
        {name: table.to_dict("records")[0] for name, table in at_top.items()},
    )


def _deciding_stratum(question: Question, weights: Floats) -> Decimal:
    """The list that the budget buys. Without one, or if it buys no one or everyone, a usual one."""
    if question.budget and question.cost:
        contacted, people = int(question.budget // question.cost), float(weights.sum())
        if 0 < contacted < int(people + 1e-6):
            # Rounded down, since a stratum's people are rounded up.
            return Context(11, ROUND_DOWN).divide(contacted, Decimal(f"{people:.12g}"))
    usual = compared_strata(question.top) or [Decimal(1)]
    return min(usual, key=lambda own: abs(float(own) - HEADLINE_TOP))


def _best_first(
    cases: Flags, scores: dict[str, Floats], weights: Floats, top: Decimal
) -> list[str]:
    """By the events in the top stratum and, where those tie, by the events all the way down."""

    def found(name: str) -> tuple[float, float]:
        ranking = Ranking.of(scores[name], people=weights, events=weights * cases)
        in_top = ranking.events_among(people_in_top([top], ranking.people[-1]))[0]
        area = np.trapezoid(np.r_[0, ranking.events], np.r_[0, ranking.people])
        return round(float(in_top), 6), float(area)

    return sorted(scores, key=found, reverse=True) if len(scores) > 1 else list(scores)


def _read(
    text: str, options: ReadOptions, question: Question
) -> tuple[str, Flags, dict[str, Floats], int]:
    with TemporaryDirectory() as scratch:
        workspace = Workspace(Path.cwd(), Path(scratch))
        location = locate(workspace, text, options, [question.label, *question.score])
        label = location.require(question.label, "--label")
        names = list(dict.fromkeys(location.require(name, "--score") for name in question.score))
        source = fix_rows(workspace, location)
        if not 0 < source.row_count <= limits.EVALUATED_ROWS:
            raise RisklistError(
                f"{location.title} has {source.row_count or 'no'} rows; "
                f"expected 1 to {limits.EVALUATED_ROWS:,}."
            )
        with connect(source.workspace) as con:
            labels = read_labels(con, source, label, question.positive, question.negative)
            labels.require_two(label)
            columns = read_columns(con, source, dict.fromkeys(names, "number"))
            selected = {"is_case": f"({labels.is_case})::double"}
            selected |= {f"s{j}": columns[name].reading for j, name in enumerate(names)}
            table = fetch_matrix(con, f"select {aliased(selected)} from {source.relation}")
    table = table[~np.isnan(table[:, 0])]
    scores = dict(zip(names, table.T[1:], strict=True))
    for name, score in scores.items():
        if missing := int(np.isnan(score).sum()):
            raise RisklistError(
                f"{name} is missing in {missing:,} labelled rows. Score them, or remove them."
            )
    return location.title, table[:, 0] == 1, scores, labels.unknown


def _budget(question: Question, cases: Flags, scores: Floats, weights: Floats) -> Record:
    """A campaign of one intervention, planned on the rows' events in place of risks."""
    option = Intervention(name="contact", **question.model_dump(include={"cost", *FUNNEL}))
    ranking = Ranking.of(scores, people=weights, events=weights * cases)
    rate, people = ranking.events[-1] / ranking.people[-1], int(ranking.people[-1] + 1e-6)
    unranked, cost = at_random([option], StopRule(question.budget), risk=rate, people=people)
    contacted = int(cost / option.fixed_cost)
    events, low, high = float(ranking.events_among(np.array([contacted]))[0]), 0.0, 0.0
    if contacted:
        cut = ranking.score_at(np.array([contacted]))
        above, tied = scores > cut, scores == cut
        listed = weights * (above + tied * (contacted - weights @ above) / (weights @ tied))
        on = listed > 0
        _, low, high = observed_ratio(cases[on], np.ones(on.sum()), listed[on], weights[cases][0])
    ends, share = np.array([low, min(high, 1)]) * contacted, option.reach * option.participation
    prevented, gains = events * option.effect, ends * option.effect
    if question.goal == "cause":
        # No one can have the event twice, so the gain peaks where contact makes it certain.
        ends = np.r_[ends, np.clip(contacted / (1 + question.efficacy), *ends)]
        gains = np.minimum(ends * option.effect, share * (contacted - ends))
        prevented = min(prevented, share * (contacted - events))
        unranked = min(unranked, share * contacted * (1 - rate))
    return {
        "contacted": contacted,
        "cost": cost,
        "reached": contacted * option.reach,
        "participating": contacted * option.reach * option.participation,
        "events_prevented": prevented,
        "events": events,
        "events_prevented_low": float(gains.min()),
        "events_prevented_high": float(gains.max()),
        "events_prevented_at_random": unranked,
        "cost_per_event_prevented": cost_per_event(cost, prevented),
    }
