"""Cuts a list by risk alone, sorting only as many people as it needs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from risklist import limits, sql
from risklist.errors import SettingsError
from risklist.models.campaigns.allocation import RankedRisks
from risklist.models.campaigns.ranked_list import RankedList
from risklist.models.evaluation.recalibration import Recalibration
from risklist.settings.study import Campaign
from risklist.tasks.db import Connection, fetch_frame, write_parquet

FIRST_SHORTLIST = 100_000


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """All that either solver knows of the people who were scored."""

    people: str  # A relation: entity_id, person_id, risk, and any reason to leave them out.
    with_arms: str  # The same, with is_control.
    seed: int  # Breaks ties.
    recalibration: Recalibration  # The relations have the model's own risks.
    mean_risk: float  # Of those who are left in. It and the next are as adjusted.
    population_events: float


def cut_ranked_list(
    con: Connection, campaign: Campaign, candidates: Candidates, file: Path
) -> tuple[RankedList, pd.DataFrame]:
    """Lengthen a shortlist in `file` until the list ends inside it.

    Also returns each listed row's place there, option and effect. The list's ranking goes on
    past the shortlist in narrow bands of risk, for the budget curve.
    """
    bands = fetch_frame(con, sql.load("plan/histogram", people=candidates.people))
    eligible = RankedRisks(np.asarray(bands["mean_risk"]), np.asarray(bands["people"]))
    query, size = sql.load("plan/shortlist", people=candidates.with_arms), FIRST_SHORTLIST
    while True:
        size = min(size, len(eligible), limits.LIST_PEOPLE)
        last_band = np.searchsorted(eligible.people.cumsum(), size)
        least = float(np.asarray(bands["least_risk"])[last_band]) if size else 1.0
        write_parquet(con, query, file, size=size, least_risk=least, seed=str(candidates.seed))
        table = pq.read_table(file, columns=["risk", "is_control"])
        risks, is_control = (column.to_numpy() for column in table.columns)
        top = RankedRisks.of(risks[~is_control])
        chosen = RankedList.cut(
            campaign,
            top.followed_by(eligible.after(size), share=1 - campaign.control_share),
            mean_risk=candidates.mean_risk,
            population_events=candidates.population_events,
            adjusted=candidates.recalibration.adjusted,
        )
        contacted = sum(chosen.counts)
        if contacted < len(top) or size == len(eligible) or not contacted:
            break
        if size == limits.LIST_PEOPLE:
            if contacted == len(top):
                break
            raise SettingsError(
                f"The list of {campaign.name} would pass the limit of {limits.LIST_PEOPLE:,} "
                "people. Tighten its bounds."
            )
        size = int(1.1 * max(size, contacted / (1 - campaign.control_share))) + 1

    given = chosen.given(is_control)
    risks = candidates.recalibration.adjusted(risks[: len(given)])
    effects = risks * np.array([o.effect for o in campaign.interventions])[given]
    return chosen, pd.DataFrame({"place": range(len(given)), "option": given, "effect": effects})
