"""Chooses and draws what the report shows of audits."""

from typing import Any

import pandas as pd

from risklist.report.charts import group_charts
from risklist.report.charts.gallery import Gallery
from risklist.report.ranking import Record
from risklist.tasks.store.summary import Summary
from risklist.wording import AUDIT_BASES

CHARTS = {
    "share_listed": "Share listed",
    "recall": "Recall",
    "precision": "Precision",
    "observed_expected": "Observed against predicted",
}


def groups_content(summary: Summary, gallery: Gallery) -> dict[str, Any]:
    audits = {basis: rows for basis in AUDIT_BASES if (rows := summary.audit(basis))}
    columns = dict.fromkeys(row["column_name"] for rows in audits.values() for row in rows)
    return {
        "audits": audits,
        "audited": [_column(gallery, audits, name, n) for n, name in enumerate(columns, start=1)],
    }


def _column(gallery: Gallery, audits: dict[str, list[Record]], name: str, number: int) -> Record:
    """Charts are of real events: the outcomes if they are in, and else the held-out rows."""
    tables = {
        basis: groups
        for basis, rows in audits.items()
        if (groups := [row for row in rows if row["column_name"] == name])
    }
    basis = next(basis for basis in ("observed", "holdout", "expected") if basis in tables)
    table, charts = pd.DataFrame(tables[basis]), {}
    for measure, title in CHARTS.items():
        if table[measure].notna().any():
            chart, height = f"audit-{number}-{measure.replace('_', '-')}", 0.9 + 0.26 * len(table)
            gallery.draw(chart, group_charts.plot_audit, table, measure, height=height)
            charts[chart] = title
    return {"name": name, "number": number, "tables": tables, "basis": basis, "charts": charts}
