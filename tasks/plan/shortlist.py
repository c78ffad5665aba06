"""Cuts a campaign's list, sorting only as many people as it needs."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from risklist import limits, sql
from risklist.errors import SettingsError
from risklist.models.campaigns.allocation import Queue
from risklist.models.campaigns.plan import Plan
from risklist.settings.study import Campaign
from risklist.tasks.db import Connection, exactly, fetch_frame, write_parquet
from risklist.tasks.runs.run import Run

FIRST_SHORTLIST = 100_000


def cut_list(
    con: Connection,
    run: Run,
    campaign: Campaign,
    population_events: float,
    targets: Path,
    *,
    arms: dict[str, object],
) -> tuple[Plan, int]:
    """Lengthen a shortlist until the plan ends inside it, and write the list to `targets`.

    `con` has the view risklist_people, and `arms` draw the controls. Returns the plan and the
    number of controls. The plan's queue goes on past the shortlist in narrow bands of risk, for
    the budget curve.
    """
    bands = fetch_frame(con, sql.load("plan/histogram"))
    eligible = Queue(np.asarray(bands["mean_risk"]), np.asarray(bands["people"]))
    file, size = run.scratch / "shortlist.parquet", FIRST_SHORTLIST
    while True:
        size = min(size, len(eligible), limits.LIST_PEOPLE)
        last_band = np.searchsorted(eligible.people.cumsum(), size)
        write_parquet(
            con,
            sql.load("plan/shortlist"),
            file,
            size=size,
            least_risk=float(np.asarray(bands["least_risk"])[last_band]) if size else 1.0,
            **arms,
        )
        table = pq.read_table(file, columns=["risk", "is_control"])
        is_control = table["is_control"].to_numpy()
        ranked = Queue.of(table["risk"].to_numpy()[~is_control])
        queue = ranked.followed_by(eligible.after(size), share=1 - campaign.control_share)
        plan = Plan.make(campaign, queue, population_events=population_events)
        if plan.contacted < len(ranked) or size == len(eligible) or not plan.contacted:
            break
        if size == limits.LIST_PEOPLE:
            if plan.contacted == len(ranked):
                break
            raise SettingsError(
                f"The list of {campaign.name} would pass the limit of {limits.LIST_PEOPLE:,} "
                "people. Tighten its bounds."
            )
        size = int(1.1 * max(size, plan.contacted / (1 - campaign.control_share))) + 1

    ends = plan.ends(is_control)
    write_parquet(
        con,
        sql.load("plan/targets"),
        targets,
        file=exactly(file),
        campaign=campaign.name,
        names=[option.name for option in plan.options],
        effects=[option.effect for option in plan.options],
        ends=ends,
        listed=ends[-1],
    )
    return plan, ends[-1] - plan.contacted
