"""Charts of the `budgets`, `budget_curves` and `effects` tables."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from risklist.report.charts import axes
from risklist.wording import count, estimated, event_words, percent, plain, rough, verbs


def _first(rows: pd.DataFrame | None, column: str) -> Any:
    return None if rows is None else next(iter(rows.get(column, ())), None)


def events_title(rows: pd.DataFrame) -> str:
    """As "Strokes prevented", if the rows have the report's `event`."""
    name = event_words({"event": _first(rows, "event")}).short.capitalize()
    return f"{name} {verbs(_first(rows, 'goal')).prevented}"


def plot_budget_curve(
    curve: pd.DataFrame,
    *,
    plan: pd.DataFrame | None = None,
    marked: pd.DataFrame | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw events prevented against cost, with their interval and what random contact prevents.

    Parameters
    ----------
    curve : DataFrame
        One campaign's rows of ``budget_curves``.
    plan : DataFrame, optional
        Its row of ``campaigns``, to be marked.
    marked : DataFrame, optional
        Rows of `curve` to mark with dots.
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
    label = "Best contacts first" if is_tailored else "Likeliest first"
    (line,) = axes.lines(curve, needed, (*ends, "cost"), label=label)
    rows, sign = line.rows, _first(plan, "currency")
    # Money that is on offer cannot always be spent.
    spent = rows["cost"].fillna(rows["spend"])
    ax = axes.prepared(ax, x=f"Cost ({plain(sign)})" if sign else "Cost", y=events_title(curve))
    ax.xaxis.label.set_parse_math(False)
    line.draw(ax, spent, rows["events_prevented"])
    line.shade(ax, spent, rows[ends[0]], rows[ends[1]])
    ax.plot(spent, rows["events_prevented_at_random"], label="Random contact", **axes.RANDOM)
    if marked is not None and len(marked):
        dots = marked[["cost", "events_prevented"]].astype(float).to_numpy().T
        ax.plot(*dots, "o", color=axes.BLUE, ms=4.5, label="Other budgets")
    if plan is not None:
        axes.require(plan, ("cost", "events_prevented"))
        cost, prevented = plan["cost"].astype(float), plan["events_prevented"]
        ax.vlines(cost, 0, prevented, color=axes.RED, linewidth=0.8)
        ax.plot(cost, prevented, "o", color=axes.RED, mfc="none", mew=2, ms=9, label="The plan")
    ax.set_xlim(left=0)
    ax.set_ylim(bottom=min(rows["events_prevented"].min(), 0))
    axes.as_number(ax.xaxis)
    axes.as_number(ax.yaxis)
    axes.legend_above(ax)
    return ax


def plot_funnel(
    budgets: pd.DataFrame, *, plan: pd.DataFrame | None = None, ax: Axes | None = None
) -> Axes:
    """Draw how contacts narrow to events prevented.

    Parameters
    ----------
    budgets : DataFrame
        One campaign's rows of ``budgets``.
    plan : DataFrame, optional
        Its row of ``campaigns``, whose interval sets the digits of the events prevented.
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
    if plan is not None:
        labels[-1] = estimated(dict(plan.iloc[0]), "events_prevented").value
    ax.bar_label(bars, labels, padding=4, color=axes.INK)
    axes.name_rows(
        ax, ("Listed", "Reached", "Taking part", "Events among them", events_title(budgets))
    )
    ax.set_xlim(0, max(totals[0], 1) * 1.3)
    axes.as_number(ax.xaxis)
    return ax


def plot_split(budgets: pd.DataFrame, *, ax: Axes) -> Axes:
    """Each intervention's share of the people, the cost and the events prevented."""
    ax = axes.prepared(ax, x="Share of the campaign")
    done = verbs(_first(budgets, "goal")).prevented.capitalize()
    measures = {"contacted": "People", "cost": "Cost", "events_prevented": done}
    colours = ("#b4bcc6", axes.RED, axes.BLUE)
    for place, (column, label) in enumerate(measures.items()):
        amounts = budgets[column].astype(float)
        shares = amounts / (amounts.sum() or 1)
        rows = np.arange(len(budgets)) + (place - 1) * 0.27
        bars = ax.barh(rows, shares, 0.25, color=colours[place], label=label)
        labels = [percent(share, 2) for share in shares]
        ax.bar_label(bars, labels, padding=3, color=axes.INK)
    axes.name_rows(ax, budgets["intervention"])
    # Each bar has its figure, and long names leave no room for a scale.
    ax.set(xlim=(0, ax.get_xlim()[1] * 1.2), xticks=[])
    axes.legend_above(ax)
    return ax


def plot_effects(effects: pd.DataFrame, *, ax: Axes) -> Axes:
    """One campaign's measured drop in the event rate, against none and against the plan's."""
    ax = axes.prepared(ax, x=f"{events_title(effects)} per 1,000")
    drop, low, high, assumed = (
        effects[column].astype(float) * 1000
        for column in ("rate_drop", "rate_drop_low", "rate_drop_high", "assumed_rate_drop")
    )
    rows = range(len(effects))
    ax.axvline(0, **axes.RANDOM)
    ax.hlines(rows, low, high, color=axes.BLUE, linewidth=2)
    ax.plot(drop, rows, "o", color=axes.BLUE, ms=5.5, label="Measured")
    ax.plot(assumed, rows, label="Assumed", **axes.ASSUMED)
    axes.name_rows(
        ax, ("This list" if scope == "run" else "All lists" for scope in effects["scope"])
    )
    axes.as_number(ax.xaxis)
    axes.legend_above(ax)
    return ax
