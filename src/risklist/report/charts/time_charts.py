"""Charts of lists and of `health`, day by day, with each change of champion marked."""

from collections.abc import Sequence
from datetime import date
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from risklist.report.charts import axes
from risklist.wording import verbs

# With more days than this, markers would hide the line.
MOST_MARKERS = 40


def by_day(ax: Axes, changes: Sequence[date] = (), *, floor: float = 0) -> Axes:
    """Finish a chart whose x is a day."""
    for number, day in enumerate(changes):
        label = "_nolegend" if number else "New champion"
        ax.axvline(pd.Timestamp(day), label=label, zorder=1, **axes.PERFECT)  # type: ignore[arg-type]
    locator = AutoDateLocator(minticks=2, maxticks=7)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))  # type: ignore[no-untyped-call]
    ax.set_ylim(floor, floor + (max(ax.get_ylim()[1], 0) - floor) * 1.35)
    axes.as_number(ax.yaxis)
    axes.legend(ax, "upper left", ncols=2, columnspacing=1, handlelength=1.4)
    return ax


def _line(ax: Axes, days: object, values: "pd.Series[float]", label: str, colour: str) -> None:
    marker = "o" if len(values) <= MOST_MARKERS else ""
    ax.plot(days, values, marker=marker, color=colour, lw=1.8, ms=4, label=label)  # type: ignore[arg-type]


def plot_found_by_day(lists: pd.DataFrame, *, changes: Sequence[date], ax: Axes) -> Axes:
    days = lists.groupby("listed_on")[["events", "expected"]].sum().astype(float)
    ax = axes.prepared(ax, x="Day of the list", y="Events")
    _line(ax, days.index, days["events"], "Found", axes.BLUE)
    ax.plot(days.index, days["expected"], color=axes.RED, ls=axes.DASHES[1], label="Expected")
    return by_day(ax, changes)


def plot_lift_by_day(health: pd.DataFrame, *, changes: Sequence[date], ax: Axes) -> Axes:
    ax, days = axes.prepared(ax, x="Day of the scores", y="Lift in the top tenth"), health["as_of"]
    _line(ax, days, health["lift"], "Observed", axes.BLUE)
    ax.fill_between(
        days, health["lift_low"], health["lift_high"], color=axes.BLUE, alpha=0.16, lw=0
    )
    ax.plot(days, health["lift_held_out"], color=axes.RED, ls=axes.DASHES[1], label="Held out")
    if len(worse := health[health["verdict"] == "worse"]):
        ax.plot(worse["as_of"], worse["lift"], "X", color=axes.INK, ms=8, label="Worse")
    return by_day(ax, changes)


def plot_effect_by_day(lists: pd.DataFrame, *, changes: Sequence[date], ax: Axes) -> Axes:
    done = verbs(lists["goal"].iloc[0]).prevented.capitalize()
    ax = axes.prepared(ax, x="Day of the list", y=f"{done} per 1,000")
    ax.axhline(0, **axes.RANDOM)
    colours = cycle(colour for colour in axes.COLOURS if colour != axes.RED)
    for (campaign, rows), colour in zip(lists.groupby("campaign"), colours, strict=False):
        days, low, high = rows["listed_on"], rows["rate_drop_low"], rows["rate_drop_high"]
        ax.vlines(days, low * 1000, high * 1000, color=colour, lw=1.5, alpha=0.6)
        ax.plot(days, rows["rate_drop"] * 1000, "o", color=colour, ms=5, label=str(campaign))
    assumed = lists["assumed_rate_drop"] * 1000
    ax.plot(lists["listed_on"], assumed, "D", color=axes.RED, mec="white", ms=6, label="Assumed")
    return by_day(ax, changes, floor=ax.get_ylim()[0])


def plot_funnel_by_day(lists: pd.DataFrame, *, changes: Sequence[date], ax: Axes) -> Axes:
    steps = {"listed": "Listed", "tried": "Tried", "reached": "Reached", "took_part": "Took part"}
    days = lists.groupby("listed_on")[list(steps)].sum().astype(float)
    ax = axes.prepared(ax, x="Day of the list", y="People")
    for (step, label), colour in zip(steps.items(), (axes.GREY, *axes.COLOURS), strict=False):
        _line(ax, days.index, days[step], label, colour)
    return by_day(ax, changes)
