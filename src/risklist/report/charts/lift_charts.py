"""Charts of the `lift_strata` table."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from risklist.report.charts import axes

TOP = "Share of people, likeliest first"
# Where the bands end when several rankings share a chart.
WIDE_BANDS = (0.01, 0.03, 0.1, 0.2, 0.5, 1.0)


def plot_lift(strata: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw cumulative lift with its interval, between a random ranking and a perfect one.

    Parameters
    ----------
    strata : DataFrame
        Rows of ``lift_strata``, or the result of `risklist.models.lift_table`.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_lift(con.sql("from risklist.latest_lift_strata").df())  # doctest: +SKIP
    """
    found = axes.lines(
        strata, ("top_fraction", "lift", "precision"), ("lift_low", "lift_high"), label="Model"
    )
    ax = axes.prepared(ax, x=TOP, y="Lift")
    for line in found:
        rows = line.rows
        line.draw(ax, rows["top_fraction"], rows["lift"], marker=_marker(rows))
        line.shade(ax, rows["top_fraction"], rows["lift_low"], rows["lift_high"])
    shares = _log_shares(ax, found)
    if rate := _rate(found[0].rows):
        ax.plot(shares, 1 / np.maximum(shares, rate), label="Perfect", **axes.PERFECT)
    return _finish_lift(ax, found, "lift")


def plot_band_lift(strata: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the lift within each band between one top fraction and the next, with its interval.

    Several rankings are drawn in a few wide bands, and without intervals, which would hide them.

    Parameters
    ----------
    strata, ax
        As in `plot_lift`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_band_lift(con.sql("from risklist.latest_lift_strata").df())  # doctest: +SKIP
    """
    needed = ("top_fraction", "band_lift", "lift", "precision")
    optional = ("band_lift_low", "band_lift_high", "people")
    found = axes.lines(strata, needed, optional, label="Model")
    ax = axes.prepared(ax, x=TOP, y="Lift within the band")
    if len(found) > 1:
        found = [replace(line, rows=_in_wide_bands(line.rows)) for line in found]
    # The first band starts at 0, which a log scale lacks.
    start = _log_shares(ax, found, room=1.6 if len(found) == 1 else 2.5)[0]
    for line in found:
        rows = line.rows.iloc[[0, *range(len(line.rows))]]
        edges = np.r_[start, line.rows["top_fraction"]]
        line.draw(ax, edges, rows["band_lift"], drawstyle="steps-pre")
        line.shade(ax, edges, rows["band_lift_low"], rows["band_lift_high"], step="pre")
    if rate := _rate(found[0].rows):
        ax.plot([start, rate, rate, 1], [1 / rate, 1 / rate, 0, 0], label="Perfect", **axes.PERFECT)
    return _finish_lift(ax, found, "band_lift")


def plot_gain(strata: pd.DataFrame, *, ax: Axes | None = None, log: bool = False) -> Axes:
    """Draw the share of all events that each top fraction holds, with its interval.

    Parameters
    ----------
    strata, ax
        As in `plot_lift`.
    log : bool
        Whether to put people on a log scale, which makes room for the top 1%.

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_gain(con.sql("from risklist.latest_lift_strata").df(), log=True)  # doctest: +SKIP
    """
    needed = ("top_fraction", "recall", "lift", "precision")
    found = axes.lines(strata, needed, ("lift_low", "lift_high"), label="Model")
    ax = axes.prepared(ax, x=TOP, y="Share of all events")
    for line in found:
        rows = line.rows
        # Whole people make the true share a little larger than the nominal one.
        share = (rows["recall"] / rows["lift"]).fillna(rows["top_fraction"])
        low, high = ((rows[end] * share).clip(upper=1) for end in ("lift_low", "lift_high"))
        points = np.column_stack([rows["top_fraction"], rows["recall"], low, high])
        top, recall, *interval = (points if log else np.vstack([np.zeros(4), points])).T
        line.draw(ax, top, recall, marker=_marker(rows))
        line.shade(ax, top, *interval)
    rate = _rate(found[0].rows)
    if log:
        shares = _log_shares(ax, found)
    else:
        shares = np.array([0, rate or 0, 1])
        ax.set_xlim(0, 1)
        axes.as_percent(ax.xaxis)
    if rate:
        ax.plot(shares, np.minimum(shares / rate, 1), label="Perfect", **axes.PERFECT)
    ax.plot(shares, shares, label="Random", **axes.RANDOM)
    ax.set_ylim(0, 1.03)
    axes.as_percent(ax.yaxis)
    axes.legend(ax, "upper left" if log else "lower right")
    return ax


def _in_wide_bands(strata: pd.DataFrame) -> pd.DataFrame:
    if len(strata) > 2 * len(WIDE_BANDS):
        tops = strata["top_fraction"]
        ends = {(tops - end).abs().idxmin() for end in WIDE_BANDS}
        strata = strata[strata.index.isin(ends)]
        # Whole people make the true share a little larger than the nominal one.
        people = strata["people"].fillna(strata["top_fraction"])
        events = np.diff(strata["lift"] * people, prepend=0)
        strata = strata.assign(band_lift=events / np.diff(people, prepend=0))
    return strata.assign(band_lift_low=np.nan, band_lift_high=np.nan)


def _rate(strata: pd.DataFrame) -> float | None:
    rates = (strata["precision"] / strata["lift"]).dropna()
    return float(rates.iloc[-1]) if len(rates) else None


def _marker(strata: pd.DataFrame) -> str:
    return "." if len(strata) <= 20 else ""


def _log_shares(ax: Axes, found: list[axes.Line], room: float = 1.05) -> np.ndarray:
    low = min(0.1, *(line.rows["top_fraction"].min() for line in found)) / room
    axes.log_percent(ax, "x", low=low, high=1)
    return np.geomspace(low, 1, 150)


def _finish_lift(ax: Axes, found: list[axes.Line], column: str) -> Axes:
    ax.axhline(1, label="Random", **axes.RANDOM)
    # The perfect line may leave the frame: at a rate of 0.1% it would flatten everything else.
    highest = max(1.5, *(line.rows[[column, f"{column}_high"]].max().max() for line in found))
    ax.set_ylim(0, highest * 1.08)
    axes.as_number(ax.yaxis, "×")
    axes.legend(ax, "upper right")
    return ax
