"""The evidence on a model's risks, in bins: its held-out rows, and later outcomes."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cache, partial

from risklist import sql
from risklist.models.evaluation.health import ranked_within
from risklist.models.evaluation.recalibration import Period
from risklist.models.evaluation.risk_bins import RiskBins, Uncontacted
from risklist.tasks.db import Connection, Record, fetch_frame


def held_out_bins(con: Connection, model_id: str) -> RiskBins:
    held = fetch_frame(con, sql.load("store/holdout"), model_id=model_id)
    columns = ("is_case", "risk", "weight", "person_number")
    return RiskBins.of_rows(*(held[name].to_numpy() for name in columns))


def held_out_like(con: Connection, model_id: str, seen: Uncontacted) -> RiskBins:
    """The held-out rows as one day's outcomes would show them: ranked among their own period."""
    held = fetch_frame(con, sql.load("store/holdout"), model_id=model_id)
    cases, risks, weights, periods, persons = (
        held[name].to_numpy() for name in ("is_case", "risk", "weight", "period", "person_number")
    )
    within, pooled = (
        seen.like_for_like(RiskBins.of_rows(cases, given, weights, persons))
        for given in (ranked_within(periods, risks, weights), risks)
    )
    return within.at_level_of(pooled)


def periods_of_health(con: Connection, rows: Sequence[Record], model_id: str) -> list[Period]:
    """Each row of `health`, in one model's risks, and shrunk to the share of its events that no
    other has counted."""
    stored = fetch_frame(con, sql.load("store/health_bins"), run_ids=[r["run_id"] for r in rows])
    by_run, held_out = dict(iter(stored.groupby("run_id"))), cache(partial(held_out_bins, con))
    periods = []
    for row in rows:
        if row["run_id"] in by_run and row["new_share"]:
            bins = RiskBins(*(by_run[row["run_id"]][f.name].to_numpy() for f in fields(RiskBins)))
            if row["model_id"] != model_id:
                bins = bins.restated(held_out(row["model_id"]), held_out(model_id))
            periods.append(Period(row["as_of"], bins.times(row["new_share"]), row["verdict"]))
    return periods
