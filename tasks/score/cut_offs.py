"""Sums up the scored batches, and cuts them into strata without sorting them."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from risklist import sql
from risklist.models.evaluation.strata import Ranking, people_in_top
from risklist.tasks.db import Record, Workspace, connect, exactly, fetch_frame
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.score.batches.batch import Job
from risklist.tasks.score.batches.cluster import shared_out
from risklist.tasks.sources.source import Source

BUCKETS = 2**16


@dataclass(frozen=True, kw_only=True)
class RiskSummary:
    files: tuple[Path, ...]
    people: int
    unscored: int
    mean_risk: float
    spread: float
    least_risk: float
    greatest_risk: float


@step
def summarise_risks(run: Run, population: Source, job: Job) -> RiskSummary:
    population.require_unchanged()
    files = tuple(sorted(job.folder.glob("*.parquet")))
    parts = _query(run, "score/risk_range", files).astype(float)
    scored = parts[parts["scored"] > 0]
    shares = scored["scored"] / scored["scored"].sum()
    mean = float(shares @ scored["mean_risk"])
    variance = shares @ (scored["variance"] + (scored["mean_risk"] - mean) ** 2)
    people = int(parts["people"].sum())
    return RiskSummary(
        files=files,
        people=people,
        # Anyone who fell out of a batch counts as unscored too.
        unscored=people - int(scored["scored"].sum()) + abs(population.row_count - people),
        mean_risk=mean,
        spread=math.sqrt(variance),
        least_risk=float(scored["least_risk"].min()),
        greatest_risk=float(scored["greatest_risk"].max()),
    )


@step
def cut_strata(run: Run, model_id: str, risks: RiskSummary) -> tuple[Path, ...]:
    """Find exact cut-offs from a histogram. Only the buckets that a cut falls in are opened."""
    origin, end = (math.log(risk + 1e-300) for risk in (risks.least_risk, risks.greatest_risk))
    scale, strata = BUCKETS / max(end - origin, 1e-9), run.study.scoring.strata
    parts = _query(run, "score/risk_buckets", risks.files, origin=origin, scale=scale)
    merged = {"people": "sum", "events": "sum", "least_risk": "min", "greatest_risk": "max"}
    buckets = parts.groupby("bucket").agg(merged).iloc[::-1].reset_index()
    cuts = people_in_top(strata, risks.people)
    is_cut = buckets.index.isin(np.searchsorted(buckets["people"].cumsum(), cuts))
    opened = is_cut & (buckets["least_risk"] < buckets["greatest_risk"])
    numbers = buckets.loc[opened, "bucket"].tolist()
    inside = _query(
        run, "score/boundaries", risks.files, buckets=numbers, origin=origin, scale=scale
    )
    whole = buckets[~opened]
    ranking = Ranking.of(
        np.r_[whole["least_risk"], inside["risk"]],
        people=np.r_[whole["people"], inside["people"]],
        events=np.r_[whole["events"], inside["risk"] * inside["people"]],
    )
    table = ranking.strata(strata).assign(model_id=model_id, basis="expected")
    return run.stage_tables({"lift_strata": table})


def _query(run: Run, name: str, files: tuple[Path, ...], **values: object) -> pd.DataFrame:
    """A query's rows for each stretch of the files: on a cluster, one for each worker thread."""
    threads = 1 if run.study.scoring.dask_address else None
    query = partial(_query_files, run.workspace.without_database(), threads, name, values)
    return pd.concat(shared_out(run, query, files), ignore_index=True)


def _query_files(
    workspace: Workspace, threads: int | None, name: str, values: Record, files: list[Path]
) -> pd.DataFrame:
    with connect(workspace, threads=threads) as con:
        return fetch_frame(con, sql.load(name), files=[*map(exactly, files)], **values)
