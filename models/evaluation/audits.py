"""Who is listed and who is missed, group by group, and which gaps are beyond chance.

Everything starts from a tally: one row per audited column and group, with the `cases` and
`controls` in it, how many of each are listed (`listed_cases`, `listed_controls`), and the risks
that they were given (`predicted`, weighted to the population).
"""

import math

import numpy as np
import pandas as pd
from scipy.special import betainc, gammaincinv
from scipy.stats import hypergeom

from risklist.models.data.arrays import Floats
from risklist.models.data.dataset import Dataset
from risklist.models.evaluation.observed import jeffreys
from risklist.models.evaluation.strata import Ranking, people_in_top

MISSING, POOLED = "(missing)", "(small groups)"
FEWEST_ROWS = 30
MOST_GROUPS = 30
# A column with more distinct numbers than this is cut into bands.
MOST_NUMBERS = 15
# The chance of noting any gap at all in an audit that has none.
FALSE_ALARMS = 0.05
KEYS = ["column_name", "group_name"]


def audit_held_out(rows: Dataset, risks: Floats, groups: pd.DataFrame, top: float) -> pd.DataFrame:
    """Audit a list of the `top` share of risks. A tie at the cut is listed pro rata."""
    cases, weights = rows.cases, rows.weights
    listed = np.zeros(len(rows))
    if top:
        people = people_in_top([top], weights.sum())
        cut = Ranking.of(risks, people=weights, events=weights).score_at(people)[0]
        tied = (people[0] - weights[risks > cut].sum()) / weights[risks == cut].sum()
        listed = (risks > cut) + (risks == cut) * min(tied, 1)
    counts = pd.DataFrame(
        {
            "cases": cases * 1.0,
            "controls": ~cases * 1.0,
            "listed_cases": cases * listed,
            "listed_controls": ~cases * listed,
            "predicted": weights * risks,
            "squares": ~cases * weights * risks**2,
        }
    )
    tallies = [
        counts.groupby(groups[name].to_numpy(), dropna=False).sum().assign(column_name=str(name))
        for name in groups
    ]
    tally = pd.concat(tallies).reset_index(names="group_name")
    table = audit(tally, case_weight=weights[cases].mean(), control_weight=weights[~cases].mean())
    return table.assign(basis="holdout")


def audit(
    tally: pd.DataFrame, *, case_weight: float = 1, control_weight: float = 1
) -> pd.DataFrame:
    """The rows of `audits`. A weight is how many people a row of that label stands for."""
    columns = [
        _figures(regrouped(rows), case_weight, control_weight).assign(column_name=str(name))
        for name, rows in tally.groupby("column_name", sort=False)
    ]
    table = pd.concat(columns).reset_index(names="group_name")
    gaps = ["recall_gap", "precision_gap", "calibration_gap"]
    # Each holds a p-value with the gap's sign. Bonferroni allows for how many there are.
    level = FALSE_ALARMS / max(int(table[gaps].notna().to_numpy().sum()), 1)
    for gap in gaps:
        side = pd.Series(np.where(np.signbit(table[gap]), "lower", "higher"))
        table[gap] = side.where(table[gap].abs() < level)
    top = table["listed"].sum() / table["people"].sum()
    return table.assign(position=table.index + 1, top_fraction=top)


def regrouped(tally: pd.DataFrame) -> pd.DataFrame:
    """Band numbers, pool small groups, and put the groups in reading order."""
    names, sizes = tally["group_name"].astype("str"), tally["cases"] + tally["controls"]
    numbers = pd.to_numeric(names, errors="coerce").astype(float)
    known = names.notna()
    if not np.isfinite(numbers[known]).all():
        numbers[:] = np.nan
    elif numbers.nunique() > MOST_NUMBERS and not names.str.match(r"0\d").any():
        names, numbers = _bands(numbers, sizes)
    counts = tally.drop(columns=KEYS).astype(float)
    order = pd.DataFrame({"number": numbers, "name": names}).sort_values(["number", "name"]).index
    groups = counts.loc[order].groupby(names.fillna(MISSING), sort=False).sum()
    rows = (groups["cases"] + groups["controls"]).round()
    is_kept = (rows >= FEWEST_ROWS) & (rows.rank(ascending=False, method="first") <= MOST_GROUPS)
    if is_kept.all():
        return groups
    return pd.concat([groups[is_kept], groups[~is_kept].sum().to_frame(POOLED).T])


def _bands(
    numbers: "pd.Series[float]", sizes: "pd.Series[float]"
) -> tuple["pd.Series[str]", "pd.Series[float]"]:
    """Up to about ten bands of a round width. The outer two are open."""
    known = numbers.notna()
    ends = np.quantile(numbers[known], [0.02, 0.98], weights=sizes[known], method="inverted_cdf")
    least = (ends[1] - ends[0] or numbers.max() - numbers.min()) / 10
    power = 10 ** math.floor(math.log10(least))
    width = next(step * power for step in (1, 2, 5, 10) if step * power >= least)
    first, last = np.floor(np.round(ends / width, 9))
    last = max(last, first + 1)
    band = (numbers / width).round(9).floordiv(1).clip(first, last)

    def name(place: float) -> str:
        low, high = f"{place * width:,.10g}", f"{(place + 1) * width:,.10g}"
        if place == first:
            return f"under {high}"
        return f"{low} or more" if place == last else f"{low} to under {high}"

    return band.map(name, na_action="ignore").astype("str"), band


def _figures(groups: pd.DataFrame, case_weight: float, control_weight: float) -> pd.DataFrame:
    cases, controls, found, spared, predicted = (
        groups[name].to_numpy()
        for name in ("cases", "controls", "listed_cases", "listed_controls", "predicted")
    )
    events, listed = cases * case_weight, found * case_weight + spared * control_weight
    people = events + controls * control_weight
    table = pd.DataFrame(
        {"people": people, "listed": listed, "events": events, "predicted_events": predicted},
        index=groups.index,
    )

    def put(name: str, value: Floats, low: Floats, high: Floats) -> None:
        for end, figure in (("", value), ("_low", low), ("_high", high)):
            table[name + end] = np.where(np.isfinite(value), figure, np.nan)

    def weighted(share: Floats) -> Floats:
        """From the share of cases among sampled rows to their share among people."""
        return share * case_weight / (share * case_weight + (1 - share) * control_weight)

    with np.errstate(invalid="ignore", divide="ignore"):
        share = listed / people
        # As many unweighted rows as would be as precise.
        on = found * case_weight**2 + spared * control_weight**2
        every = cases * case_weight**2 + controls * control_weight**2
        variance = on * (1 - share) ** 2 + (every - on) * share**2
        rows = people**2 * np.where(variance > 0, share * (1 - share) / variance, 1 / every)
        put("share_listed", share, *jeffreys(share * rows, rows))
        put("recall", found / cases, *jeffreys(found, cases))
        put(
            "precision",
            *map(weighted, (found / (found + spared), *jeffreys(found, found + spared))),
        )
        # Where controls were sampled, the sum of risks is uncertain too, as if cases were fewer.
        overall = events.sum() / predicted.sum()
        squares = groups["squares"].to_numpy() if "squares" in groups else 0
        spread = 1 + max(control_weight / case_weight - 1, 0) * overall * squares / predicted
        ratio = events / predicted
        low, high = (
            gammaincinv(cases / spread + 0.5, tail) * spread * case_weight / predicted
            for tail in (0.025, 0.975)
        )
        put("observed_expected", ratio, np.minimum(low, ratio), high)
        table["recall_gap"] = against_the_rest(found, cases)
        table["precision_gap"] = against_the_rest(found, found + spared)
        spread = np.maximum(spread, np.nansum(spread * predicted) / predicted.sum())
        here, elsewhere = cases / spread, (cases.sum() - cases) / spread
        due = predicted / predicted.sum()
        table["calibration_gap"] = _signed(
            below=np.where(elsewhere > 0, betainc(elsewhere, here + 1, 1 - due), 1),
            above=np.where(here > 0, betainc(here, elsewhere + 1, due), 1),
            is_testable=(due > 0) & (due < 1) & (cases.sum() > 0),
        )
    return table


def against_the_rest(successes: Floats, trials: Floats) -> Floats:
    """Fisher's exact test of each group's share against that of all the others."""
    hits, sizes = successes.round(), trials.round()
    law = hypergeom(sizes.sum(), hits.sum(), sizes)
    is_testable = (sizes > 0) & (sizes < sizes.sum())
    return _signed(below=law.cdf(hits), above=law.sf(hits - 1), is_testable=is_testable)


def _signed(*, below: Floats, above: Floats, is_testable: np.ndarray) -> Floats:
    """Two-sided p-values from the two tails, negative where the group is low."""
    return np.where(is_testable, np.where(below < above, -2 * below, 2 * above), np.nan)
