"""Draws a backtest: what each ranking found on each day, and what the model expected."""

import json
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from risklist.report.charts import axes
from risklist.report.charts.gallery import Gallery
from risklist.report.charts.time_charts import by_day
from risklist.tasks.store.backtests import Backtest
from risklist.tasks.store.summary import Summary
from risklist.wording import backtest_sentences as words

MOST_RULES = 3


def backtest_content(
    backtest: Backtest, summary: Summary | None, gallery: Gallery
) -> dict[str, Any]:
    days, total = backtest.days, backtest.total
    if len(days) > 1:
        gallery.draw("backtest-found", plot_found, backtest)
        gallery.draw("backtest-expected", plot_expected, pd.DataFrame(backtest.lines))
    candidates = json.loads(backtest.run["settings"])["model"]["candidates"]
    return {
        "rules": [one for one in candidates if one.get("rank_by")],
        "run": backtest.run,
        "is_by_month": "is_month" in backtest.lines[0],
        "trainings": len({day["trained_as_of"] for day in days}),
        "header": words.backtest_header(backtest.others),
        "lines": [words.backtest_line(row) for row in (*backtest.lines, total)],
        "answer": words.would_it_have_worked(total, backtest.gains),
        "sentences": backtest.sentences(summary),
        "disagreements": backtest.against_held_out(summary),
    }


def plot_found(backtest: Backtest, *, ax: Axes | None = None) -> Axes:
    rows = pd.DataFrame(backtest.rows).sort_values("as_of")
    ax = axes.prepared(ax, x="Day of the list", y="Events found so far")
    shown = ["model", *backtest.others[:-1][:MOST_RULES]]
    for ranking, colour, dashes in zip(shown, axes.COLOURS, axes.DASHES, strict=False):
        line = axes.Line(ranking, rows[rows["ranking"] == ranking], colour, dashes)
        line.draw(ax, line.rows["as_of"], line.rows["found"].cumsum())
    random = rows[rows["ranking"] == "random"]
    ax.plot(random["as_of"], random["found"].cumsum(), label="random", **axes.RANDOM)
    return by_day(ax)


def plot_expected(days: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    ax = axes.prepared(ax, x="Day of the list", y="Events on the list")
    ax.plot(days["as_of"], days["found"], "o-", color=axes.BLUE, lw=1.8, ms=4, label="Found")
    ax.plot(days["as_of"], days["expected"], color=axes.RED, ls=axes.DASHES[1], label="Expected")
    return by_day(ax)
