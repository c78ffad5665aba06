"""Did the ranking and the lists find the events?"""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from risklist import sql
from risklist.models.evaluation.observed import (
    event_rate,
    observed_calibration,
    observed_strata,
    without_lift,
)
from risklist.tasks.checks.enforcing import Check, enforce
from risklist.tasks.db import Record, define_view, fetch_all, fetch_frame, parquet, write_parquet
from risklist.tasks.outcomes.rounds import Round
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.results_file import reading
from risklist.tasks.store.stored_audits import audit_people
from risklist.wording import percent

UNEVEN_KNOWLEDGE = 0.1
# Lift is not measured once those at the top are this many times as likely to be known.
LOPSIDED_KNOWLEDGE = 2


@dataclass(frozen=True)
class Observed:
    tables: tuple[Path, ...]
    lists: list[Record]  # The arms of each.
    cases: int
    unknown: int


@step
def observe(run: Run, known: Path, found: Round) -> Observed:
    scoring, lists = found.scoring, {"study": run.study.name, "list_ids": found.list_ids}
    with reading(run.study, run.scratch) as con:
        define_view(con, "known", parquet(known))
        total = fetch_all(con, sql.load("outcomes/totals"))[0]
        groups = fetch_frame(con, sql.load("outcomes/groups"), run_id=scoring.run_id)
        sides = fetch_all(con, sql.load("outcomes/coverage"), run_id=scoring.run_id, **lists)
        arms = fetch_all(con, sql.load("outcomes/lists"), **lists)
        settings = fetch_all(
            con, sql.load("store/runs"), study=run.study.name, run_id=scoring.run_id
        )[0]["settings"]
    unmatched = "No outcome has the id of a scored person. Check the ids' leading zeros."
    enforce(run, "matches", [Check("outcomes_matched", total["people"], unmatched, low=1)])
    frames: dict[str, pd.DataFrame] = {}
    rate = None
    if not scoring.has_scores:
        run.warn(f"The scores behind {found.title} were pruned, so lift cannot be measured anew.")
    else:
        strata = observed_strata(groups, json.loads(settings)["scoring"]["strata"])
        top = groups[groups["scored"].cumsum() - groups["scored"] < 0.1 * scoring.people]
        at_top, overall = (
            top["people"].sum() / top["scored"].sum(),
            total["people"] / scoring.people,
        )
        rate = population_rate(sides, known_at_top=at_top)
        if rate is None:
            strata = without_lift(strata)
        elif abs(at_top / overall - 1) > UNEVEN_KNOWLEDGE and total["people"] > 100:
            run.warn(
                f"Outcomes are known for {percent(at_top)} of the top tenth but "
                f"{percent(overall)} of everyone. Observed lift and recall do not describe the "
                "population."
            )
        frames = {"lift_strata": strata, "calibration": observed_calibration(groups)}
    marks = {"model_id": scoring.model_id, "basis": "observed"}
    tables = run.stage_tables({name: frame.assign(**marks) for name, frame in frames.items()})
    tables += run.stage_tables({"list_results": [_list_result(row, rate) for row in arms]})
    if run.study.data.audit:
        audits = _audit(run, known, found, is_everyone=rate is not None)
        tables += run.stage_tables({"audits": audits})
    return Observed(tables, arms, cases=total["events"], unknown=scoring.people - total["people"])


def _audit(run: Run, known: Path, found: Round, *, is_everyone: bool) -> pd.DataFrame:
    """From the outcomes of little more than the lists, no one can tell who was missed."""
    with reading(run.study, run.scratch) as con:
        define_view(con, "known", parquet(known))
        values = {"run_id": found.scoring.run_id, "study": run.study.name}
        file = run.scratch / "audited.parquet"
        write_parquet(con, sql.load("outcomes/audited"), file, list_ids=found.list_ids, **values)
        table = audit_people(con, parquet(file), found.scoring.run_id, run.study.data.audit)
    unknowable = table.filter(regex="^(share_listed|recall|top_fraction)").columns
    return (table if is_everyone else table.drop(columns=unknowable)).assign(basis="observed")


def population_rate(sides: list[Record], *, known_at_top: float) -> float | None:
    """The rate among everyone scored, or None if too few off the lists are known to tell it.

    `sides` are the counts on the lists and off them. Each is scaled up to its own people.
    """
    shares = {side["is_listed"]: side["people"] / side["scored"] for side in sides}
    scored, known = (sum(side[name] for side in sides) for name in ("scored", "people"))
    rest = min(shares.get(False, 1), known / scored)
    if max(shares.get(True, 0), known_at_top) > LOPSIDED_KNOWLEDGE * rest:
        return None
    seen = [side for side in sides if side["people"]]
    events = sum(side["events"] / shares[side["is_listed"]] for side in seen)
    return float(events / sum(side["scored"] for side in seen))


def _list_result(arms: Record, everyones_rate: float | None) -> Record:
    people = arms["contact_people"] + arms["control_people"]
    events = arms["contact_events"] + arms["control_events"]
    rate, low, high = event_rate(events, people) if people else (None, None, None)
    return {
        "list_id": arms["list_id"],
        "known_people": people,
        "events": events,
        "unknown_people": arms["unknown_people"],
        "predicted_events": arms["predicted_events"],
        "event_rate": rate,
        "event_rate_low": low,
        "event_rate_high": high,
        "population_rate": everyones_rate,
        "lift": rate / everyones_rate if rate is not None and everyones_rate else None,
    }
