"""Everything that is measured of competing scores on the same labelled rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd

from risklist.models.data.arrays import Flags, Floats, Integers
from risklist.models.evaluation.calibration import calibration_table
from risklist.models.evaluation.dependence import widen, widening
from risklist.models.evaluation.lift import compare_lift, lift_table
from risklist.models.evaluation.metrics import risk_metrics
from risklist.models.evaluation.strata import Fractions, Ranking, as_decimals

COMPARED_STRATA = [Decimal(top) for top in ("0.01", "0.03", "0.05", "0.1", "0.2")]
CURVE_POINTS = np.unique(np.r_[np.geomspace(0.0005, 1, 120), np.linspace(0.01, 1, 100)].round(6))


@dataclass(frozen=True)
class Evaluation:
    """Frames with the results tables' columns, and `model` for the key of the scores."""

    metrics: pd.DataFrame
    lift_strata: pd.DataFrame
    calibration: pd.DataFrame
    comparisons: pd.DataFrame
    curves: pd.DataFrame


def compared_strata(strata: Fractions) -> list[Decimal]:
    """A short list is compared whole; a long one at the usual places."""
    inner = [top for top in as_decimals(strata) if top < 1]
    if len(inner) <= 2 * len(COMPARED_STRATA):
        return inner
    return [top for top in inner if top in COMPARED_STRATA] or inner[: len(COMPARED_STRATA)]


def evaluate(
    cases: Flags,
    weights: Floats,
    risks: Mapping[str, Floats],
    *,
    pairs: list[tuple[str, str]],
    strata: Fractions,
    seed: int,
    orders: Mapping[str, Floats] | None = None,
    people: Integers | None = None,
    also_compared: Fractions = (),
) -> Evaluation:
    """`orders` holds the ranking of any model that ranks by something other than its risks.

    `people` numbers each row's person, if some have several rows.
    """
    people = people if people is not None and np.bincount(people).max() > 1 else None
    order = {**risks, **(orders or {})}
    metrics, lifts, bins, curves = [], [], [], []
    for model, risk in risks.items():
        measured = risk_metrics(cases, risk, sample_weight=weights)
        lift = lift_table(cases, order[model], sample_weight=weights, top=strata, random_state=seed)
        if order[model] is not risk:
            by_order = risk_metrics(cases, order[model], sample_weight=weights)
            measured |= {name: by_order[name] for name in ("roc_auc", "average_precision")}
            by_risk = Ranking.of(risk, people=weights, events=weights * cases)
            lift["min_risk"] = by_risk.score_at(lift["people"].to_numpy())
        if people is not None:
            _widen_lift(lift, cases, weights, order[model], people)
        metrics += [{"model": model, "metric": k, "value": v} for k, v in measured.items()]
        lifts.append(lift.assign(model=model))
        curves.append(_curve(cases, order[model], weights).assign(model=model))
        if "log_loss" in measured:
            bins.append(_calibration(cases, weights, risk, people).assign(model=model))
    comparisons = [
        (
            first,
            second,
            float(top),
            *_compare(cases, weights, order[first], order[second], top, people, seed),
        )
        for first, second in pairs
        for top in sorted({*compared_strata(strata), *(Decimal(str(f)) for f in also_compared)})
    ]
    columns = ["model", "other", "top_fraction", "lift_difference"]
    columns += ["lift_difference_low", "lift_difference_high"]
    return Evaluation(
        pd.DataFrame(metrics),
        pd.concat(lifts, ignore_index=True),
        pd.concat(bins, ignore_index=True) if bins else pd.DataFrame({"model": []}),
        pd.DataFrame(comparisons, columns=columns),
        pd.concat(curves, ignore_index=True),
    )


def _cuts(scores: Floats, weights: Floats, tops: Floats) -> Floats:
    return Ranking.of(scores, people=weights, events=weights).score_at(tops * weights.sum())


def _widen_lift(
    lift: pd.DataFrame, cases: Flags, weights: Floats, scores: Floats, people: Integers
) -> None:
    cuts, found = _cuts(scores, weights, lift["top_fraction"].to_numpy(float)), weights * cases
    tops = [widening(found * (scores >= cut), cases, people) for cut in cuts]
    bands = ((scores >= low) & (scores <= high) for high, low in pairwise(np.r_[np.inf, cuts]))
    widen(lift, "lift", tops, most=weights.sum() / found.sum())
    widen(lift, "band_lift", [widening(found * band, cases, people) for band in bands])


def _calibration(
    cases: Flags, weights: Floats, risks: Floats, people: Integers | None
) -> pd.DataFrame:
    table = calibration_table(cases, risks, sample_weight=weights)
    ends = zip(table["min_risk"], table["max_risk"], strict=True)
    bins = (weights * cases * (risks >= low) * (risks <= high) for low, high in ends)
    widen(table, "observed_rate", [widening(found, cases, people) for found in bins], most=1)
    return table


def _compare(
    cases: Flags,
    weights: Floats,
    first: Floats,
    second: Floats,
    top: Decimal,
    people: Integers | None,
    seed: int,
) -> tuple[float, ...]:
    gap, *ends = compare_lift(
        cases, first, second, top=top, sample_weight=weights, random_state=seed
    )
    if people is None:
        return gap, *ends
    one, other = (s >= _cuts(s, weights, np.array([float(top)])) for s in (first, second))
    factor = widening(weights * cases * (1.0 * one - other), cases, people)
    return gap, *(gap + (end - gap) * factor for end in ends)


def _curve(cases: Flags, scores: Floats, weights: Floats) -> pd.DataFrame:
    """Enough points for smooth ROC and precision-recall curves, whatever the strata."""
    ranking = Ranking.of(scores, people=weights, events=weights * cases)
    total, all_events = ranking.people[-1], ranking.events[-1]
    people = np.unique(np.minimum(np.ceil(CURVE_POINTS * total), total))
    events = ranking.events_among(people)
    return pd.DataFrame(
        {
            "share": people / total,
            "precision": events / people,
            "recall": events / all_events,
            "false_positive_rate": (people - events) / (total - all_events),
        }
    )
