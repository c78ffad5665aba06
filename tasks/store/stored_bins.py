"""The evidence on a model's risks, in bins: its held-out rows, and later outcomes."""

from collections.abc import Sequence
from dataclasses import fields

from risklist import sql
from risklist.models.evaluation.recalibration import Period
from risklist.models.evaluation.risk_bins import RiskBins
from risklist.tasks.db import Connection, Record, fetch_frame


def held_out_bins(con: Connection, model_id: str) -> RiskBins:
    held = fetch_frame(con, sql.load("store/holdout"), model_id=model_id)
    columns = ("is_case", "risk", "weight", "person_number")
    return RiskBins.of_rows(*(held[name].to_numpy() for name in columns))


def periods_of_health(con: Connection, rows: Sequence[Record]) -> list[Period]:
    """Each row of `health`, shrunk to the share of its events that no other has counted."""
    stored = fetch_frame(con, sql.load("store/health_bins"), run_ids=[r["run_id"] for r in rows])
    bins = {
        run_id: RiskBins(*(own[column.name].to_numpy() for column in fields(RiskBins)))
        for run_id, own in stored.groupby("run_id")
    }
    return [
        Period(row["as_of"], bins[row["run_id"]].times(row["new_share"]), row["verdict"])
        for row in rows
        if row["run_id"] in bins and row["new_share"]
    ]
