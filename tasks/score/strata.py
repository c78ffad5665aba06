"""Sums up the scored batches, and cuts them into strata without sorting them."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from risklist import sql
from risklist.models.evaluation.strata import Ranking, people_in_top
from risklist.tasks.db import connect, exactly, fetch_all, fetch_frame
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.score.batch import Job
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
    with connect(run.workspace.without_database()) as con:
        found = fetch_all(con, sql.load("score/risk_range"), files=[*map(exactly, files)])[0]
    # Anyone who fell out of a batch counts as unscored too.
    found["unscored"] += abs(population.row_count - found["people"])
    return RiskSummary(files=files, **found)


@step
def cut_strata(run: Run, model_id: str, risks: RiskSummary) -> tuple[Path, ...]:
    """Find exact cut-offs from a histogram. Only the buckets that a cut falls in are opened."""
    origin, end = (math.log(risk + 1e-300) for risk in (risks.least_risk, risks.greatest_risk))
    scale, strata = BUCKETS / max(end - origin, 1e-9), run.study.scoring.strata
    values = {"origin": origin, "scale": scale, "files": [*map(exactly, risks.files)]}
    with connect(run.workspace.without_database()) as con:
        buckets = fetch_frame(con, sql.load("score/histogram"), **values)
        cuts = people_in_top(strata, risks.people)
        is_cut = buckets.index.isin(np.searchsorted(buckets["people"].cumsum(), cuts))
        opened = is_cut & (buckets["least_risk"] < buckets["greatest_risk"])
        numbers = buckets.loc[opened, "bucket"].tolist()
        inside = fetch_frame(con, sql.load("score/boundaries"), buckets=numbers, **values)
    whole = buckets[~opened]
    ranking = Ranking.of(
        np.r_[whole["least_risk"], inside["risk"]],
        people=np.r_[whole["people"], inside["people"]],
        events=np.r_[whole["events"], inside["risk"] * inside["people"]],
    )
    table = ranking.strata(strata).assign(model_id=model_id, basis="expected")
    return run.stage_tables({"lift_strata": table})
