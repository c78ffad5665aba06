"""Strata and calibration from outcomes that arrived later, some of which may be unknown.

Both take narrow groups of risks from the highest down, each with the people scored, the people
whose outcome is known, their events and their summed risks.
"""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from risklist.models.data.arrays import Floats
from risklist.models.evaluation.calibration import BINS
from risklist.models.evaluation.strata import Fractions, Ranking


def observed_strata(groups: pd.DataFrame, top: Fractions) -> pd.DataFrame:
    """The strata are those that were scored. Within them, only known outcomes count."""
    running = groups[["scored", "people", "events", "predicted"]].cumsum()
    scored = running["scored"].to_numpy()
    table = Ranking(groups["min_risk"].to_numpy(), scored, scored).strata(top)
    cuts = table["people"].to_numpy()
    people, events, predicted = (
        np.interp(cuts, np.r_[0, scored], np.r_[0, running[name]])
        for name in ("people", "events", "predicted")
    )
    all_people, all_events = running["people"].iloc[-1], running["events"].iloc[-1]
    table["predicted_events"] = predicted
    with np.errstate(invalid="ignore", divide="ignore"):
        table["recall"] = events / all_events
        for band, known, found in (
            ("", people, events),
            ("band_", np.diff(people, prepend=0), np.diff(events, prepend=0)),
        ):
            share = np.where((known > 0) & (all_events > 0), known / all_people, np.nan)
            low, high = jeffreys(found, np.full(len(found), all_events))
            table[f"{band}people"], table[f"{band}events"] = known, found
            table[f"{band}precision"] = found / known
            table[f"{band}lift"] = found / all_events / share
            table[f"{band}lift_low"] = np.where(share < 1, low, 1) / share
            table[f"{band}lift_high"] = high / share
    return table


def without_lift(strata: pd.DataFrame) -> pd.DataFrame:
    """For outcomes that miss most people lower down, and so say nothing of everyone's rate."""
    relative = [name for name in strata if "lift" in str(name) or name == "recall"]
    return strata.assign(**dict.fromkeys(map(str, relative), np.nan))


def event_rate(events: int, people: int) -> tuple[float, float, float]:
    """With its 95% interval."""
    low, high = jeffreys(np.array([events], float), np.array([people], float))
    return events / people, float(low[0]), float(high[0])


def observed_calibration(groups: pd.DataFrame) -> pd.DataFrame:
    known = groups[groups["people"] > 0].iloc[::-1]
    middle = known["predicted"].cumsum() - known["predicted"] / 2
    bins = (middle / (known["predicted"].sum() or 1) * BINS).astype(int).clip(upper=BINS - 1)
    totals = {"min_risk": "min", "max_risk": "max"}
    totals |= dict.fromkeys(("people", "events", "predicted"), "sum")
    table = known.groupby(bins).agg(totals).reset_index(drop=True)
    low, high = jeffreys(table["events"].to_numpy(), table["people"].to_numpy())
    return table.drop(columns="predicted").assign(
        bin=table.index + 1,
        mean_risk=table["predicted"] / table["people"],
        observed_rate=table["events"] / table["people"],
        observed_rate_low=low,
        observed_rate_high=high,
    )


def jeffreys(successes: Floats, trials: Floats) -> tuple[Floats, Floats]:
    failures = np.maximum(trials - successes, 0)
    low, high = (betaincinv(successes + 0.5, failures + 0.5, tail) for tail in (0.025, 0.975))
    share = successes / np.maximum(trials, 1e-300)
    return np.minimum(low, share), np.maximum(high, share)
