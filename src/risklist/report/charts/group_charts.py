"""Charts of audits."""

import pandas as pd
from matplotlib.axes import Axes

from risklist.report.charts.axes import (
    BLUE,
    RANDOM,
    RED,
    as_number,
    as_percent,
    name_rows,
    prepared,
)

MEASURES = {
    "share_listed": ("Share listed", None),
    "recall": ("Share of the group’s events that is listed", "recall_gap"),
    "precision": ("Share of the listed with the event", "precision_gap"),
    "observed_expected": ("Events for each one predicted", "calibration_gap"),
}


def plot_audit(groups: pd.DataFrame, measure: str, *, ax: Axes | None = None) -> Axes:
    """One column's groups on one basis. A gap beyond chance is a red diamond."""
    label, gap = MEASURES[measure]
    ax = prepared(ax, x=label)
    values, lows, highs = (groups[measure + end].astype(float) for end in ("", "_low", "_high"))
    for place, (value, low, high) in enumerate(zip(values, lows, highs, strict=True)):
        is_gap = gap is not None and pd.notna(groups[gap].iloc[place])
        colour = RED if is_gap else BLUE
        ax.plot([low, high], [place, place], color=colour, lw=1.8, solid_capstyle="butt")
        ax.plot(value, place, "D" if is_gap else "o", color=colour, ms=5.5, clip_on=False)
    weights = groups[
        {"recall": "events", "precision": "listed", "share_listed": "people"}.get(
            measure, "predicted_events"
        )
    ]
    ax.axvline((values * weights).sum() / weights.sum(), **RANDOM)
    name_rows(ax, groups["group_name"])
    # One tiny group's interval would squeeze the rest together.
    ax.set_xlim(0, min(highs.max(), 2.5 * values.max() or 1) * 1.05)
    (as_number if measure == "observed_expected" else as_percent)(ax.xaxis)
    return ax
