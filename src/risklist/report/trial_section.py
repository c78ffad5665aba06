"""Draws what a study's report shows of a trial."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from risklist.report.charts import axes
from risklist.report.charts.gallery import Gallery
from risklist.tasks.store.summary import Summary
from risklist.wording import RANKINGS, top_gains, verbs


def trial_content(summary: Summary, gallery: Gallery) -> dict[str, Any]:
    gains, arms = summary.tables["trial_gains"], summary.trial_arms[1:]
    for number, arm in enumerate(arms, start=1):
        own = pd.DataFrame([row for row in gains if row["arm"] == arm["arm"]])
        gallery.draw(f"qini-{number}", plot_qini, own, prevented=verbs(arm["goal"]).prevented)
    return {"trial_arms": [arm | {"top": top_gains(gains, arm)} for arm in arms]}


def plot_qini(gains: pd.DataFrame, *, prevented: str, ax: Axes) -> Axes:
    """One arm's rows of `trial_gains`: the gain among 1,000 people as more are contacted."""
    ax = axes.prepared(ax, x="Share of people contacted", y=f"Events {prevented} per 1,000 people")
    styles: dict[str, dict[str, Any]] = {
        "effect": {"color": axes.BLUE, "lw": 1.8},
        "risk": {"color": axes.RED, "lw": 1.8, "linestyle": axes.DASHES[1]},
        "random": axes.RANDOM,
    }
    for ranking, label in RANKINGS.items():
        rows = gains[gains["ranking"] == ranking].sort_values("top_fraction")
        shares = np.r_[0, rows["top_fraction"].astype(float)]
        gain, low, high = (
            np.r_[0, rows["effect" + end]] * shares * 1000 for end in ("", "_low", "_high")
        )
        ax.plot(shares, gain, label=label, **styles[ranking])
        if ranking == "effect":
            ax.fill_between(shares, low, high, color=axes.BLUE, alpha=0.16, linewidth=0)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    axes.as_number(ax.yaxis)
    ax.legend(loc="best", frameon=False)
    return ax
