"""What the reports of studies and of outside scores have in common."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from risklist.report.charts import axes
from risklist.report.charts.gallery import Gallery
from risklist.report.charts.lift_charts import plot_band_lift, plot_gain, plot_lift
from risklist.report.charts.model_charts import plot_precision_recall, plot_roc

Record = dict[str, Any]

# More lines than colours cannot be told apart. The tables hold every model.
MOST_LINES = len(axes.COLOURS)


def first_models(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The rows of as many models as a chart can hold, in one order so that colours agree."""
    return pd.concat([table[table["model"] == name] for name in names[:MOST_LINES]])


def draw_lift(gallery: Gallery, strata: pd.DataFrame) -> None:
    gallery.draw("lift", plot_lift, strata)
    gallery.draw("band-lift", plot_band_lift, strata)
    gallery.draw("gain", plot_gain, strata)
    gallery.draw("gain-top", plot_gain, strata, log=True)


def draw_curves(gallery: Gallery, curves: pd.DataFrame) -> None:
    gallery.draw("precision-recall", plot_precision_recall, curves)
    gallery.draw("roc", plot_roc, curves)
