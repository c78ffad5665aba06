"""The report's charts, for notebooks.

Each function takes a DataFrame with the columns of a results table, draws on `ax` (by default, a
new figure's), and returns it. Rows of different studies, models, bases or campaigns are drawn as
separate lines, never blended.
"""

from risklist.report.charts.budget_charts import plot_budget_curve, plot_funnel
from risklist.report.charts.lift_charts import plot_band_lift, plot_gain, plot_lift
from risklist.report.charts.model_charts import (
    plot_calibration,
    plot_importances,
    plot_precision_recall,
    plot_roc,
)

__all__ = [
    "plot_band_lift",
    "plot_budget_curve",
    "plot_calibration",
    "plot_funnel",
    "plot_gain",
    "plot_importances",
    "plot_lift",
    "plot_precision_recall",
    "plot_roc",
]
