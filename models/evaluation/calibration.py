"""Whether risks come true as often as they say."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import gammaincinv

from risklist.models.data.arrays import Flags, Floats, require_risks, scored_rows

BINS = 10
# An interval from fewer expected cases than this is too wide to say anything.
FEWEST_EXPECTED_CASES = 10


def calibration_table(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
) -> pd.DataFrame:
    """Compare predicted and observed rates in up to ten bins of risk.

    The bins hold equal numbers of expected events, so that the few high risks get bins of
    their own. Tied risks share a bin.

    Parameters
    ----------
    y_true, y_prob : array-like
        Labels, and predicted probabilities of a case.
    sample_weight : array-like, optional
        How many people each row stands for.
    pos_label : optional
        The label of a case, unless the labels are 0/1 or booleans.

    Returns
    -------
    DataFrame
        One row a bin, from the lowest risks up, with the figures of the ``calibration`` table.

    Examples
    --------
    >>> table = calibration_table([1, 0, 0, 0], [0.2] * 4)
    >>> table[["mean_risk", "observed_rate"]].to_numpy().tolist()
    [[0.2, 0.25]]
    """
    cases, risks, weights = scored_rows(y_true, y_prob, sample_weight, pos_label)
    require_risks(risks)
    levels = np.arange(1, BINS) / BINS
    expected = weights * risks + np.finfo(float).tiny
    edges = np.quantile(risks, levels, weights=expected, method="inverted_cdf")
    bins = np.searchsorted(edges, risks)
    rows, case_weight = [], weights[cases].mean()
    for number, place in enumerate(np.unique(bins), start=1):
        in_bin = bins == place
        people = weights[in_bin].sum()
        rate, low, high = observed_ratio(
            cases[in_bin], np.ones(in_bin.sum()), weights[in_bin], case_weight
        )
        rows.append(
            {
                "bin": number,
                "min_risk": risks[in_bin].min(),
                "max_risk": risks[in_bin].max(),
                "people": people,
                "events": weights[in_bin & cases].sum(),
                "mean_risk": weights[in_bin] @ risks[in_bin] / people,
                "observed_rate": rate,
                "observed_rate_low": low,
                "observed_rate_high": min(high, 1.0),
            }
        )
    return pd.DataFrame(rows)


def observed_over_expected(
    cases: Flags, risks: Floats, weights: Floats, *, low: float, high: float
) -> tuple[float, float, float]:
    """The ratio among rows with risks from `low` to `high`, and its 95% interval.

    A range that holds too few rows is widened, downward first, to the nearest that will do.
    """
    case_weight = weights[cases].mean()
    order = np.argsort(-risks, kind="stable")
    ranked = risks[order]
    running = np.r_[0, np.cumsum((risks * weights)[order])] / case_weight
    start, stop = int((ranked > high).sum()), int((ranked >= low).sum())
    stop = max(stop, int(running.searchsorted(running[start] + FEWEST_EXPECTED_CASES)))
    stop = min(stop, len(ranked))
    start = min(start, int(running.searchsorted(running[stop] - FEWEST_EXPECTED_CASES)), stop - 1)
    in_range = (risks <= ranked[start]) & (risks >= ranked[stop - 1])
    return observed_ratio(cases[in_range], risks[in_range], weights[in_range], case_weight)


def observed_ratio(
    cases: Flags, risks: Floats, weights: Floats, case_weight: float
) -> tuple[float, float, float]:
    """Σwy / Σwp, with the mid-p Poisson interval of a count that is as precise as it."""
    expected = float(weights @ risks)
    if not expected:
        return np.nan, np.nan, np.nan
    ratio = float(weights @ cases) / expected
    variance = float(np.sum((weights * (cases - ratio * risks)) ** 2)) / expected**2
    # With no events, or nothing else, the variance is 0 and the plain count stands in.
    scale = variance / ratio if 0 < cases.sum() < len(cases) else case_weight / expected
    low, high = gammaincinv(ratio / scale + 0.5, [0.025, 0.975]) * scale
    return ratio, min(float(low), ratio), float(high)
