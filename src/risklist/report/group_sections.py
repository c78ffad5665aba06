"""Chooses and draws what the report shows of audits."""

from typing import Any

import pandas as pd

from risklist.report.charts import group_charts
from risklist.report.charts.gallery import Gallery
from risklist.report.ranking import Record
from risklist.tasks.store.summary import Summary
from risklist.wording import AUDIT_BASES, gap_marks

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
    """Each basis with a gap is drawn. With none: the outcomes, or else the held-out rows."""
    tables = {
        basis: groups
        for basis, rows in audits.items()
        if (groups := [row for row in rows if row["column_name"] == name])
    }
    bases = [basis for basis in ("observed", "holdout", "expected") if basis in tables]
    drawn = [basis for basis in bases if any(map(gap_marks, tables[basis]))] or bases[:1]
    charts: dict[str, dict[str, str]] = {basis: {} for basis in drawn}
    for basis in drawn:
        table, prefix = pd.DataFrame(tables[basis]), f"-{basis}" * (basis != drawn[0])
        for measure, title in CHARTS.items():
            if table[measure].notna().any():
                chart = f"audit-{number}{prefix}-{measure.replace('_', '-')}"
                height = 0.9 + 0.26 * len(table)
                gallery.draw(chart, group_charts.plot_audit, table, measure, height=height)
                charts[basis][chart] = title
    return {"name": name, "number": number, "tables": tables, "charts": charts}
