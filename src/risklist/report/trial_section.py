"""Draws what a study's report shows of a trial."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from risklist.report.charts import axes
from risklist.report.charts.gallery import Gallery
from risklist.tasks.store.summary import Summary
from risklist.wording import RANKINGS, TRIAL_TOP, top_gains, verbs

STYLES: dict[str, dict[str, Any]] = {
    "effect": {"color": axes.BLUE, "lw": 1.8, "marker": "o", "ms": 5},
    "risk": axes.ASSUMED | {"lw": 1.5, "ls": axes.DASHES[1]},
    "random": axes.RANDOM,
}


def trial_content(summary: Summary, gallery: Gallery) -> dict[str, Any]:
    gains, arms = summary.tables["trial_gains"], summary.trial_arms[1:]
    for number, arm in enumerate(arms, start=1):
        own = pd.DataFrame([row for row in gains if row["arm"] == arm["arm"]])
        gallery.draw(f"qini-{number}", plot_gains, own, prevented=verbs(arm["goal"]).prevented)
    return {"trial_arms": [arm | {"top": top_gains(gains, arm)} for arm in arms]}


def plot_gains(gains: pd.DataFrame, *, prevented: str, ax: Axes) -> Axes:
    """One arm's rows of `trial_gains`, in the unit of the table beside it."""
    title = f"{prevented.capitalize()} per 1,000 contacts"
    ax = axes.prepared(ax, x="Share of people contacted", y=title)
    ax.axhline(0, color=axes.GREY, lw=0.8)
    ax.axvline(TRIAL_TOP, **axes.PERFECT)
    for ranking, label in RANKINGS.items():
        rows = gains[gains["ranking"] == ranking].sort_values("top_fraction")
        shares = rows["top_fraction"].astype(float)
        gain, low, high = (rows["effect" + end] * 1000 for end in ("", "_low", "_high"))
        ax.plot(shares, gain, label=label, markevery=list(shares == TRIAL_TOP), **STYLES[ranking])
        if ranking == "effect":
            ax.fill_between(shares, low, high, color=axes.BLUE, alpha=0.16, linewidth=0)
    ax.set_xlim(0, 1)
    axes.as_percent(ax.xaxis)
    axes.as_number(ax.yaxis)
    axes.legend_above(ax)
    return ax
