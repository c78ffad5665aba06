"""A study's rows of `health`, and which of them still bear on a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache

from risklist import sql
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, Record, fetch_all, fetch_value
from risklist.tasks.past.event import Event
from risklist.tasks.store.results_file import reading
from risklist.wording import model_is_worse

# Undated history counts as later once its new cases are this share of the events that were judged.
NEW_CASES = 0.1


@dataclass(frozen=True, kw_only=True)
class LearntLabels:
    """What a training run learnt from."""

    settings: str
    finished_at: datetime
    cases: int
    first_day: date | None
    last_day: date | None
    sampled_rows: int
    sampled_cases: int
    new_cases: int  # Those that the run which it is set beside did not have.
    has_ids: bool

    @property
    def event(self) -> Event:
        return Event.of_run(self.settings)


def has_learnt_since(row: Record, *, judged: LearntLabels, current: LearntLabels) -> bool:
    """Whether a model has learnt from later labels than the one that a row of `health` judged."""
    if current.last_day and judged.last_day and current.last_day <= judged.last_day:
        return False
    if current.last_day and row["is_dated"]:
        # Labels that end before the judged outcomes begin know nothing of what went wrong.
        return bool(current.event.known_on(current.last_day) > row["as_of"])
    if current.finished_at < row["scored_at"]:
        return False
    if current.last_day and judged.last_day:
        return True
    # Another seed may sample other cases from the same history, and other features change digests.
    is_comparable = current.has_ids and judged.sampled_cases == judged.cases
    is_other_history = is_comparable or current.cases != judged.cases
    return is_other_history and current.new_cases >= max(NEW_CASES * row["events"], 1)


def labels_of(con: Connection, run_id: str, beside: str | None = None) -> LearntLabels:
    return LearntLabels(
        **fetch_all(con, sql.load("store/learnt_from"), run_id=run_id, other=beside)[0]
    )


def read_health(con: Connection, study: str, model_id: str) -> list[Record]:
    """The rows for the event that a model predicts, from the oldest on.

    Risks are the same whether it is to be prevented or caused.
    """
    event = labels_of(con, _trained_in(con, model_id)).event
    rows = fetch_all(con, sql.load("store/health"), study=study)
    return [r for r in rows if replace(Event.of_run(r["settings"]), goal=event.goal) == event]


def _trained_in(con: Connection, model_id: str) -> str:
    return str(fetch_value(con, "select run_id from models where model_id = $id", id=model_id))


def bearing_on(
    con: Connection, rows: Sequence[Record], model_id: str, as_of: date | None = None
) -> list[Record]:
    """Those that a model has not learnt from. With `as_of`, known by then."""
    trained = _trained_in(con, model_id)

    @cache
    def both(other: str) -> tuple[LearntLabels, LearntLabels]:
        return labels_of(con, other), labels_of(con, trained, other)

    found = []
    for row in reversed(rows):
        judged, current = both(row["trained_run_id"])
        if as_of and judged.event.known_on(row["as_of"]) > as_of:
            continue
        if judged.finished_at > current.finished_at and row["verdict"] != "worse":
            continue  # That a newer model did well does not clear this one.
        if has_learnt_since(row, judged=judged, current=current):
            break  # It has learnt from those before it too.
        found.append(row)
    return found[::-1]


def standing_alarm(rows: Sequence[Record]) -> Record | None:
    """The last verdict of `worse`, unless a `steady` has followed it."""
    decided = [row for row in rows if row["verdict"] in ("worse", "steady")]
    return decided[-1] if decided and decided[-1]["verdict"] == "worse" else None


def health_warning(study: Settings, model_id: str, as_of: date | None) -> str:
    """Empty unless the model stands judged worse."""
    with reading(study) as con:
        rows = read_health(con, study.name, model_id)
        alarm = standing_alarm(bearing_on(con, rows, model_id, as_of))
    return model_is_worse(alarm) if alarm else ""
