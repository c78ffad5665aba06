"""Sets call results against the record of lists, and stages those that are new."""

import logging
from collections.abc import Sequence
from pathlib import Path

from risklist import sql
from risklist.errors import CheckError, RisklistError
from risklist.models.campaigns.reach_audit import audit_reach
from risklist.progress import LASTING
from risklist.tasks.db import (
    Connection,
    fetch_all,
    fetch_frame,
    fetch_value,
    keep_rows,
    parquet,
    write_parquet,
)
from risklist.tasks.lists.digested_ids import erased_ids
from risklist.tasks.lists.ledger import named_lists, standing_lists
from risklist.tasks.lists.screening import every_place
from risklist.tasks.lists.status_sources import copy_statuses
from risklist.tasks.runs.run import Run
from risklist.tasks.runs.step import step
from risklist.tasks.sources.identity.spellings import respell_ids
from risklist.tasks.store.lists import UsedList, all_lists
from risklist.tasks.store.records import Results, RunFacts
from risklist.tasks.store.results_file import reading
from risklist.wording import people

log = logging.getLogger(__name__)

NOTHING = "Nothing was recorded."


@step
def read_statuses(run: Run, text: str, list_id: str | None) -> Results:
    """Every row is checked before any is staged, so that a refused source records nothing."""
    study, file = run.study, run.scratch / "statuses.parquet"
    if not (own := [used for used in all_lists(study) if used.study == study.name]):
        raise RisklistError("No list is recorded as used. `risklist export` records one.")
    asked = standing_lists(own, study.name, list_id) if list_id else own
    source = copy_statuses(study, run.workspace, text, file)
    run.open_stage(run.run_id)
    with reading(study, run.scratch) as con:
        _require_their_lists(con, parquet(file), source.title, asked, own)
        every = f"(from {every_place()} where study = {sql.literal(study.name)})"
        ids = sql.literal([used.list_id for used in asked])
        places = keep_rows(con, "places", f"from {every} where list_contains({ids}, list_id)")
        given = _with_known_ids(run, con, file, places, text, source.title)
        placed = keep_rows(
            con, "placed", sql.load("lists/contacts/placed", given=given, places=places)
        )
        _require_one_list_each(con, placed, source.title, asked)
        query = sql.load("lists/contacts/new_statuses", placed=placed)
        new = keep_rows(con, "new", query, study=study.name)
        _review(run, con, placed, new, source.title)
        tables = [run.staged("contacts")]
        write_parquet(con, f"select list_id, entity_id, status, day from {new}", tables[0])
        if study.data.audit:
            query = sql.load(
                "lists/contacts/reach_tally", places=every, new_statuses=parquet(tables[0])
            )
            tally = fetch_frame(con, query, study=study.name, columns=list(study.data.audit))
            tables += run.stage_tables({"reach_audits": audit_reach(tally) if len(tally) else []})
        count = fetch_value(con, f"select count(*) from {placed}")
    facts = RunFacts(source=text, source_fingerprint=source.fingerprint, people=count)
    return Results(facts, tuple(tables))


def _require_their_lists(
    con: Connection, given: str, title: str, asked: Sequence[UsedList], own: Sequence[UsedList]
) -> None:
    names = f"select distinct list_id, listed_on from {given} order by all limit 10000"
    for row in fetch_all(con, names):
        if not (name := row["list_id"] or row["listed_on"]):
            continue
        named = named_lists(own, own[0].study, str(name))
        if row["listed_on"] not in (None, named[0].listed_on):
            raise CheckError(
                f"{title} has a list {name} of {row['listed_on']}, but this study's is of "
                f"{named[0].listed_on}. Check that the statuses are for this study. {NOTHING}"
            )
        if not any(used in asked for used in named):
            raise CheckError(
                f"{title} has statuses for {named[0].list_id}, but --list names "
                f"{asked[0].list_id}. Its rows name their lists, so leave out --list. {NOTHING}"
            )


def _with_known_ids(
    run: Run, con: Connection, file: Path, places: str, text: str, title: str
) -> str:
    """A relation of the rows, spelt as on the lists, without those of people who were erased."""
    rows, study = parquet(file), run.study
    if unnamed := fetch_value(con, f"select count(*) from {rows} where entity_id is null"):
        raise CheckError(f"{title} has a status but no id in {unnamed:,} of its rows. {NOTHING}")
    listed = f"(select entity_id as id from {places})"
    strangers = f"(select entity_id as id from {rows} where id not in (from {listed}))"
    if erased := erased_ids(con, study, "entity_id", strangers):
        kept = f"from {rows} where entity_id not in (from {erased})"
        write_parquet(con, kept, file := file.with_suffix(".kept"))
        counts = f"select (select count(*) from {rows}) - count(*) from {parquet(file)}"
        if dropped := fetch_value(con, counts):
            run.warn(
                f"{title} still has erased people, in {dropped:,} of its rows. Those are ignored."
            )
    current = f"(select entity_id as id from latest_scores where study = {sql.literal(study.name)})"
    if misses := respell_ids(con, file, "entity_id", listed, source=text, current=current):
        # If they may be other people, they are on no list, and are refused as such.
        misses.refuse_unless_chance(title, "listed ids")
    return parquet(file)


def _require_one_list_each(
    con: Connection, placed: str, title: str, asked: Sequence[UsedList]
) -> None:
    def some(condition: str) -> tuple[int, str, str | None]:
        firsts = "min(entity_id) as example, arg_min(named_list, entity_id) as name"
        query = (
            f"select count(distinct entity_id) as found, {firsts} from {placed} where {condition}"
        )
        (row,) = fetch_all(con, query)
        return row["found"], f"{(row['example'] or '')[:80]!r}", row["name"]

    count, example, name = some("lists is null")
    if count:
        name = name or (asked[0].list_id if len(asked) == 1 else "any used list")
        raise CheckError(
            f"{title} has a status for {people(count)} not on {name}, such as {example}. "
            f"Remove them, or check which list it is for. {NOTHING}"
        )
    count, example, _ = some("lists > 1")
    if count:
        raise CheckError(
            f"{title} has a status for {people(count)} on more than one list, such as {example}. "
            f"Say which list it is for, with --list or a column list_id. {NOTHING}"
        )


def _review(run: Run, con: Connection, placed: str, new: str, title: str) -> None:
    """Say what is new, and what of it the user should look into."""

    def count(condition: str, rows: str = new) -> int:
        return int(fetch_value(con, f"select count(*) from {rows} where {condition}"))

    if cancelled := fetch_value(con, f"select min(list_id) from {new} where is_cancelled"):
        raise CheckError(
            f"{title} has new statuses for {cancelled}, which was cancelled as not worked. Remove "
            f"them, and put anyone who refused on an exclusion list. {NOTHING}"
        )
    if not (given := count("true", placed)):
        run.warn(f"{title} has no status for this study's lists, so there is nothing to record.")
        return
    log.info(
        "New statuses: %s of the %s in %s", f"{count('true'):,}", f"{given:,}", title, extra=LASTING
    )
    is_tried = "arm = 'control' and status != 'not tried'"
    if controls := count(
        is_tried, f"(select distinct on (list_id, entity_id) * from {new} where {is_tried})"
    ):
        run.warn(
            f"{title} has a status for {people(controls)} in a control arm, who should not be "
            "contacted. They still count as controls, which dilutes the measured effect."
        )
    if early := count("day < listed_on"):
        run.warn(
            f"{title} has a day before that of its list in {early:,} of its rows. Check that "
            "those statuses are for that list."
        )
    if not run.study.data.id and count("status in ('refused', 'wrong details')"):
        run.warn(
            "Without data.id, rows go by their numbers, so refusals and wrong details hold only "
            "until the next scores. Set data.id."
        )
