"""Hands over a plan's contact lists, and records that they are in use."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from risklist import sql
from risklist.errors import RisklistError, SettingsError, suggest
from risklist.settings.contacts import STATUSES
from risklist.settings.study import Settings
from risklist.tasks.db import Connection, Record, Workspace, connect, fetch_value, parquet
from risklist.tasks.lists import ledger
from risklist.tasks.lists.list_files import check_list_file, write_list
from risklist.tasks.lists.list_rows import write_contacts
from risklist.tasks.lists.screening import Screening, require_same_person, screen
from risklist.tasks.lists.status_sources import has_unrecorded_statuses
from risklist.tasks.lists.uses import (
    Draft,
    Use,
    draft_lists,
    has_same_people,
    record_use,
    require_no_one_waiting,
    withhold,
)
from risklist.tasks.past.opening import open_past
from risklist.tasks.store.access import put_in_place
from risklist.tasks.store.lists import ScoringRun, UsedList, all_lists, scoring_runs, standing
from risklist.tasks.store.results_file import lookup, reading, staging_folder, writing

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Order:
    """What to hand over: by default every list of the current plan."""

    campaign: str | None = None
    list_id: str | None = None  # An earlier list, in place of a plan's.
    plan_run_id: str | None = None
    on: date | None = None
    record: bool = True


@dataclass(frozen=True)
class Export:
    plan_run_id: str
    uses: tuple[Use, ...]
    people: int
    contacts: Path  # The rows to hand over, in order, as Parquet. Gone once they are.


def export_list(study: Settings, file: Path, order: Order) -> Export:
    check_list_file(study, file)
    # Written aside, so that a list is never handed over half-made or without its use on record.
    with TemporaryDirectory(dir=file.parent, prefix=".risklist-") as folder:
        if file.exists() and has_unrecorded_statuses(study, file, Path(folder)):
            raise SettingsError(
                f"{file.name} has statuses that are not recorded, and a new list would overwrite "
                "them. Record them with `risklist contacts`, or write the list to another file."
            )
        aside = Path(folder) / f"list{file.suffix}"
        with (
            handing_over(study, order) as export,
            connect(Workspace.of(study, Path(folder)).without_database()) as con,
        ):
            write_list(con, f"from {parquet(export.contacts)}", aside, export.people, STATUSES)
        put_in_place(aside, file)
    return export


def use_plan(study: Settings, plan_run_id: str) -> None:
    """For lists that are taken by SQL."""
    with handing_over(study, Order(plan_run_id=plan_run_id)):
        pass


@contextmanager
def handing_over(study: Settings, order: Order) -> Iterator[Export]:
    """Offer the rows to hand over, and record the lists' use if the block ends well."""
    with (
        ledger.changing_lists(study) if order.record else nullcontext(),
        # A preview needs no right to write beside the results.
        TemporaryDirectory(dir=staging_folder(study) if order.record else None) as folder,
    ):
        scratch, lists = Path(folder), all_lists(study)
        plan, scoring, drafts = _drafts(study, order, lists)
        day = next((draft.record.listed_on for draft in drafts if not draft.in_use), None)
        names = [text for draft in drafts for text in draft.campaign.exclude]
        screening = screen(
            open_past(study, scratch), scoring, day, names, partial(log.warning, "%s")
        )
        file = scratch / "contacts.parquet"
        with reading(study, scratch) as con:
            uses = _uses(con, drafts, lists, screening, order, scratch)
            shown = {
                u.used.campaign: u.used if order.record or not u.is_new else None for u in uses
            }
            write_contacts(con, plan, shown, [use.withheld for use in uses], file)
            people = fetch_value(con, f"select count(*) from {parquet(file)}")
        yield Export(plan["run_id"], uses, people, file)
        if order.record and not all(draft.in_use for draft in drafts):
            with writing(study) as con:
                for use in uses:
                    record_use(con, use)


def _drafts(
    study: Settings, order: Order, lists: Sequence[UsedList]
) -> tuple[Record, ScoringRun, list[Draft]]:
    run_id, name = order.plan_run_id, order.campaign
    if order.list_id:
        named = ledger.standing_lists(lists, study.name, order.list_id)
        earlier = ledger.one_of([used for used in named if used.campaign == name] or named)
        if name not in (None, earlier.campaign):
            raise SettingsError(
                f"{earlier.list_id} is a list of {earlier.campaign}, not of {name}."
            )
        run_id, name = earlier.plan_run_id, earlier.campaign
    runs = lookup(study, sql.load("store/runs"), run_id=run_id)
    if not (
        plans := [run for run in runs if (run["flow"], run["status"]) == ("plan", "succeeded")]
    ):
        raise RisklistError(f"The study {study.name} has no plan yet. Run `risklist plan` first.")
    plan = plans[0]
    if not order.list_id:
        require_same_person(study, json.loads(plan["settings"])["data"].get("person"), "plan was")
    scoring = next(run for run in scoring_runs(study) if run.run_id == plan["scores_run_id"])
    day = order.on or plan["as_of"] or ledger.usual_day(scoring.as_of, date.today())
    excluded = {campaign.name: campaign.exclude for campaign in study.campaigns}
    with reading(study) as con:
        drafts = list(draft_lists(con, plan, scoring, standing(lists, study.name), excluded, day))
    if name and name not in (planned := [draft.campaign.name for draft in drafts]):
        raise SettingsError(f"The plan has no campaign {name!r}. {suggest(name, planned)}")
    drafts = [draft for draft in drafts if name in (None, draft.campaign.name)]
    for draft in drafts:
        if draft.in_use:
            ledger.require_same_day(draft.in_use, order.on)
        elif order.record:
            ledger.require_plausible(
                day, scored_for=scoring.as_of, planned_for=draft.record.planned_for
            )
    return plan, scoring, drafts


def _uses(
    con: Connection,
    drafts: Sequence[Draft],
    lists: Sequence[UsedList],
    screening: Screening,
    order: Order,
    scratch: Path,
) -> tuple[Use, ...]:
    """A list that is in use keeps its id and its day. Any other gets the next id."""
    study, uses = screening.study.name, list[Use]()
    own, numbers = standing(lists, study), count(1 + sum(used.study == study for used in lists))
    for place, draft in enumerate(drafts):
        is_same = partial(has_same_people, con, draft, screening)
        known = draft.in_use or ledger.list_in_use(
            draft.record, own, is_day_given=bool(order.on), has_same_people=is_same
        )
        if not known and order.record:
            ledger.require_free_day(draft.record, own)
        used = known or replace(draft.record, list_id=f"L{next(numbers)}")
        file = scratch / f"withheld-{place}.parquet"
        uses.append(withhold(con, draft, used, screening, file, is_new=not known))
    of_plan = [used for used in own if used.plan_run_id == drafts[0].record.plan_run_id]
    for use in uses:
        if use.is_new and order.record:
            require_no_one_waiting(con, use, screening, of_plan + [one.used for one in uses])
    return tuple(uses)
