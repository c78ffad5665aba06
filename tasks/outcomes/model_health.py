"""Is the model working? That is judged on people who were not contacted."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from risklist import sql
from risklist.models.evaluation.health import Performance, judge_with_earlier, may_lack_non_events
from risklist.models.evaluation.recalibration import MONTH_DAYS
from risklist.models.evaluation.risk_bins import COARSE, FINE, Uncontacted
from risklist.tasks.db import Record, fetch_all, fetch_frame, parquet
from risklist.tasks.lists.control_arms import members_of
from risklist.tasks.outcomes.recording import recorded_outcomes
from risklist.tasks.outcomes.rounds import Due, Round
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.store.health_records import bearing_on, read_health, standing_alarm
from risklist.tasks.store.lists import UsedList, fetch_lists, standing
from risklist.tasks.store.results_file import reading
from risklist.tasks.store.stored_bins import held_out_like, periods_of_health
from risklist.wording import percent

# A run with too few events is judged together with those of so many days before it,
# if the share of the ranking that they cover is within this share of its own.
POOLED_DAYS, UNLIKE_COVER = 100, 0.25


@step
def check_health(run: Run, due: Due) -> tuple[Path, ...]:
    """If the scores were pruned, what was measured before stands."""
    scoring, study = due.round.scoring, run.study.name
    if not scoring.has_scores:
        return ()
    day, horizon = scoring.as_of or due.round.day, scoring.event.horizon_days or MONTH_DAYS
    with reading(run.study, run.scratch) as con:
        rows, used = read_health(con, study, scoring.model_id), standing(fetch_lists(con), study)
        own = next((row for row in rows if row["scores_run_id"] == scoring.run_id), None)
        if own and own["as_of"] > day:
            return ()  # A later list from the same scores has been measured.
        known = _known_outcomes(due, used)
        # An event belongs to the run that was measured first, however often either is added to.
        others = [r for r in rows if not own or r["first_measured_at"] < own["first_measured_at"]]
        gaps = {row["run_id"]: abs((row["as_of"] - day).days) for row in others}
        (shared,) = fetch_all(
            con,
            sql.load("outcomes/shared_events", known=known),
            run_id=scoring.run_id,
            others=[run_id for run_id, gap in gaps.items() if gap < horizon],
            if_none=min([horizon, *gaps.values()]) / horizon,
        )
        lists = lists_in_window(used, due.round, day)
        query = sql.load("outcomes/uncontacted", members=members_of(study, lists), known=known)
        groups = fetch_frame(con, query, run_id=scoring.run_id, bins_a_unit=FINE)
        seen = Uncontacted.of(groups, design_effect=shared["design_effect"])
        recent = poolable(bearing_on(con, others, scoring.model_id), day, seen.covered[-1])
        earlier = [period.bins for period in periods_of_health(con, recent, scoring.model_id)]
        bins, held_out = seen.bins, held_out_like(con, scoring.model_id, seen)
    if may_lack_non_events(seen, held_out):
        run.warn(
            f"Only {percent(seen.known)} of the outcomes of {due.round.title} are known, and "
            "events are as common among them as if they had been reported first. So they neither "
            "judge the model nor adjust a plan. Record those with no event too."
        )
        bins, earlier = bins.times(0), []
    verdict, runs = judge_with_earlier(
        bins, held_out, new_share=shared["new_share"], earlier=earlier
    )
    if own and own["as_of"] < day and standing_alarm([own, {"verdict": verdict}]) is own:
        return ()  # A later list from the same scores has settled nothing.
    row = {
        "scores_run_id": scoring.run_id,
        "as_of": day,
        "model_id": scoring.model_id,
        "people": bins.people.sum(),
        "events": bins.events.sum(),
        "expected": bins.people @ bins.risk,
        **_figures(Performance.of(bins), Performance.of(held_out)),
        "covered": seen.covered[-1],
        "unmatched_contacts": seen.unmatched_contacts,
        "new_share": shared["new_share"],
        "pooled_runs": runs,
        "verdict": verdict,
    }
    kept = pd.DataFrame(vars(bins.merged(COARSE)))
    return run.stage_tables({"health": pd.DataFrame([row]), "health_bins": kept})


def _known_outcomes(due: Due, lists: Iterable[UsedList]) -> str:
    """A relation. Lists of one day from the same scores may each have had a file of their own."""
    known, found = parquet(due.from_scores), due.round
    for used in lists:
        is_alike = (used.scores_run_id, used.listed_on) == (found.scoring.run_id, found.day)
        if is_alike and used.is_measured and used.outcomes_run_id != found.recorded_run_id:
            recorded = recorded_outcomes(used.outcomes_run_id)
            known = f"({sql.load('outcomes/known', given=known, recorded=recorded)})"
    return known


def poolable(rows: Sequence[Record], day: date, covered: float) -> list[Record]:
    """From the newest back, the rows of `health` that may join a run with too few events."""
    found = []
    for row in reversed(rows):
        # Outcomes of everyone cannot be set against the held-out rows' top alone.
        is_alike = abs(row["covered"] - covered) <= UNLIKE_COVER * covered
        if 0 <= (age := (day - row["as_of"]).days) <= POOLED_DAYS and is_alike:
            found.append(row)
        if age >= 0 and row["verdict"] == "worse":
            break  # Only later outcomes can clear it.
    return found


def lists_in_window(lists: Iterable[UsedList], found: Round, day: date) -> list[UsedList]:
    """Those whose contact may have changed the outcomes that count from `day`.

    A list from late in the window is not among them: it changes little, and to leave out its
    members would be to leave out people for having lasted that long.
    """
    if not (horizon := found.scoring.event.horizon_days):
        run_id = found.scoring.run_id
        return [used for used in lists if used.scores_run_id == run_id or used.listed_on == day]
    return [
        used
        for used in lists
        if used.list_id in found.list_ids or -horizon < (used.listed_on - day).days <= horizon / 2
    ]


def _figures(now: Performance | None, held_out: Performance | None) -> Record:
    row: Record = {}
    for name in ("observed_expected", "roc_auc", "lift"):
        if now:
            figure = getattr(now, name)
            low, high = figure.interval(most=1) if name == "roc_auc" else figure.interval()
            row |= {name: figure.value, f"{name}_low": low, f"{name}_high": high}
        if held_out:
            row[f"{name}_held_out"] = getattr(held_out, name).value
    return row
