"""Draws one past day's lists, and counts the events on each."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from risklist import sql
from risklist.models.data.features import Feature
from risklist.models.estimators.fit_logistic import rule_order
from risklist.models.estimators.risk_model import RiskModel
from risklist.models.evaluation.gains import Only, paired_gain, places_on_list
from risklist.tasks.backtest.studies import MODEL, RANDOM
from risklist.tasks.db import (
    STREAMED_ROWS,
    as_floats,
    connect,
    exactly,
    fetch_frame,
    stream,
)
from risklist.tasks.past.past import Past
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.types.coding import coded_columns
from risklist.tasks.store.models import trusted_estimators
from risklist.wording import count, tally

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    as_of: date
    name: str
    model: str  # As it would be stored.
    rules: dict[str, Feature]  # By the rank_by that names them.


@dataclass(frozen=True, kw_only=True)
class Found:
    """A row of `backtests`."""

    as_of: date
    trained_as_of: date
    model_name: str
    ranking: str
    people: int
    events: int
    listed: int
    found: float
    expected: float


@dataclass(frozen=True)
class Listed:
    as_of: date
    rows: tuple[Found, ...]  # The model's, each rule's, then random choice's.
    file: Path  # Each row's person and label, and its place on each of those lists.


@step
def list_day(run: Run, past: Past, day: date, trained: Trained, *, top: int) -> Listed:
    model = RiskModel.from_json(trained.model, trusted_estimators(run.study))
    rules = [candidate for candidate in run.study.model.candidates if candidate.rank_by]
    features = (*model.features, *(trained.rules[str(rule.rank_by)] for rule in rules))
    people, is_case = past.labelled_on(day, features)
    coded = coded_columns(features, people.readings(features))
    person = people.person_id(name) if (name := run.study.data.person) else "null"
    query = (
        f"select coalesce({person}, {people.entity_id}), {is_case}, {coded} from {people.relation}"
    )
    ids, parts = [], []
    with connect(people.workspace) as con, stream(con, query, STREAMED_ROWS) as reader:
        for batch in reader:
            cases, *cells = as_floats(batch.columns[1:])
            risks = model.risks(np.array(cells[: len(model.features)]).T)
            ids.append(batch.column(0))
            parts.append(np.array([cases, risks, *cells[len(model.features) :]]))
    cases, risks, *ranked_by = np.hstack(parts)
    orders = {MODEL: risks}
    for rule, column in zip(rules, ranked_by, strict=True):
        orders[rule.name] = rule_order(column, rule.ascending)
    orders[RANDOM] = np.zeros(len(risks))
    places = {ranking: places_on_list(order, top) for ranking, order in orders.items()}
    file = run.scratch / f"listed-{day}.parquet"
    by_entity = np.column_stack(list(places.values())).ravel()
    columns = {"person_id": pa.chunked_array(ids), "is_case": cases > 0}
    pq.write_table(
        pa.table(columns | {"places": pa.FixedSizeListArray.from_arrays(by_entity, len(places))}),
        file,
    )
    rows = tuple(
        Found(
            as_of=day,
            trained_as_of=trained.as_of,
            model_name=trained.name,
            ranking=ranking,
            people=len(cases),
            events=int(cases.sum()),
            listed=round(float(listed.sum())),
            found=float(listed @ cases),
            expected=float(listed @ risks),
        )
        for ranking, listed in places.items()
    )
    return Listed(day, rows, file)


def show_progress(listed: Listed, *, done: int, days: int) -> None:
    row = listed.rows[0]
    log.info(
        "%s (%d of %d): the top %s of %s had %s of %s events",
        *(row.as_of, done, days, count(row.listed), count(row.people)),
        *(tally(row.found), count(row.events)),
    )


def time_left(days: int, retrain_every: int, *, training: float, listing: float) -> str:
    """By the first day's seconds. Later days have more history, so their fits take longer."""
    minutes = round((days // retrain_every * training + days * listing) / 60)
    about = f"about {minutes:,} minutes" if minutes > 1 else "a minute or so"
    rest = "The last day" if days == 1 else f"The other {days:,} days"
    return f"{rest} will take {about}, or more if history grows quickly"


@step
def stage_backtest(run: Run, days: Sequence[Listed]) -> tuple[Path, ...]:
    found = np.array([[row.found for row in day.rows] for day in days])
    files, gains = [exactly(day.file) for day in days], []
    with connect(run.workspace.without_database()) as con:
        for place, row in list(enumerate(days[0].rows))[1:]:
            only = fetch_frame(con, sql.load("backtest/on_one_list"), files=files, other=place + 1)
            first, second = (
                Only(only[f"{side}_places"].to_numpy(), only[f"{side}_events"].to_numpy())
                for side in ("model", "other")
            )
            gain = paired_gain(found[:, 0] - found[:, place], first=first, second=second)
            gains.append(asdict(gain) | {"ranking": row.ranking, "position": place})
    rows = [row for day in days for row in day.rows]
    return run.stage_tables({"backtests": rows, "backtest_gains": gains})
