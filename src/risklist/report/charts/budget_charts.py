"""Charts of the `budgets`, `budget_curves` and `effects` tables."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from risklist.report.charts import axes
from risklist.wording import count, percent, rough, verbs


def _events_title(rows: pd.DataFrame) -> str:
    return f"Events {verbs(next(iter(rows.get('goal', ())), None)).prevented}"


def plot_budget_curve(
    curve: pd.DataFrame, *, plan: pd.DataFrame | None = None, ax: Axes | None = None
) -> Axes:
    """Draw events prevented against spend, with their interval and what random contact prevents.

    Parameters
    ----------
    curve : DataFrame
        One campaign's rows of ``budget_curves``.
    plan : DataFrame, optional
        Its row of ``campaigns``, to be marked.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_budget_curve(con.sql("from risklist.latest_budget_curves").df())  # doctest: +SKIP
    """
    axes.require_one(curve)
    needed = ("spend", "events_prevented", "events_prevented_at_random")
    ends = ("events_prevented_low", "events_prevented_high")
    is_tailored = plan is not None and any(plan.get("is_tailored", pd.Series()).dropna())
    label = "Best contacts first" if is_tailored else "Highest risks first"
    (line,) = axes.lines(curve, needed, ends, label=label)
    rows = line.rows
    ax = axes.prepared(ax, x="Spend", y=_events_title(curve))
    line.draw(ax, rows["spend"], rows["events_prevented"])
    line.shade(ax, rows["spend"], rows[ends[0]], rows[ends[1]])
    ax.plot(
        rows["spend"], rows["events_prevented_at_random"], label="Random contact", **axes.RANDOM
    )
    if plan is not None:
        axes.require(plan, ("cost", "events_prevented"))
        cost, prevented = plan["cost"].astype(float), plan["events_prevented"]
        ax.vlines(cost, 0, prevented, color=axes.RED, linewidth=0.8)
        ax.plot(cost, prevented, "o", color=axes.RED, mec="white", ms=8, label="The plan")
    ax.set_xlim(left=0)
    # Room for the legend above the curve, which may be at its highest from the start.
    ax.set_ylim(min(rows["events_prevented"].min(), 0), ax.get_ylim()[1] * 1.35)
    axes.as_number(ax.xaxis)
    axes.as_number(ax.yaxis)
    axes.legend(ax, "upper left")
    return ax


def plot_funnel(budgets: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how contacts narrow to events prevented.

    Parameters
    ----------
    budgets : DataFrame
        One campaign's rows of ``budgets``.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_funnel(con.sql("from risklist.latest_budgets").df())  # doctest: +SKIP
    """
    people = ["contacted", "reached", "participating"]
    shares = ["reach", "participation"]
    axes.require(budgets, [*people, *shares, "expected_events", "events_prevented"])
    axes.require_one(budgets)
    at_stake = (budgets["expected_events"] * budgets["reach"] * budgets["participation"]).sum()
    totals, events = list(budgets[people].sum()), [at_stake, budgets["events_prevented"].sum()]
    ax = axes.prepared(ax, x="People")
    bars = ax.barh(range(5), totals + events, 0.62, color=[axes.BLUE] * 3 + [axes.RED] * 2)
    labels = [*map(count, totals), *(rough(number) for number in events)]
    ax.bar_label(bars, labels, padding=4, color=axes.INK)
    axes.name_rows(
        ax, ("Contacted", "Reached", "Taking part", "Events among them", _events_title(budgets))
    )
    ax.set_xlim(0, max(totals[0], 1) * 1.3)
    axes.as_number(ax.xaxis)
    return ax


def plot_split(budgets: pd.DataFrame, *, ax: Axes) -> Axes:
    """Each intervention's share of the people, the cost and the events prevented."""
    ax = axes.prepared(ax, x="Share of the campaign")
    measures = {"contacted": "People", "cost": "Cost", "events_prevented": _events_title(budgets)}
    colours = ("#b4bcc6", axes.RED, axes.BLUE)
    for place, (column, label) in enumerate(measures.items()):
        amounts = budgets[column].astype(float)
        shares = amounts / (amounts.sum() or 1)
        rows = np.arange(len(budgets)) + (place - 1) * 0.27
        bars = ax.barh(rows, shares, 0.25, color=colours[place], label=label)
        labels = [percent(share, 2) for share in shares]
        ax.bar_label(bars, labels, padding=3, color=axes.INK)
    axes.name_rows(ax, (axes.short(name, 18) for name in budgets["intervention"]))
    # Each bar has its figure, and long names leave no room for a scale.
    ax.set(xlim=(0, ax.get_xlim()[1] * 1.2), xticks=[])
    axes.legend(
        ax, "lower right", ncols=3, bbox_to_anchor=(1, 0.98), handlelength=1, columnspacing=1
    )
    return ax


def plot_effects(effects: pd.DataFrame, *, ax: Axes) -> Axes:
    """One campaign's measured drop in the event rate, against none and against the plan's."""
    ax = axes.prepared(ax, x=f"{_events_title(effects)} per 1,000 contacts")
    drop, low, high, assumed = (
        effects[column].astype(float) * 1000
        for column in ("rate_drop", "rate_drop_low", "rate_drop_high", "assumed_rate_drop")
    )
    rows = range(len(effects))
    ax.axvline(0, **axes.RANDOM)
    ax.hlines(rows, low, high, color=axes.BLUE, linewidth=2)
    ax.plot(drop, rows, "o", color=axes.BLUE, label="Measured")
    ax.plot(assumed, rows, "D", color=axes.RED, mec="white", ms=7, label="Assumed")
    axes.name_rows(
        ax, ("This list" if scope == "run" else "All lists" for scope in effects["scope"])
    )
    axes.as_number(ax.xaxis)
    axes.legend(ax, "lower right", ncols=2, bbox_to_anchor=(1, 0.95))
    return ax
