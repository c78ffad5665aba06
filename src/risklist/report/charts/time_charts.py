"""Charts of lists and of `health`, day by day, with each change of model marked."""

from collections.abc import Sequence
from datetime import date
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.transforms import ScaledTranslation

from risklist.report.charts import axes
from risklist.wording import event_words, verbs

# With more days than this, markers would hide the line.
MOST_MARKERS = 40
# In inches, between the lists of different campaigns on one day.
SIDE_BY_SIDE = 0.13


def by_day(ax: Axes, changes: Sequence[date] = (), *, floor: float = 0) -> Axes:
    """Finish a chart whose x is a day."""
    for number, day in enumerate(changes):
        label = "_nolegend" if number else "New model"
        ax.axvline(pd.Timestamp(day), label=label, zorder=1, **axes.PERFECT)  # type: ignore[arg-type]
    locator = AutoDateLocator(minticks=2, maxticks=7)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))  # type: ignore[no-untyped-call]
    ax.set_ylim(floor, floor + (max(ax.get_ylim()[1], 0) - floor) * 1.05)
    axes.as_number(ax.yaxis)
    axes.legend_above(ax)
    return ax


def _line(ax: Axes, days: object, values: "pd.Series[float]", label: str, colour: str) -> None:
    marker = "o" if len(values) <= MOST_MARKERS else ""
    ax.plot(days, values, marker=marker, color=colour, lw=1.8, ms=4, label=label)  # type: ignore[arg-type]


def plot_found_by_day(lists: pd.DataFrame, *, changes: Sequence[date], ax: Axes) -> Axes:
    days = lists.groupby("listed_on")[["events", "expected"]].sum().astype(float)
    ax = axes.prepared(
        ax, x="Day of the list", y=event_words(dict(lists.iloc[0])).short.capitalize()
    )
    _line(ax, days.index, days["events"], "Happened", axes.BLUE)
    ax.plot(days.index, days["expected"], color=axes.RED, ls=axes.DASHES[1], label="Forecast")
    return by_day(ax, changes)


def plot_lift_by_day(health: pd.DataFrame, *, changes: Sequence[date], ax: Axes) -> Axes:
    ax, days = axes.prepared(ax, x="Day of the scores", y="Lift in the top tenth"), health["as_of"]
    _line(ax, days, health["lift"], "In use", axes.BLUE)
    ax.fill_between(
        days, health["lift_low"], health["lift_high"], color=axes.BLUE, alpha=0.16, lw=0
    )
    ax.plot(days, health["lift_held_out"], color=axes.RED, ls=axes.DASHES[1], label="In testing")
    if len(worse := health[health["verdict"] == "worse"]):
        ax.plot(
            worse["as_of"], worse["lift"], "s", color=axes.INK, mfc="none", ms=10, label="Worse"
        )
    return by_day(ax, changes)


def plot_effect_by_day(lists: pd.DataFrame, *, changes: Sequence[date], ax: Axes) -> Axes:
    done = verbs(lists["goal"].iloc[0]).prevented.capitalize()
    ax = axes.prepared(ax, x="Day of the list", y=f"{done} per 1,000")
    ax.axhline(0, **axes.RANDOM)
    colours = cycle(colour for colour in axes.COLOURS if colour != axes.RED)
    campaigns = lists.groupby("campaign")
    for place, ((campaign, rows), colour) in enumerate(zip(campaigns, colours, strict=False)):
        days = pd.to_datetime(rows["listed_on"])
        drop, low, high, assumed = (
            rows[column] * 1000
            for column in ("rate_drop", "rate_drop_low", "rate_drop_high", "assumed_rate_drop")
        )
        name = "Measured" if len(campaigns) == 1 else str(campaign)
        drawn: list[Artist] = [
            *ax.plot(days, drop, "o", color=colour, ms=5, label=name),
            *ax.plot(days, assumed, label="_nolegend" if place else "Assumed", **axes.ASSUMED),
            ax.vlines(days, low, high, color=colour, lw=1.5, alpha=0.6),
        ]
        # Moved only once they have set the chart's limits.
        aside = (place - (len(campaigns) - 1) / 2) * SIDE_BY_SIDE
        for artist in drawn:
            artist.set_transform(
                ax.transData + ScaledTranslation(aside, 0, ax.figure.dpi_scale_trans)
            )
    ax.margins(x=0.04 + 0.02 * len(campaigns), y=0.08)
    return by_day(ax, changes, floor=ax.get_ylim()[0])


def plot_funnel_by_day(lists: pd.DataFrame, *, changes: Sequence[date], ax: Axes) -> Axes:
    steps = {"listed": "Listed", "tried": "Tried", "reached": "Reached", "took_part": "Took part"}
    days = lists.groupby("listed_on")[list(steps)].sum().astype(float)
    ax = axes.prepared(ax, x="Day of the list", y="People")
    marker = "o" if len(days) <= MOST_MARKERS else ""
    # Each step is drawn thinner than the one before, which still shows where the two are equal.
    for place, (step, colour) in enumerate(zip(steps, ("#b4bcc6", *axes.COLOURS), strict=False)):
        size: dict[str, Any] = {"lw": 4.4 - 1.1 * place, "ms": 11.5 - 2.6 * place}
        ax.plot(days.index, days[step], marker=marker, color=colour, label=steps[step], **size)
    return by_day(ax, changes)
