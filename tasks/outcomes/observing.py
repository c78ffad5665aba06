"""Did the ranking find the events? That counts from the scores' day."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from risklist import sql
from risklist.models.evaluation.observed import observed_calibration, observed_strata, without_lift
from risklist.models.evaluation.risk_bins import LOPSIDED_KNOWLEDGE
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, Record, fetch_all, fetch_frame, parquet
from risklist.tasks.lists.control_arms import members_of
from risklist.tasks.lists.screening import NO_ONE
from risklist.tasks.outcomes.rounds import Due
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.lists import fetch_lists, standing
from risklist.tasks.store.results_file import reading
from risklist.tasks.store.stored_audits import audit_people
from risklist.wording import percent

UNEVEN_KNOWLEDGE = 0.1


@dataclass(frozen=True)
class Observed:
    tables: tuple[Path, ...]
    cases: int
    unknown: int
    rate_from_contact: float | None  # Among everyone still at risk, to set the lists against.


@step
def observe(run: Run, due: Due) -> Observed:
    scoring, known, rate_from_contact = due.round.scoring, parquet(due.from_scores), None
    frames: dict[str, pd.DataFrame] = {}
    with reading(run.study, run.scratch) as con:

        def rate(file: Path, gone: Path | None) -> float | None:
            members, left = (
                members_of(run.study.name, due.round.lists),
                parquet(gone) if gone else NO_ONE,
            )
            query = sql.load("outcomes/coverage", members=members, known=parquet(file), gone=left)
            sides = fetch_all(con, query, run_id=scoring.run_id)
            return population_rate(sides, known_at_top=at_top)

        total = fetch_all(con, sql.load("outcomes/totals", known=known))[0]
        if scoring.has_scores:
            groups = fetch_frame(
                con, sql.load("outcomes/groups", known=known), run_id=scoring.run_id
            )
            strata = observed_strata(groups, json.loads(scoring.settings)["scoring"]["strata"])
            top = groups[groups["scored"].cumsum() - groups["scored"] < 0.1 * scoring.people]
            at_top = top["people"].sum() / top["scored"].sum()
            overall, rate_from_contact = (
                total["people"] / scoring.people,
                rate(due.from_scores, None),
            )
            if not (is_everyone := rate_from_contact is not None):
                strata = without_lift(strata)
            elif abs(at_top / overall - 1) > UNEVEN_KNOWLEDGE and total["people"] > 100:
                run.warn(
                    f"Outcomes are known for {percent(at_top)} of the top tenth but "
                    f"{percent(overall)} of everyone. Observed lift and recall do not describe the "
                    "population."
                )
            if due.gone or due.from_contact != due.from_scores:
                rate_from_contact = rate(due.from_contact, due.gone)
            frames = {"lift_strata": strata, "calibration": observed_calibration(groups)}
            frames = {name: rows.assign(model_id=scoring.model_id) for name, rows in frames.items()}
            if run.study.data.audit:
                frames["audits"] = _audit(con, run.study, due, is_everyone=is_everyone)
        else:
            run.warn(
                f"The scores behind {due.round.title} were pruned, so lift is not measured anew."
            )
    tables = run.stage_tables(
        {name: rows.assign(basis="observed") for name, rows in frames.items()}
    )
    file = shutil.copyfile(due.from_scores, run.staged("known_outcomes"))
    unknown = scoring.people - total["people"]
    return Observed((file, *tables), total["events"], unknown, rate_from_contact)


def _audit(con: Connection, study: Settings, due: Due, *, is_everyone: bool) -> pd.DataFrame:
    """No one was missed who is on any list from the same scores, or of the same month."""
    run_id, month = due.round.scoring.run_id, due.round.day.replace(day=1)
    lists = [
        used
        for used in standing(fetch_lists(con), study.name)
        if used.scores_run_id == run_id
        or (used.id_column and used.listed_on.replace(day=1) == month)
    ]
    slots = {"members": members_of(study.name, lists), "known": parquet(due.from_scores)}
    people = sql.load("outcomes/audited", run_id=sql.literal(run_id), **slots)
    table = audit_people(con, f"({people})", run_id, study.data.audit)
    # From the outcomes of little more than the lists, no one can tell who was missed.
    unknowable = table.filter(regex="^(share_listed|recall|top_fraction)").columns
    return table if is_everyone else table.drop(columns=unknowable)


def population_rate(sides: list[Record], *, known_at_top: float) -> float | None:
    """The rate among everyone scored, or None if too few off the lists are known to tell it.

    `sides` are the counts on the lists and off them. Each is scaled up to its own people.
    """
    if not any(side["people"] for side in sides):
        return None
    shares = {side["is_listed"]: side["people"] / side["scored"] for side in sides}
    scored, known = (sum(side[name] for side in sides) for name in ("scored", "people"))
    rest = min(shares.get(False, 1), known / scored)
    if max(shares.get(True, 0), known_at_top) > LOPSIDED_KNOWLEDGE * rest:
        return None
    seen = [side for side in sides if side["people"]]
    events = sum(side["events"] / shares[side["is_listed"]] for side in seen)
    return float(events / sum(side["scored"] for side in seen))
