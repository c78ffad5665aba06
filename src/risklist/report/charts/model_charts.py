"""Charts of a model's calibration, curves and features, and of the rate that it is fitted to."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from risklist.report.charts import axes
from risklist.wording import percent

# Below this, one bin of negligible risks would take most of a log scale.
LOWEST_SHARE = 1e-6


def plot_calibration(calibration: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw observed rates against predicted risks, on log scales, with their intervals.

    One model's rows are also drawn as they were before the correction, if they hold
    ``uncorrected_risk``. A bin with no events lies on the lower edge.

    Parameters
    ----------
    calibration : DataFrame
        Rows of ``calibration``, or the result of `risklist.models.calibration_table`.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_calibration(con.sql("from risklist.latest_calibration").df())  # doctest: +SKIP
    """
    optional = ("observed_rate_low", "observed_rate_high", "uncorrected_risk")
    found = axes.lines(calibration, ("mean_risk", "observed_rate"), optional, label="Model")
    ax = axes.prepared(ax, x="Predicted rate", y="Observed rate")
    first = found[0].rows
    before = first["uncorrected_risk"]
    is_corrected = len(found) == 1 and bool(before.notna().all())
    is_corrected = is_corrected and not np.allclose(before, first["mean_risk"], rtol=1e-3, atol=0)
    shown = ["mean_risk", "observed_rate", "observed_rate_high"]
    shown += ["uncorrected_risk"] if is_corrected else []
    values = np.concatenate([line.rows[shown].to_numpy().ravel() for line in found])
    values = np.maximum(values[values > 0], LOWEST_SHARE)
    low, high = values.min() / 1.6, min(values.max() * 1.3, 1)
    for line in found:
        rows = line.rows.clip(lower=low)
        label = "After correction" if is_corrected else line.label
        style = {"color": line.colour, "linestyle": line.dashes, "label": label}
        ax.plot(rows["mean_risk"], rows["observed_rate"], marker="o", ms=4, lw=1.2, **style)
        ax.vlines(rows["mean_risk"], rows[optional[0]], rows[optional[1]], color=line.colour, lw=1)
    if is_corrected:
        rates = first["observed_rate"].clip(lower=low)
        ax.plot(
            before, rates, "s--", color=axes.RED, mfc="white", ms=4, lw=1, label="Before correction"
        )
    ax.plot([low, high], [low, high], label="Perfect", **axes.PERFECT)
    axes.log_percent(ax, "x", low=low, high=high)
    axes.log_percent(ax, "y", low=low, high=high)
    axes.legend(ax, "upper left")
    return ax


def plot_precision_recall(curves: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw precision against recall, above the precision of a random list.

    Parameters
    ----------
    curves : DataFrame
        Rows of ``curves``.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_precision_recall(con.sql("from risklist.latest_curves").df())  # doctest: +SKIP
    """
    found = axes.lines(curves, ("share", "recall", "precision"), label="Model")
    ax = axes.prepared(ax, x="Recall", y="Precision")
    for line in found:
        line.draw(ax, line.rows["recall"], line.rows["precision"])
    ax.axhline(found[0].rows["precision"].iloc[-1], label="Random", **axes.RANDOM)
    ax.set(xlim=(0, 1), ylim=(0, min(ax.get_ylim()[1] * 1.1, 1.03)))
    axes.as_percent(ax.xaxis)
    axes.as_percent(ax.yaxis)
    axes.legend(ax, "upper right")
    return ax


def plot_roc(curves: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw recall against the false positive rate.

    Parameters
    ----------
    curves, ax
        As in `plot_precision_recall`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_roc(con.sql("from risklist.latest_curves").df())  # doctest: +SKIP
    """
    found = axes.lines(curves, ("share", "false_positive_rate", "recall"), label="Model")
    ax = axes.prepared(ax, x="False positive rate", y="Recall")
    for line in found:
        line.draw(ax, np.r_[0, line.rows["false_positive_rate"]], np.r_[0, line.rows["recall"]])
    ax.plot([0, 1], [0, 1], label="Random", **axes.RANDOM)
    ax.set(xlim=(0, 1), ylim=(0, 1.03))
    axes.as_percent(ax.xaxis)
    axes.as_percent(ax.yaxis)
    axes.legend(ax, "lower right")
    return ax


def plot_importances(importances: pd.DataFrame, *, ax: Axes | None = None, most: int = 12) -> Axes:
    """Draw a model's largest coefficients or permutation importances.

    Parameters
    ----------
    importances : DataFrame
        One model's rows of ``importances``.
    ax : Axes, optional
    most : int
        How many to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_importances(importances[importances.model_id == champion])  # doctest: +SKIP
    """
    axes.require(importances, ("feature", "level", "kind", "value"))
    axes.require_one(importances)
    are_coefficients = (importances["kind"] == "coefficient").all()
    rows = importances.astype({"value": float}).sort_values(
        "value", key=abs if are_coefficients else None, ascending=False
    )[:most]
    ax = axes.prepared(ax, x="Change in log-odds" if are_coefficients else "Rise in log-loss")
    colours = [axes.BLUE if value >= 0 else axes.RED for value in rows["value"]]
    ax.barh(range(len(rows)), rows["value"], 0.62, color=colours)
    ax.axvline(0, color=axes.GREY, linewidth=0.8)
    names = zip(rows["feature"], rows["level"], strict=True)
    axes.name_rows(ax, (name if pd.isna(level) else f"{name}: {level}" for name, level in names))
    axes.as_number(ax.xaxis)
    ax.locator_params("x", nbins=3)
    return ax


def plot_correction(*, sample_rate: float, population_rate: float, ax: Axes) -> Axes:
    """The map from a risk in the sample to the same person's risk in the population."""
    ax = axes.prepared(ax, x="In the sample", y="In the population")
    low = min(sample_rate, population_rate) / 8
    odds = np.geomspace(low, 1e6, 300)
    shifted = odds * population_rate / (1 - population_rate) * (1 - sample_rate) / sample_rate
    ax.plot(odds / (1 + odds), shifted / (1 + shifted), color=axes.BLUE, label="Corrected")
    ax.plot([low, 1], [low, 1], label="Unchanged", **axes.PERFECT)
    corner = [sample_rate, sample_rate, low], [low, population_rate, population_rate]
    ax.plot(*corner, color=axes.RED, linewidth=0.8)
    label = f"{percent(sample_rate, 2)} becomes {percent(population_rate, 2)}"
    ax.plot(sample_rate, population_rate, "o", color=axes.RED, mec="white", ms=8, label=label)
    axes.log_percent(ax, "x", low=low, high=1)
    axes.log_percent(ax, "y", low=low, high=1)
    axes.legend(ax, "upper left")
    return ax


def plot_prevalence(rates: pd.DataFrame, *, ax: Axes) -> Axes:
    """The population's rate at each training run, evenly spaced from the oldest."""
    ax = axes.prepared(ax, x="Training run", y="Rate of events")
    places, passed = np.arange(len(rates)), rates["passed"].to_numpy(bool)
    ax.plot(places, rates["rate"], "o-", color=axes.BLUE, ms=4, label="Rate")
    if not passed.all():
        failed = rates["rate"][~passed]
        ax.plot(places[~passed], failed, "X", color=axes.RED, ms=9, label="Failed a check")
        axes.legend(ax, "lower left")
    ticks = np.unique(np.linspace(0, len(rates) - 1, 4).round().astype(int))
    times = rates["started_at"]
    form = "%H:%M" if times.dt.date.nunique() == 1 else "%Y-%m-%d"
    ax.set_xticks(ticks, [times.iloc[tick].strftime(form) for tick in ticks])
    ax.set(xmargin=0.1, ylim=(0, rates["rate"].max() * 1.25 or 1))
    axes.as_percent(ax.yaxis)
    return ax
