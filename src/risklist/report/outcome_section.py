"""Draws what a study's report shows of outcomes."""

from typing import Any

import pandas as pd

from risklist.report.charts import budget_charts, lift_charts, model_charts
from risklist.report.charts.gallery import Gallery
from risklist.tasks.store.summary import Summary
from risklist.wording import nearest


def outcomes_content(summary: Summary, gallery: Gallery) -> dict[str, Any]:
    measured = [row for row in summary.strata("observed") if row["lift"] is not None]
    if measured:
        both = pd.DataFrame(measured + summary.strata("holdout"))
        both["basis"] = both["basis"].map({"observed": "In use", "holdout": "In testing"})
        gallery.draw("observed-lift", lift_charts.plot_lift, both.drop(columns="model_id"))
    if bins := summary.calibration("observed"):
        gallery.draw("observed-calibration", model_charts.plot_calibration, pd.DataFrame(bins))
    findings = []
    for number, finding in enumerate(summary.findings, start=1):
        pool = summary.pool_of(finding)
        effects = [row for row in (finding["effect"], pool) if row]
        if known := [row for row in effects if row["rate_drop"] is not None]:
            rows, height = pd.DataFrame(known).assign(event=finding["event"]), 1 + 0.35 * len(known)
            gallery.draw(f"effect-{number}", budget_charts.plot_effects, rows, height=height)
        findings.append(finding | {"pool": pool})
    # A list's own figures say more than those of a round share of people.
    has_list = any(finding.get("predicted_events") is not None for finding in findings)
    top = nearest(measured, summary.headline_top) if measured and not has_list else None
    return {"observed": top, "has_lift": bool(measured), "findings": findings}
